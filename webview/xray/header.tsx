import type { GaugeView } from '../../src/core/accounting/rows/views.ts';
import { agentName } from '../../src/core/text/coding-agents.ts';
import { editedNote, replayedNote } from '../../src/core/text/marks.ts';
import type { LedgerTotals } from '../../src/core/views/ledger/queries.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { canRun, runCommand, setFocus, useFocus, useQuery } from '../bridge/index.ts';
import { BANDS } from '../panels/context/bands.ts';
import { EditorButton } from '../panels/editor-button.tsx';
import type { PanelProps } from '../panels/props.ts';
import {
  Badge,
  formatCost,
  formatCount,
  formatShare,
  formatTokens,
  formatUsd,
  IconButton,
  MARK_ICONS,
} from '../ui/index.ts';

const SOURCES = {
  live: undefined,
  replay: 'Replay',
  capture: 'Captured',
  import: 'Recording',
  server: 'Attached',
  log: 'Log',
};

export function Header({ sessionId, status, isEarly, live }: PanelProps & { status: SessionStatus; isEarly: boolean }) {
  const { selection } = useFocus();
  const gauge = useQuery('context.gauge', { sessionId }).value;
  const totals = useQuery('ledger.totals', { sessionId }).value;
  const marks = totals?.marks;
  const source = agentName(status.agent) ?? (status.isSecondHand ? 'Trace' : SOURCES[status.source]);
  return (
    <header class="header">
      {gauge && <Gauge gauge={gauge} />}
      {totals && <Figures totals={totals} scripted={status.scripted} />}
      <div class="header-group header-source row">
        {source && <Badge title={status.origin}>{source}</Badge>}
        {status.scripted && (
          <Badge tone="warning" title="The model's words in this session come from a script, and cost nothing.">
            Scripted
          </Badge>
        )}
        {marks?.editedCount ? (
          <Badge icon={MARK_ICONS.edited} title={editedNote(marks)}>
            {formatCount(marks.editedCount)} edited
          </Badge>
        ) : null}
        {marks?.pausedCalls.length ? (
          <Badge
            tone="warning"
            icon={MARK_ICONS.paused}
            title={`The debugger holds call ${marks.pausedCalls.join(', ')}.`}
          >
            Paused
          </Badge>
        ) : null}
        {isEarly && <Badge icon="ellipsis">Reading the session</Badge>}
        {!isEarly && status.state === 'waiting' && (
          <Badge tone="warning" icon="debug-pause">
            Waiting for you
          </Badge>
        )}
      </div>
      <div class="header-group header-controls row">
        <Pager sessionId={sessionId} />
        <IconButton
          icon={live ? 'pulse' : 'arrow-down'}
          label={
            selection ? 'Drop the selection and follow the run' : 'The panels follow the run until you pick something'
          }
          pressed={selection === null}
          onClick={() => setFocus({ selection: null })}
        >
          Follow
        </IconButton>
        {canRun('agentXray.share') && totals?.calls !== 0 && (
          <IconButton
            icon="share"
            label="Write this session as one page that anyone can open"
            onClick={() => void runCommand('agentXray.share', sessionId)}
          >
            Share…
          </IconButton>
        )}
        {canRun('agentXray.openBook') && (
          <EditorButton label="Open the book" icon="book" iconOnly open={() => runCommand('agentXray.openBook')} />
        )}
      </div>
    </header>
  );
}

function Gauge({ gauge: { tokens, window, estimated, bands, model } }: { gauge: GaugeView }) {
  const size = `${estimated ? 'About ' : ''}${formatCount(tokens)} tokens in the latest request`;
  const words = window
    ? `${size}: ${formatShare(tokens / window)} of the window of ${model}.`
    : `${size}. The window of ${model} is not known.`;
  return (
    <div class="header-group header-gauge row" title={words}>
      {window !== null && (
        <div
          class="gauge"
          role="meter"
          aria-label="Context window"
          aria-valuenow={Math.min(tokens, window)}
          aria-valuemin={0}
          aria-valuemax={window}
          aria-valuetext={words}
        >
          <div class="gauge-fill" style={{ width: `${Math.min(100, (100 * tokens) / window)}%` }}>
            {bands.map(({ band, tokens: part }) => (
              <span key={band} data-kind={BANDS[band].kind} style={{ flexGrow: part }} />
            ))}
          </div>
        </div>
      )}
      <button type="button" title={`${words} Open Context`} onClick={() => setFocus({ tab: 'context' })}>
        <b>
          {estimated && '~'}
          {formatTokens(tokens)}
        </b>{' '}
        {window ? `/ ${formatTokens(window)}` : 'in context'}
      </button>
    </div>
  );
}

function Figures({ totals, scripted }: { totals: LedgerTotals; scripted: boolean }) {
  const calls = totals.calls - totals.images;
  const { marks } = totals;
  const isOnlyRecorded = totals.recordedUsd > 0 && totals.spentUsd === 0 && marks.replayedCount === 0;
  return (
    <div class="header-group header-figures row">
      {totals.cacheShare !== null && (
        <span title="The share of all input that was read from the cache">
          <b>{formatShare(totals.cacheShare)}</b> cached
        </span>
      )}
      <button
        type="button"
        title={`${replayedNote(marks) ?? ''} Open the Ledger`.trim()}
        onClick={() => setFocus({ tab: 'ledger' })}
      >
        {totals.usd === null && 'cost '}
        {marks.replayedCount > 0 && totals.usd !== null ? (
          <>
            <b>{formatUsd(marks.liveUsd)}</b> spent of {formatCost(totals)}
          </>
        ) : (
          <b>{formatCost(totals)}</b>
        )}
        {isOnlyRecorded && !scripted && ' recorded'}
      </button>
      {totals.unreadCount > 0 && (
        <Badge tone="warning" icon="warning" title={totals.notes.join('\n')}>
          {formatCount(totals.unreadCount)} unread
        </Badge>
      )}
      <span>
        <b>{formatCount(calls)}</b> {calls === 1 ? 'call' : 'calls'}
      </span>
    </div>
  );
}

function Pager({ sessionId }: { sessionId: string }) {
  const { selection } = useFocus();
  const call = useQuery('context.call', { sessionId, seq: selection?.seq, rowLimit: 1 }).value;
  const first = useQuery('context.chart', call === null ? { sessionId, offset: 0, limit: 1 } : null).value?.bars[0];
  const step = (icon: string, label: string, seq: number | undefined) => (
    <IconButton
      icon={icon}
      label={label}
      disabled={seq === undefined}
      onClick={() => seq && setFocus({ selection: { seq } })}
    />
  );
  if (!call && !first) return null;
  return (
    <>
      {step('chevron-left', 'Previous call', call?.earlierSeq)}
      <span class="pager-place">
        {call ? (
          <>
            call <b>{formatCount(call.number)}</b>
          </>
        ) : (
          'start'
        )}
      </span>
      {step('chevron-right', 'Next call', call ? call.laterSeq : first?.seq)}
    </>
  );
}
