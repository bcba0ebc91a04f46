/** Makes a session for a graph on a server, with the earlier turns of its thread. */
import { basename } from 'node:path';
import { SUMMARY_WORDING } from '../../agent/prompts.ts';
import type { ServerTarget } from '../../core/log/config.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionParams, Caller } from '../../core/protocol/actions.ts';
import type { Turn } from '../../core/session/turn.ts';
import { RunRecorder } from '../../sources/langgraph/run-recorder.ts';
import { normalizeBaseUrl } from '../kernel/base-url.ts';
import type { Owner, Store } from '../store/store.ts';
import { endEntries, memoryEntries, startEntry, topologyEntries } from '../turns/turn-entries.ts';
import { describeInput, fetchInputFields } from './graph-input.ts';
import { fetchTurns, noteState, promptOf, replaySteps, type Snapshot } from './history.ts';
import { gateEntries } from './interrupts.ts';
import { FROM_HISTORY, RunLog } from './run-log.ts';
import { type GraphChoice, Server, statusOf } from './server.ts';
import { DEV_SERVER_URL, endpointOf, type ServerAccess } from './server-access.ts';
import { assetEntries, fetchAssets, fetchMemory } from './server-store.ts';
import { fetchTopologies } from './topology.ts';

/** A server that takes longer to say what the graph takes is waited for at the first prompt instead. */
const SCHEMA_TIMEOUT_MS = 2000;

export interface AttachParts {
  store: Store;
  owner: Owner;
  access: ServerAccess;
  sessionId: string;
}

export async function attach(parts: AttachParts, params: ActionParams<'server.attach'>, caller: Caller) {
  const { store, owner, access, sessionId } = parts;
  const { credential, folder, thread } = params;
  const address = { url: normalizeBaseUrl(params.url, "The server's URL", DEV_SERVER_URL), credential, folder };
  const server = new Server(await endpointOf(address, access));
  const { assistantId, graph } = chooseGraph(await server.graphs(), params.graph);
  const target: ServerTarget = { ...address, assistantId };
  const [topologies, memory, fields, past] = await server.ask(() =>
    Promise.all([
      fetchTopologies(server, assistantId),
      fetchMemory(server, assistantId),
      fetchInputFields(server, assistantId, AbortSignal.timeout(SCHEMA_TIMEOUT_MS)),
      thread === undefined ? undefined : fetchPast(server, thread),
    ]),
  );

  return caller.commit(() => {
    const at = past?.turns[0]?.[0]?.at ?? Date.now();
    const origin = `${graph} · ${folder === undefined ? new URL(address.url).host : basename(folder)}`;
    store.sessions.create({ id: sessionId, title: origin, source: 'server', scripted: false, createdAt: Date.now() });
    store.leases.acquire(sessionId, owner);
    store.log.append(sessionId, owner.id, [{ kind: 'session.created', at, source: 'server', origin, server: target }]);
    const clock = { at };
    const log = new RunLog({ sessionId, store, ownerId: owner.id, now: () => clock.at });
    log.write(() => topologyEntries(log.state, topologies));
    if (past) recordPast(log, past, clock);
    clock.at = Date.now();
    log.write(() => memoryEntries(log, memory?.files, { found: true }));
    const message = describeInput(fields);
    if (message) log.write(() => [{ kind: 'notice', level: 'info', message }]);
    store.leases.release(sessionId, owner.id);
    return { sessionId };
  });
}

function chooseGraph(choices: GraphChoice[], asked: string | undefined): GraphChoice {
  const only = choices.length === 1 ? choices[0] : undefined;
  const named = choices.find(({ assistantId, name }) => [assistantId, name].includes(asked ?? ''));
  const choice = asked === undefined ? only : (named ?? choices.find(({ graph }) => graph === asked));
  if (choice) return choice;
  const problem = asked === undefined ? 'Name a graph.' : `There is no graph "${asked}".`;
  throw new UserError(
    'not-found',
    `${problem} The server has ${choices.map(({ name }) => name).join(', ') || 'none'}.`,
  );
}

async function fetchPast(server: Server, thread: string) {
  await server.sdk.threads.get(thread).catch((error: unknown) => {
    const isUnknown = [400, 404, 422].includes(statusOf(error) ?? 0);
    throw isUnknown ? new UserError('not-found', `${server.url} has no thread "${thread}".`) : error;
  });
  // Asked first, so that a run which ends meanwhile is still followed to its end.
  const [running] = await server.sdk.runs.list(thread, { status: 'running', limit: 1 });
  const { turns, isWhole } = await fetchTurns(server, thread);
  const assets = await fetchAssets(server, { thread, snapshot: turns.at(-1)?.at(-1) });
  return { thread, turns, isWhole, assets, runId: running?.run_id, quote: (text: string) => server.quote(text) };
}

type Past = Awaited<ReturnType<typeof fetchPast>>;

function recordPast(log: RunLog, past: Past, clock: { at: number }): void {
  log.write(() => [{ kind: 'thread.opened', thread: past.thread }]);
  const [first] = past.turns[0] ?? [];
  if (!past.isWhole) {
    const message =
      'This thread is long, so only its latest turns were loaded. The model still gets all that its state holds.';
    log.write(() => [
      { kind: 'notice', level: 'info', message },
      { kind: 'run.ended', checkpoint: first?.parentId },
    ]);
  }
  for (const steps of past.turns) {
    clock.at = steps[0]?.at ?? clock.at;
    log.write(() => [startEntry(log, log.state.lastTurn, { text: promptOf(steps), by: FROM_HISTORY })]);
    const [turn, last] = [log.state.lastTurn, steps.at(-1)];
    if (!turn || !last) continue;
    const isLatest = steps === past.turns.at(-1);
    const runId = isLatest && last.next.length > 0 ? past.runId : undefined;
    const recorder = new RunRecorder(log, turn, { areEarlier: true, wording: SUMMARY_WORDING });
    replaySteps(recorder, steps, (at) => (clock.at = at));
    if (runId === undefined) noteState(recorder.writer, log.state, last);
    recorder.close(false);
    if (isLatest) log.write(() => assetEntries(log, past.assets, turn.place));
    if (runId === undefined) settle(log, turn, last, isLatest ? past : undefined);
    else log.write(() => [{ kind: 'run.started', ...turn.place, runId, gateIds: [] }]);
  }
}

/** Only the `latest` turn can still be waiting. */
function settle(log: RunLog, turn: Turn, last: Snapshot, latest: Past | undefined): void {
  const checkpoint = last.id;
  log.write(() => [
    { kind: 'run.ended', ...turn.place, checkpoint },
    ...(latest ? gateEntries(turn, last, new Map(), false) : []),
  ]);
  const gateIds = turn.waiting.map(({ id }) => id);
  if (gateIds.length > 0) return log.write(() => [{ kind: 'turn.paused', ...turn.place, gateIds }]);
  const failed = last.tasks.find(({ error }) => error !== '');
  const cause = failed && latest ? `: ${latest.quote(failed.error)}` : '.';
  const failure = failed && { code: 'graph' as const, message: `The node ${failed.name} failed${cause}` };
  const outcome = failed ? 'failed' : last.next.length > 0 ? 'cancelled' : 'done';
  log.write(() => endEntries(log, turn, { outcome, failure, checkpoint }));
}
