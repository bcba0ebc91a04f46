import './compare.css';
import type { Compared } from '../../../src/core/protocol/view.ts';
import { isLogId } from '../../../src/core/text/coding-agents.ts';
import { canRun, setFocus, useFocus, useQuery } from '../../bridge/index.ts';
import { Dropdown, Empty, IconButton, Loaded, Note } from '../../ui/index.ts';
import type { PanelProps } from '../props.ts';
import { Divergence } from './divergence.tsx';
import { Figures } from './figures.tsx';

const LABEL_CHARS = 60;
const SEEN_CHARS = 24;
const LISTED_LOGS = 30;

/**
 * One side is always the session that the window shows, so that the header and Events are about it too. However the two
 * were chosen, the earlier is A, the baseline, until the user swaps them.
 */
export function Compare({ sessionId }: PanelProps) {
  const { compared } = useFocus();
  const sessions = useSessions([sessionId, compared?.[0].sessionId, compared?.[1].sessionId]);
  const status = useQuery('session.status', { sessionId }).value;
  const exists = (side: Compared) => sessions.value?.some(({ id }) => id === side.sessionId);
  const pair = compared?.every(exists) && compared.some((side) => side.sessionId === sessionId) ? compared : undefined;
  const otherBranch = status?.branches.findLast(({ id }) => id !== status.branch);
  const [first, second] = pair ?? [{ sessionId }, otherBranch && { sessionId, branch: otherBranch.id }];
  const order = useOrder(first, second, sessions.value);
  const isTurned = second !== undefined && !first.isBaseline && (order.value ?? 0) > 0;
  const [a, b] = isTurned ? [second, first] : [first, second];
  const show = (own: Compared, other: Compared | undefined) =>
    setFocus({ sessionId: own.sessionId, ...(other && { compared: [own, other] }) });
  // A list keeps the keyboard's focus when its run changes letter, since only the style sheet moves it.
  const [firstName, secondName] = isTurned ? ['B', 'A'] : ['A', 'B'];

  return (
    <Loaded query={sessions}>
      {(records) => {
        const options = optionsOf(records);
        return (
          <div class="pane">
            <div class="compare-sides">
              <SidePicker name={firstName} side={first} sessions={options} onChange={(side) => show(side, second)} />
              <SidePicker
                name={secondName}
                side={second}
                sessions={options}
                onChange={(side) => show(runOf(first), side)}
              />
              <IconButton
                icon="arrow-swap"
                label="Swap A and B"
                disabled={!b}
                onClick={() => b && show({ ...b, isBaseline: true }, runOf(a))}
              />
            </div>
            {b ? (
              <Loaded query={order.busy ? { ...order, value: undefined } : order}>
                {(sign) => (
                  <Comparison key={JSON.stringify([a, b])} a={runOf(a)} b={b} order={isTurned ? -sign : sign} />
                )}
              </Loaded>
            ) : (
              <Empty
                icon="git-compare"
                title={records.length > 1 ? 'Pick a session for B' : 'Nothing to compare with yet'}
              >
                {canRun('agentXray.openRecording')
                  ? 'Run the same task with another model, prompt or set of tools, or rewind a turn to make a branch.'
                  : 'Drop a second file on this page, or choose one with “Open a file…”.'}{' '}
                This shows what each cost, and the first request where they part.
              </Empty>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}

function runOf({ sessionId, branch }: Compared): Compared {
  return { sessionId, branch };
}

/** Below 0 where `first` ran before `second`. Files with no dates go by when they were stored. */
function useOrder(first: Compared, second: Compared | undefined, records: { id: string; at: number }[] = []) {
  const query = useQuery('compare.order', second ? { ...runOf(first), other: second } : null);
  const storedAt = (side?: Compared) => records.find(({ id }) => id === side?.sessionId)?.at ?? 0;
  return { ...query, value: query.value && (query.value.order || Math.sign(storedAt(first) - storedAt(second))) };
}

/** The stored sessions and the latest logs, with the logs among `named`, however old. */
function useSessions(named: [string, string | undefined, string | undefined]) {
  const stored = useQuery('sessions.list', {});
  const byId = (id = '') => (isLogId(id) ? { id } : null);
  const logs = [
    useQuery('logs.list', byId(named[0])),
    useQuery('logs.list', byId(named[1])),
    useQuery('logs.list', byId(named[2])),
    useQuery('logs.list', { limit: LISTED_LOGS }),
  ].flatMap(({ value = [] }) => value);
  const value = stored.value && [
    ...stored.value.map(({ id, title, createdAt }) => ({ id, title, at: createdAt })),
    ...new Map(logs.map(({ id, title, updatedAt }) => [id, { id, title, at: updatedAt }])).values(),
  ];
  return { ...stored, value };
}

interface SidePickerProps {
  name: string;
  side: Compared | undefined;
  sessions: { value: string; label: string }[];
  onChange: (side: Compared) => void;
}

function SidePicker({ name, side, sessions, onChange }: SidePickerProps) {
  const status = useQuery('session.status', side ? { sessionId: side.sessionId } : null).value;
  return (
    <div class="compare-side row" data-side={name}>
      <b class="compare-letter">{name}</b>
      <Dropdown
        label={`Session ${name}`}
        value={side?.sessionId ?? ''}
        options={side ? sessions : [{ value: '', label: 'Pick a session…' }, ...sessions]}
        onChange={(sessionId) => sessionId && onChange({ sessionId })}
      />
      {side && status && status.branches.length > 1 && (
        <Dropdown
          label={`Branch ${name}`}
          value={side.branch ?? status.branch}
          options={status.branches.map(({ id, lastPrompt }) => ({
            value: id,
            label: `${id} · ${lastPrompt.slice(0, LABEL_CHARS)}`,
          }))}
          onChange={(branch) => onChange({ sessionId: side.sessionId, branch })}
        />
      )}
    </div>
  );
}

/** `order` is below 0 where A ran first. */
function Comparison({ a, b, order }: { a: Compared; b: Compared; order: number }) {
  const [queryA, queryB] = [useQuery('compare.side', a), useQuery('compare.side', b)];
  return (
    <Loaded query={queryA}>
      {(sideA) => (
        <Loaded query={queryB}>
          {(sideB) => (
            <div class="compare-body" tabIndex={0} role="group" aria-label="Comparison">
              <p class="muted compare-baseline">
                A{order < 0 ? ', the earlier run,' : order > 0 ? ', the later run,' : ''} is the baseline. Each change
                is from A to B.
              </p>
              <Paused name="A" sessionId={a.sessionId} />
              <Paused name="B" sessionId={b.sessionId} />
              <Divergence
                a={{ sessionId: a.sessionId, branch: sideA.branch }}
                b={{ sessionId: b.sessionId, branch: sideB.branch }}
              />
              <Figures a={sideA} b={sideB} />
            </div>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Paused({ name, sessionId }: { name: string; sessionId: string }) {
  const [call] = useQuery('ledger.totals', { sessionId }).value?.marks.pausedCalls ?? [];
  if (call === undefined) return null;
  return (
    <Note tone="warning">
      {name} is paused at call {call}, so its figures are not yet those of the whole run.
    </Note>
  );
}

/** A narrow list shows only the start of a label, so runs whose titles begin alike lead with their time. */
function optionsOf(records: { id: string; title: string; at: number }[]) {
  const alike = Map.groupBy(records, ({ title }) => title.slice(0, SEEN_CHARS));
  return records.map(({ id, title, at }) => {
    const [name, date] = [title.slice(0, LABEL_CHARS), new Date(at)];
    const label =
      alike.get(title.slice(0, SEEN_CHARS))?.length === 1
        ? `${name} · ${date.toLocaleString(undefined, { dateStyle: 'short', timeStyle: 'short' })}`
        : `${date.toLocaleTimeString()} · ${name} · ${date.toLocaleDateString(undefined, { dateStyle: 'short' })}`;
    return { value: id, label };
  });
}
