/** What a client can offer for a session now, beside sending a prompt. */
import { endsExchange, type LogEvent, startsExchange } from '../../log/events.ts';
import { Projection, type SessionIndex } from '../../session/session-index.ts';
import { isLean } from '../../text/lean.ts';
import { isChangeByHand, whyNotResume } from './resume.ts';
import type { Controls } from './views.ts';

class Facts extends Projection {
  readonly changesByHand: LogEvent[] = [];
  /** The open exchanges of a summary that was asked for between turns. */
  readonly summaries = new Set<string>();

  apply(event: LogEvent): void {
    if (isChangeByHand(event)) this.changesByHand.push(event);
    if (startsExchange(event) && event.purpose === 'summary' && event.turn === undefined)
      this.summaries.add(event.exchange);
    if (endsExchange(event)) this.summaries.delete(event.exchange);
  }
}

export function controlsOf(index: SessionIndex): Controls {
  const { branches, can } = index;
  if (!can.run) return { isCompacting: false, canResume: false };

  const { changesByHand, summaries } = index.project(Facts);
  const isCompacting = summaries.size > 0;
  const turn = index.lastTurn;
  const end = turn?.end;
  if (isCompacting || !turn || !end || end.outcome === 'done') return { isCompacting, canResume: false };

  const refusal = whyNotResume(
    end,
    changesByHand.filter((event) => branches.includes(event)),
  );
  if (refusal) return { isCompacting, canResume: false, whyNotResume: refusal };
  const leanMayFit = can.configure && end.failure?.code === 'window' && !isLean(turn.config);
  const { typed, text } = turn.started;
  return { isCompacting, canResume: true, leanRetry: leanMayFit ? { turn: turn.id, text: typed ?? text } : undefined };
}
