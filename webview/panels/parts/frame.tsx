/** What the Plan, Graph, Skills and Memory panels share. */
import './parts.css';
import type { ComponentChildren } from 'preact';
import type { Selection } from '../../../src/core/session/selection.ts';
import type { MomentView } from '../../../src/core/views/moment.ts';
import { runCommand, setFocus, useFocus, useQuery } from '../../bridge/index.ts';
import { Badge, Button, Icon, LinkButton, stepTo } from '../../ui/index.ts';

const DOWNWARDS = { back: 'ArrowUp', forward: 'ArrowDown', page: 10 };

export function jumpTo(selection: Selection | undefined): void {
  if (selection) setFocus({ selection });
}

/** Lets the arrow keys move among the buttons inside the element that it is set on. */
export function stepAmongButtons(event: KeyboardEvent): void {
  const buttons = [...(event.currentTarget as HTMLElement).querySelectorAll('button')];
  const target = stepTo(event, buttons.indexOf(event.target as HTMLButtonElement), buttons.length, DOWNWARDS);
  if (target !== undefined) buttons[target]?.focus();
}

/** The foot of a panel, which says so while it shows the past. Down there it moves nothing when it appears. */
export function AsOf({ moment }: { moment: MomentView }) {
  if (!moment.selected) return null;
  return (
    <div class="part-as-of">
      <Icon name="history" />
      <span class="clip">As of the selection, {moment.call ? `at call ${moment.call}` : 'before the first call'}</span>
      {moment.otherBranch && <Badge icon="git-branch">another branch</Badge>}
      <span class="spacer" />
      <LinkButton onClick={() => setFocus({ selection: null })}>Show latest</LinkButton>
    </div>
  );
}

/** A recording's parts cannot be changed. */
export function ChooseParts() {
  const { sessionId } = useFocus();
  const status = useQuery('session.status', sessionId === null ? null : { sessionId });
  if (!status.value?.can.configure) return null;
  return (
    <Button appearance="secondary" onClick={() => void runCommand('agentXray.chooseParts')}>
      Choose parts…
    </Button>
  );
}

export function Section(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="part-section" aria-label={props.title}>
      <header>
        <h2 class="caption">{props.title}</h2>
        {props.aside !== undefined && <span class="muted clip">{props.aside}</span>}
      </header>
      {props.children}
    </section>
  );
}
