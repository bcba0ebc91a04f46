import assert from 'node:assert/strict';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { PROMPT_SECTIONS } from '../../../src/agent/prompts.ts';
import { cacheBreakOf } from '../../../src/core/accounting/cache/cache-break.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { recordExchange } from '../../../src/sources/http/exchange-recorder.ts';
import { teeFetch } from '../../../src/sources/http/tee.ts';
import { APIS, call, calls, closeLater, closeServers, modelFor, startAgent } from '../../support/agent-harness.ts';
import { words } from '../../support/wire-sessions.ts';

describe('the context of our own agent', () => {
  afterEach(closeServers);

  for (const api of APIS) {
    it(`has every band, and no cache break as it grows, over ${api}`, async () => {
      const replies = [
        calls(call('write_file', { file_path: '/a.md', content: words(900) })),
        calls(call('ls')),
        { text: 'Done' },
      ];
      const server = closeLater(await startScriptedModel(() => replies.shift()));
      const log = new MemoryLog();
      const topology = { nodes: [], edges: [], tools: [], sections: PROMPT_SECTIONS };
      log.append({ kind: 'graph.topology', at: 0, agent: 'main', topology });
      const model = modelFor(server, api, { fetch: teeFetch(fetch, recordExchange(log)) });
      const { agent, config } = await startAgent(() => ({}), { api, model, instructions: 'Be brief.' });
      await agent.invoke({ messages: [{ role: 'user', content: 'Take a note' }] }, config);

      const index = SessionIndex.of(log);
      const rows = rowsOf(index, index.calls[2]);
      const bands = rows.filter(({ kind }) => kind === 'system').map(({ label }) => label);
      assert.deepEqual(bands, [
        'instructions',
        'base',
        'files',
        'subagents',
        'planning',
        'research',
        'skills',
        'memory',
      ]);
      assert.ok(
        rows.filter(({ kind }) => kind === 'tool').every(({ tokens, cached }) => tokens > 0 && cached === tokens),
      );
      assert.deepEqual(
        index.calls.map((made) => cacheBreakOf(index, made)),
        [null, null, null],
      );
    });
  }
});
