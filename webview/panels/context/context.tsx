import './context.css';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CallView } from '../../../src/core/accounting/rows/views.ts';
import { TRY_AGAIN } from '../../../src/core/text/trials.ts';
import { requestRowOf } from '../../../src/core/protocol/view.ts';
import { canRun, client, runCommand, setFocus, useChoice, useFocus, useJump, useQuery } from '../../bridge/index.ts';
import {
  Badge,
  Empty,
  Facts,
  formatCount,
  formatShare,
  formatTokens,
  formatUsd,
  Loaded,
  Marks,
  Note,
  Tabs,
} from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';
import { MarksNote } from '../marks-note.tsx';
import type { PanelProps } from '../props.ts';
import { Trials, TryAgainButton } from '../trials/trials.tsx';
import { CacheMiss } from './cache-miss.tsx';
import { Changes } from './changes.tsx';
import { Chart } from './chart.tsx';
import { NoCallsYet } from './no-calls-yet.tsx';
import { WHOLE_TEXT_CHARS } from './row-text.tsx';
import { Rows } from './rows.tsx';

const MOST_BARS = 500;
const FIRST_ROWS = 300;

const VIEWS = [
  { id: 'rows', title: 'What was sent' },
  { id: 'changes', title: 'What changed' },
];

export function Context({ sessionId }: PanelProps) {
  const { selection } = useFocus();
  const jump = useJump('context');
  const [rowLimit, setRowLimit] = useState(FIRST_ROWS);
  const [view, setView] = useChoice('context', 'view', jump?.view === 'changes' ? 'changes' : 'rows');
  const query = useQuery('context.call', { sessionId, seq: selection?.seq, rowLimit });
  // Before the first call there is nothing to take apart, so the first one stands in.
  const isTooEarly = query.value === null && selection !== null;
  const firstSeq = useQuery('context.chart', isTooEarly ? { sessionId, offset: 0, limit: 1 } : null).value?.bars[0]
    ?.seq;
  const first = useQuery('context.call', firstSeq === undefined ? null : { sessionId, seq: firstSeq, rowLimit });
  const call = query.value ?? first.value;
  const lanes = useQuery('timeline.lanes', { sessionId }).value;
  const status = useQuery('session.status', call ? null : { sessionId }).value;
  const laneLabel = ({ lane, laneName }: { lane: string; laneName: string }) =>
    lanes?.find(({ id }) => id === lane)?.label ?? laneName;

  // In a low panel the chart and the rows do not both fit, and a row is at the bottom.
  const scroller = useRef<HTMLDivElement>(null);
  const landedId = useRef<number | undefined>(undefined);
  useLayoutEffect(() => {
    if (!scroller.current || query.busy || landedId.current === jump?.id) return;
    landedId.current = jump?.id;
    scroller.current.scrollTop = requestRowOf(selection) === undefined ? 0 : scroller.current.scrollHeight;
  });

  return (
    <Loaded query={query}>
      {() =>
        call && selection?.row === TRY_AGAIN ? (
          <Trials key={`${call.seq} ${jump?.id}`} sessionId={sessionId} seq={call.seq} number={call.number} />
        ) : call ? (
          <div ref={scroller} class="context pane">
            <Pager sessionId={sessionId} call={call} laneLabel={laneLabel} />
            <Heading sessionId={sessionId} call={call} lane={call.lane === 'main' ? undefined : laneLabel(call)} />
            <div class="toolbar context-toolbar">
              <Tabs compact label="View of the request" tabs={VIEWS} current={view} onChange={setView} />
              <span class="spacer" />
              {canRun('agentXray.tryAgain') && <TryAgainButton sessionId={sessionId} seq={call.seq} />}
              <EditorButton
                icon="json"
                label={call.rebuilt ? 'Raw messages' : 'Raw request'}
                open={() => openRaw(sessionId, call)}
              />
            </div>
            {view === 'changes' ? (
              <Changes key={jump?.id} sessionId={sessionId} call={call} />
            ) : (
              <Rows
                key={jump?.id}
                sessionId={sessionId}
                call={call}
                onMore={() => setRowLimit(Math.min(100_000, rowLimit * 4))}
              />
            )}
          </div>
        ) : status?.can.grow && !status.can.run && !status.isSecondHand ? (
          <NoCallsYet />
        ) : (
          <Empty icon="layers" title="No request to take apart">
            No model call has been seen in this session. Calls to OpenAI Responses, Chat Completions, Anthropic Messages
            and Gemini are shown here; any other request is only listed under Events.
          </Empty>
        )
      }
    </Loaded>
  );
}

