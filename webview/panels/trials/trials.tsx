/** "Try this call again": a view of the Context tab. */
import './trials.css';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { TRY_AGAIN } from '../../../src/core/text/trials.ts';
import type { TrialDraft, TrialTotals } from '../../../src/core/views/trials/views.ts';
import { setFocus, useQuery } from '../../bridge/index.ts';
import { Badge, Empty, formatCost, IconButton, LinkButton, Loaded, plural, Tabs } from '../../ui/index.ts';
import { Answers } from './answers.tsx';
import { JsonEditor } from './json-editor.tsx';
import { RequestRows } from './request-rows.tsx';
import { SendBar } from './send-bar.tsx';
import { isEdited, NO_EDIT, useForm } from './use-form.ts';

const FIRST_TRIALS = 10;
const MOST_TRIALS = 1000;

const VIEWS = [
  { id: 'rows', title: 'Rows' },
  { id: 'json', title: 'JSON' },
] as const;

interface CallProps {
  sessionId: string;
  seq: number;
}

/** The button that led here is gone, and the keyboard would start again from the top of the page. */
function takeKeyboard(place: HTMLElement | null): void {
  if (document.hasFocus() && document.activeElement === document.body) place?.querySelector('button')?.focus();
}

let isGoingBack = false;

/** The way in, beside a call's own buttons. */
export function TryAgainButton({ sessionId, seq }: CallProps) {
  const count = useQuery('trials.list', { sessionId }).value?.counts[seq];
  const place = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    if (isGoingBack) takeKeyboard(place.current);
    isGoingBack = false;
  }, []);
  return (
    <span class="trial-way-in" ref={place}>
      <IconButton
        icon="debug-restart"
        label="Try this call again"
        onClick={() => setFocus({ selection: { seq, row: TRY_AGAIN } })}
      >
        Try again {count !== undefined && <Badge title={plural(count, 'trial')}>{count}</Badge>}
      </IconButton>
    </span>
  );
}

export function Trials({ sessionId, seq, number }: CallProps & { number: number }) {
  const draft = useQuery('trial.draft', { sessionId, seq });
  const totals = useQuery('trials.list', { sessionId }).value?.totals;
  const top = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => takeKeyboard(top.current), []);
  function goBack(): void {
    isGoingBack = true;
    setFocus({ selection: { seq } });
  }

  return (
    <div class="trials pane">
      <div class="toolbar trials-top" ref={top}>
        <IconButton icon="arrow-left" label={`Back to call ${number}`} onClick={goBack} />
        <h2 class="title">Try call {number} again</h2>
        <span class="spacer" />
        {totals && totals.trials > 0 && <SessionTotal totals={totals} />}
      </div>
      <Loaded query={draft}>
        {(value) =>
          value.obstacle ? (
            <Empty icon="circle-slash" title="This call cannot be tried again">
              {value.obstacle}
            </Empty>
          ) : (
            <Bench sessionId={sessionId} draft={value} />
          )
        }
      </Loaded>
    </div>
  );
}

function SessionTotal({ totals }: { totals: TrialTotals }) {
  return (
    <span class="trials-total muted clip" title="All trials of this session. They are not in its cost.">
      {plural(totals.trials, 'trial')} · {totals.usd === null ? 'cost unknown' : formatCost(totals)} · outside the bill
    </span>
  );
}

function Bench({ sessionId, draft }: { sessionId: string; draft: TrialDraft }) {
  const { seq } = draft;
  const [form, change] = useForm(sessionId, seq);
  const [limit, setLimit] = useState(FIRST_TRIALS);
  const list = useQuery('trials.list', { sessionId, seq, limit });
  const editor = { sessionId, seq, edit: form.edit, onChange: (edit: typeof NO_EDIT) => change({ edit }) };
  const scroller = useRef<HTMLDivElement>(null);
  const reveal = (selector: string) => scroller.current?.querySelector(selector)?.scrollIntoView({ block: 'start' });

  // The answers of a trial that was just sent may lie below the fold.
  const [sentId, setSentId] = useState<string>();
  const hasArrived = list.value?.trials.some(({ id }) => id === sentId);
  useLayoutEffect(() => {
    if (hasArrived) reveal('.trial-send');
  }, [sentId, hasArrived]);

  return (
    <div class="trials-body" ref={scroller}>
      <section class="trial-request stack" aria-label="Request">
        <div class="row">
          <Tabs compact label="How to edit" tabs={VIEWS} current={form.view} onChange={(view) => change({ view })} />
          <span class="muted clip">
            {form.view === 'rows' ? 'Untick a row to leave it out, or open it to edit.' : 'The whole request.'}
          </span>
          <span class="spacer" />
          <IconButton
            icon="discard"
            label="Go back to the recorded request"
            disabled={!isEdited(form.edit)}
            onClick={() => {
              change({ edit: NO_EDIT });
              // A button that is disabled drops the keyboard.
              scroller.current?.querySelector<HTMLElement>('[role="tab"][aria-selected="true"]')?.focus();
            }}
          >
            Reset
          </IconButton>
        </div>
        {form.view === 'rows' ? <RequestRows {...editor} /> : <JsonEditor {...editor} />}
      </section>
      <SendBar {...{ sessionId, draft, form, change }} onSent={setSentId} />
      <Loaded query={list}>
        {({ original, trials, counts }) =>
          original && (
            <Answers
              {...{ sessionId, original, trials }}
              call={draft}
              onReuse={(chosen) => {
                change(chosen);
                reveal('.trial-request');
              }}
            >
              {trials.length < (counts[seq] ?? 0) && limit < MOST_TRIALS && (
                <LinkButton onClick={() => setLimit(Math.min(MOST_TRIALS, limit * 3))}>Show earlier trials</LinkButton>
              )}
            </Answers>
          )
        }
      </Loaded>
    </div>
  );
}
