/** What a client can offer for a session now, beside sending a prompt. */
import type { LogEvent } from '../../log/events.ts';
import type { Projection, SessionIndex } from '../../session/session-index.ts';
import { isLean } from '../../text/lean.ts';
import { isChangeByHand, whyNotResume } from './resume.ts';
import type { Controls } from './views.ts';

interface Facts {
  changesByHand: LogEvent[];
  /** The open exchanges of a summary that was asked for between turns. */
  summaries: Set<string>;
  leanTurns: Set<string | undefined>;
}

const facts: Projection<Facts> = () => {
  const state: Facts = { changesByHand: [], summaries: new Set(), leanTurns: new Set() };
  let isLeanNow = false;
  function apply(event: LogEvent): void {
    if (isChangeByHand(event)) state.changesByHand.push(event);
    if (event.kind === 'session.created' || event.kind === 'session.configured') isLeanNow = isLean(event.config);
    if (event.kind === 'turn.started' && isLeanNow) state.leanTurns.add(event.turn);
    if (event.kind === 'http.request' && event.purpose === 'summary' && event.turn === undefined)
      state.summaries.add(event.exchange);
    if (event.kind === 'http.end') state.summaries.delete(event.exchange);
  }
  return { state, apply };
};

export function controlsOf(index: SessionIndex): Controls {
  const { branches, created } = index;
  const source = created?.source ?? 'import';
  if (source === 'import' || source === 'capture') return { isCompacting: false, canResume: false };

  const { changesByHand, summaries, leanTurns } = index.project(facts);
  const isCompacting = summaries.size > 0;
  const turn = [...index.turns.values()].findLast((each) => branches.includes(each));
  const end = turn?.end && (index.events[turn.end.seq - 1] as LogEvent<'turn.ended'>);
  if (isCompacting || !turn || !end || end.outcome === 'done') return { isCompacting, canResume: false };

  const refusal = whyNotResume(
    end,
    changesByHand.filter((event) => branches.includes(event)),
  );
  if (refusal) return { isCompacting, canResume: false, whyNotResume: refusal };
  const leanMayFit = source === 'live' && end.failure?.code === 'window' && !leanTurns.has(turn.id);
  const { typed, text } = turn.started;
  return { isCompacting, canResume: true, leanRetry: leanMayFit ? { turn: turn.id, text: typed ?? text } : undefined };
}