async function openRaw(sessionId: string, { seq, number }: CallView): Promise<void> {
  const { text } = await client.query('context.raw', { sessionId, seq, limit: WHOLE_TEXT_CHARS });
  await runCommand('agentXray.openText', { title: `Call ${number}: request`, text, language: 'json' });
}

/** A session of more calls than there are bars is charted around the call that is shown. */
function Pager(props: {
  sessionId: string;
  call: CallView;
  laneLabel: (bar: { lane: string; laneName: string }) => string;
}) {
  const { sessionId, call, laneLabel } = props;
  const { selection } = useFocus();
  const [around, setAround] = useState(selection?.seq);
  const query = useQuery('context.chart', { sessionId, limit: MOST_BARS, around: selection ? around : undefined });
  const chart = query.value;
  useEffect(() => {
    const isInside = chart?.bars.slice(1, -1).some((bar) => bar.seq === call.seq);
    if (chart && chart.total > MOST_BARS && !isInside) setAround(call.seq);
  }, [chart, call.seq]);

  const onPick = (seq: number) => setFocus({ selection: { seq } });
  async function reach(offset: number): Promise<void> {
    const [bar] = (await client.query('context.chart', { sessionId, offset, limit: 1 })).bars;
    if (bar) onPick(bar.seq);
  }

  // The selection moves at once, and the call follows it.
  const currentSeq = chart?.bars.find((bar) => bar.seq === selection?.seq)?.seq ?? call.seq;
  return (
    <div class="context-chart">
      <Loaded query={query}>
        {(value) => (
          <Chart
            chart={value}
            currentSeq={currentSeq}
            laneLabel={laneLabel}
            onPick={onPick}
            onReach={(position) => void reach(position).catch(query.retry)}
          />
        )}
      </Loaded>
    </div>
  );
}

function Heading({ sessionId, call, lane }: { sessionId: string; call: CallView; lane: string | undefined }) {
  const { usage, estimate, window, state, marks } = call;
  const unbilled = marks?.unsent
    ? 'nothing'
    : state === 'running' || marks?.paused === 'request'
      ? 'not yet'
      : 'not reported';
  const error = usage?.input ? (100 * (estimate - usage.input)) / usage.input : undefined;
  const offBy =
    error === undefined || estimate === usage?.input ? '' : ` (${error > 0 ? '+' : '−'}${Math.abs(error).toFixed(1)}%)`;
  const seenTokens = call.groups.reduce((sum, { kind, tokens }) => sum + (kind === 'unseen' ? 0 : tokens), 0);
  const facts: [string, string][] = [
    ['Billed', usage ? formatCount(usage.input) : unbilled],
    call.rebuilt
      ? ['Seen', call.seen === 'counts' ? 'none of it' : `about ${formatCount(seenTokens)}`]
      : ['Estimate', formatCount(estimate) + offBy],
  ];
  if (usage)
    facts.push(
      [
        'Cached',
        call.cacheUnstated ? 'not reported' : `${formatCount(call.cached)} (${formatShare(call.cached / call.tokens)})`,
      ],
      ['Cost', formatUsd(call.usd)],
    );
  if (window) facts.push(['Window', `${formatShare(call.tokens / window)} of ${formatTokens(window)}`]);
  return (
    <div class="context-heading stack">
      <div class="context-title row">
        <h2 class="title">Call {call.number}</h2>
        {lane && (
          <span class="kind-text" data-kind={call.laneDepth > 0 ? 'subagent' : 'session'}>
            {lane}
          </span>
        )}
        <span class="muted clip">{call.model}</span>
        {state === 'running' && <Badge>running</Badge>}
        <Marks marks={marks} />
        {call.estimated && (
          <Badge title="The provider has reported no usage, so the rows hold our own count.">rows are estimates</Badge>
        )}
      </div>
      <Facts facts={facts} />
      <MarksNote sessionId={sessionId} seq={call.seq} name={`Call ${call.number}`} marks={marks} />
      {call.stopped ? (
        <Note>The call was stopped before its answer ended.</Note>
      ) : (
        (state === 'failed' ? call.error || !usage : state === 'paused' && call.error) && (
          <Note tone="error">{call.error ?? 'The call ended without a whole answer.'}</Note>
        )
      )}
      {call.unseenNote && <Note>{call.unseenNote}</Note>}
      {call.problems.length > 0 && <Note tone="warning">{call.problems.join(' ')}</Note>}
      {call.cacheBreak && <CacheMiss miss={call.cacheBreak} seq={call.seq} />}
    </div>
  );
}
