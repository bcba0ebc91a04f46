import assert from 'node:assert/strict';
import { ChatOpenAI } from '@langchain/openai';
import * as deepagents from 'deepagents';
import * as fc from 'fast-check';
import { todoListMiddleware } from 'langchain';
import * as own from '../../../src/agent/prompts.ts';
import { splitByContributor } from '../../../src/core/accounting/rows/contributors.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { sessionOf, system } from '../../support/wire-sessions.ts';

function bandsOf(request) {
  const index = sessionOf([{ request }]);
  return rowsOf(index, index.calls[0]).flatMap(({ kind, label }) => (kind === 'system' ? [label] : []));
}

/** The first request of a stock Deep Agent, which goes no further than this `fetch`. */
async function stockRequest() {
  let request;
  const fetch = async (_url, init) => {
    request = JSON.parse(init.body);
    return Response.json({ choices: [{ message: { role: 'assistant', content: 'Done' } }] });
  };
  const configuration = { fetch, baseURL: 'http://127.0.0.1:9/v1' };
  const agent = deepagents.createDeepAgent({
    model: new ChatOpenAI({ model: 'gpt-4o', apiKey: 'unused', useResponsesApi: false, configuration }),
    systemPrompt: { prefix: 'Speak like a pirate.', base: deepagents.BASE_AGENT_PROMPT, suffix: 'Sign your name.' },
    middleware: [todoListMiddleware()],
    skills: ['/skills/'],
    memory: ['/AGENTS.md'],
  });
  await agent.invoke({ messages: [{ role: 'user', content: 'Hello' }] });
  return request;
}

describe('the bands of a system prompt', () => {
  it("are found in anyone's Deep Agent, as blocks or joined", async function () {
    this.timeout(60_000);
    const request = await stockRequest();
    const bands = bandsOf(request);
    assert.deepEqual(bands.slice(0, 3), ['instructions', 'base', 'instructions']);
    assert.deepEqual(bands.slice(3).toSorted(), ['memory', 'planning', 'skills']);
    const joined = request.messages[0].content.map(({ text }) => text).join('');
    assert.deepEqual(bandsOf({ messages: [system(joined)] }), bands);
  });

  it('are found in our own agent', () => {
    const blocks = [
      'Mine',
      `\n\n${own.BASE_PROMPT}`,
      own.FILES_PROMPT,
      own.subagentsPrompt(true),
      own.memoryPrompt({}),
    ];
    const bands = splitByContributor(blocks.join(''), own.PROMPT_SECTIONS).map(({ contributor }) => contributor);
    assert.deepEqual(bands, ['instructions', 'base', 'files', 'subagents', 'memory']);
  });

  it('are not opened by a heading that a memory quotes', () => {
    const stretches = splitByContributor(own.memoryPrompt({ '/notes.md': '## Skills System' }), own.PROMPT_SECTIONS);
    assert.deepEqual(
      stretches.map(({ contributor }) => contributor),
      ['memory'],
    );
  });

  it('lose no character', async () => {
    const parts = fc.constantFrom(
      '\n',
      'mine',
      '## Skills System',
      '<agent_memory>',
      '</memory_guidelines>',
      '## `write_todos`',
    );
    const property = fc.property(fc.array(parts), (list) => {
      assert.equal(
        splitByContributor(list.join(''))
          .map(({ text }) => text)
          .join(''),
        list.join(''),
      );
    });
    await fc.assert(property, { seed: 5 });
  });
});
