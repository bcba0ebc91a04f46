import { setTimeout as sleep } from 'node:timers/promises';
import { MAIN_AGENT } from '../../../agent/state.ts';
import type { LogEvent } from '../../../core/log/events.ts';
import type { Pace } from '../../../sources/proxy/replay-fetch.ts';
import type { SessionLog } from '../../turns/session-log.ts';
import { type Browsing, hasBrowserTools, writeIfPossible } from '../browsing.ts';
import type { RecordedSession } from './recorded-session.ts';

export function recordedBrowsing(log: SessionLog, recorded: RecordedSession, pace: Pace): Browsing {
  const { events } = recorded;
  return {
    isOffered(turn) {
      const followed = recorded.followedBy(turn);
      const began = events.find((event) => event.kind === 'graph.task' && event.turn === followed?.id);
      const logged = ofKind(events.slice(0, began?.seq), 'graph.topology');
      return hasBrowserTools(logged.findLast(({ agent }) => agent === MAIN_AGENT)?.topology);
    },

    async answer(turn, { toolCallId }, { tool }, signal) {
      // Some servers give every call the same id.
      const resultsIn = (all: LogEvent[], turnId: string | undefined) =>
        ofKind(all, 'browser.result').filter((each) => each.turn === turnId && each.toolCallId === toolCallId);
      const given = resultsIn([...log.read(turn.started.seq)], turn.id).length;
      const result = resultsIn(events, recorded.followedBy(turn)?.id)[given];
      if (result?.tool !== tool) throw new Error('The recording has no result for this call.');
      if (pace === 'recorded') await sleep(result.durationMs, undefined, { signal });

      const earlier = events.slice(0, result.seq - 1);
      const inputs = ofKind(earlier.slice(ofKind(earlier, 'browser.result').at(-1)?.seq), 'browser.input');
      writeIfPossible(log, () => inputs.map(({ kind, action, text }) => ({ kind, action, text })));
      const still = ofKind(events, 'browser.still').find(({ resultId }) => resultId === result.resultId);
      return {
        text: Buffer.from(recorded.readBlob(result.text.hash)).toString(),
        isError: result.outcome === 'error',
        image: result.image && recorded.readBlob(result.image.hash),
        page: result.page,
        durationMs: result.durationMs,
        still: Promise.resolve(still && recorded.readBlob(still.picture.hash)),
      };
    },
  };
}

function ofKind<Kind extends LogEvent['kind']>(events: LogEvent[], kind: Kind): LogEvent<Kind>[] {
  return events.filter((event): event is LogEvent & LogEvent<Kind> => event.kind === kind);
}
