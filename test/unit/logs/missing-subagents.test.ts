import assert from 'node:assert/strict';
import { toBytes } from '#bytes';
import { sessionTotals } from '../../../src/core/accounting/bill/unread.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { AgentLog, findFormat } from '../../../src/sources/logs/agent-log.ts';
import { writeSession } from '../../../src/sources/logs/write-session.ts';
import { ClaudeLog, CodexLog, GeminiLog } from '../../support/agent-logs.ts';

/** How many subagents the files are said to lack. */
function missingIn(...files: { text: string }[]): number {
  const log = new AgentLog(findFormat(toBytes(files[0].text)));
  for (const { text } of files) log.addFile([toBytes(text)]);
  const index = SessionIndex.of(writeSession(log, { name: 'session.jsonl', source: 'import' }));
  const count = Number(/of (\d+) subagent/.exec(index.eventsOf('gap')[0]?.message)?.[1] ?? 0);
  assert.equal(sessionTotals(index).partial, count > 0);
  return count;
}

describe("a log without its subagents' files", () => {
  const helper = (agentId: string) => new ClaudeLog({ agentId }).prompt('Look.').answer('Found.');

  it('counts those that Claude Code names, and one that was resumed only once', () => {
    const main = new ClaudeLog().prompt('Go.');
    for (const agentId of ['a1', 'a2'])
      main.tool('Agent', { prompt: 'Look.' }, 'Found.', { toolUseResult: { agentId } });
    main.tool('Agent', { prompt: 'Again.', resume: 'a1' }, 'Found.', { toolUseResult: { agentId: 'a1' } });
    assert.deepEqual(
      [missingIn(main), missingIn(main, helper('a2')), missingIn(main, helper('a1'), helper('a2'))],
      [2, 1, 0],
    );
  });

  it('counts one with no id by its tool call, unless that failed or has not ended', () => {
    const main = new ClaudeLog().prompt('Go.').tool('Task', { prompt: 'In other words.' }, 'Found.');
    main.reply(['refused', 'running'].map((id) => ({ type: 'tool_use', id, name: 'Task', input: {} })));
    const content = [{ type: 'tool_result', tool_use_id: 'refused', is_error: true, content: 'No such agent.' }];
    main.line({ type: 'user', message: { role: 'user', content } }).tool('Read', {}, 'Text.');
    assert.deepEqual([missingIn(main), missingIn(main, helper('a1'))], [1, 0]);
  });

  it("counts Codex's and Gemini CLI's", () => {
    const child = new CodexLog().prompt('Look.').answer('Found.', 700);
    const codex = new CodexLog().prompt('Go.').tool('spawn_agent', {}, `{"agent_id":"${child.id}"}`, 900);
    const aide = new GeminiLog().prompt('Look.').answer('Found.', 500);
    const toolCalls = [{ id: 't', name: 'generalist', args: {}, agentId: aide.sessionId }];
    const gemini = new GeminiLog().prompt('Go.').answer('', 900, { toolCalls });
    assert.deepEqual(
      [missingIn(codex), missingIn(codex, child), missingIn(gemini), missingIn(gemini, aide)],
      [1, 0, 1, 0],
    );
  });
});
