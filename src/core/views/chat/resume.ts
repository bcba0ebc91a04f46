/** The one rule of when a turn can go on. The session refuses by it, and clients offer Resume and Retry by it. */
import type { LogEvent } from '../../log/events.ts';

/** The `by` of an end that a replay took from its recording. */
const RECORDING = 'recording';

const CHANGES_STATE = new Set<LogEvent['kind']>(['files.edited', 'asset.stored', 'asset.removed', 'context.compacted']);

/** Whether a person has changed what the agent starts from. A stopped turn's saved state knows nothing of that. */
export function isChangeByHand(event: LogEvent): boolean {
  return CHANGES_STATE.has(event.kind) && 'by' in event && event.by !== undefined;
}

/** Takes the end of a branch's last turn, and that branch's events. Undefined where the turn can go on. */
export function whyNotResume(end: LogEvent<'turn.ended'> | undefined, events: LogEvent[]): string | undefined {
  if (!end || end.outcome === 'done') return 'There is no stopped turn to resume.';
  if (end.failure?.code === 'departed') return undefined;
  if (end.failure?.code === 'input') return 'The same prompt would fail again, so send another.';
  if (end.by === RECORDING) return 'The recorded turn ended here too, so there is nothing more to play.';
  if (events.some((event) => event.seq > end.seq && isChangeByHand(event))) {
    return 'Files were edited or the context compacted since that turn stopped. Send a new prompt to go on.';
  }
  return undefined;
}
