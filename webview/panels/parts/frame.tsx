/** What the Plan, Graph, Skills and Memory panels share. */
import './parts.css';
import type { ButtonHTMLAttributes, ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Selection } from '../../../src/core/session/selection.ts';
import type { MomentView } from '../../../src/core/views/moment.ts';
import { runCommand, setFocus, useFocus, useJump, useQuery } from '../../bridge/index.ts';
import { Badge, Button, Icon, LinkButton } from '../../ui/index.ts';

export function jumpTo(selection: Selection | undefined): void {
  if (selection) setFocus({ selection });
}

interface PartProps {
  tab: string;
  /** What it shows is not yet of the selection. */
  busy: boolean;
  /** Selects what a jump is about, where that need not be at the top. */
  target?: string;
  class?: string;
  children: ComponentChildren;
}

/** The part of a panel that scrolls. A jump starts it afresh, and brings its target into sight. */
export function Part({ tab, busy, target, class: name = '', children }: PartProps) {
  const jumpId = useJump(tab)?.id;
  const root = useRef<HTMLDivElement>(null);
  const landedId = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (busy || !target || landedId.current === jumpId) return;
    landedId.current = jumpId;
    // A drawing takes its size a frame after it is made.
    requestAnimationFrame(() => root.current?.querySelector(target)?.scrollIntoView({ block: 'nearest' }));
  }, [jumpId, busy]);
  return (
    <div key={jumpId} ref={root} class={`part ${name}`}>
      {children}
    </div>
  );
}

type JumpRowProps = ButtonHTMLAttributes<HTMLButtonElement> & { to: Selection | undefined; class?: string };

/** A row of a list that selects what it names. */
export function JumpRow({ to, class: name = '', ...rest }: JumpRowProps) {
  return (
    <li>
      <button type="button" class={`part-row hoverable ${name}`} onClick={() => jumpTo(to)} {...rest} />
    </li>
  );
}

/**
 * The foot of a panel, which says so while it shows the past. Down there it moves nothing when it appears.
 * Its button comes first, since the editor's notifications cover the right corner.
 */
export function AsOf({ moment }: { moment: MomentView }) {
  if (!moment.selected) return null;
  return (
    <div class="part-as-of row">
      <LinkButton onClick={() => setFocus({ selection: null })}>Show latest</LinkButton>
      <Icon name="history" />
      <span class="clip">As of the selection, {moment.call ? `at call ${moment.call}` : 'before the first call'}</span>
      {moment.otherBranch && <Badge icon="git-branch">another branch</Badge>}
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
