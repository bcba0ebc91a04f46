import { randomUUID } from 'node:crypto';
import type { StructuredToolInterface } from '@langchain/core/tools';
import { revisionOf } from '../../agent/request-settings.ts';
import type { Turn } from '../../core/session/turn.ts';
import { currentTask } from '../../sources/harness/current-task.ts';
import { browserTools } from '../browser/tools.ts';
import type { AgentRun, Job } from './agent-run.ts';
import { writeIfPossible } from './browsing.ts';

/** The browser tools, where they are on, with each result logged for replays and a still of it for the panel. */
export function loggedBrowserTools(job: Job, turn: Turn, { writer, signal }: AgentRun): StructuredToolInterface[] {
  const { log } = job;
  const { browsing } = job.inputs;
  if (!log.state.configOf(turn).parts.browser || !browsing.isOffered(turn)) return [];

  return browserTools(revisionOf(turn.connection?.settings), async (call, toolCallId) => {
    const { lane } = currentTask();
    const { text, isError, page, durationMs, ...pictures } = await browsing.answer(
      turn,
      { lane, toolCallId },
      call,
      signal,
    );
    const image = pictures.image && log.putBlob(pictures.image);
    const resultId = randomUUID();
    const outcome = isError ? 'error' : 'ok';
    const facts = { lane, resultId, toolCallId, tool: call.tool, outcome, durationMs, page, image } as const;
    writer.note("The browser's result", () => [{ kind: 'browser.result', ...facts, text: writer.putText(text) }]);
    void pictures.still.then((still) =>
      writeIfPossible(log, () =>
        still ? [{ kind: 'browser.still', ...turn.place, lane, resultId, picture: log.putBlob(still) }] : [],
      ),
    );
    return { text, isError, image };
  });
}
