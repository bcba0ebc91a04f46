import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { readableBody } from '../../../src/core/calls/sse.ts';
import { answerCaveat, canWriteAnswer, writeAnswer } from '../../../src/core/calls/writers/write-answer.ts';
import { chunkBytes } from '../../../src/core/log/chunks.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { sse, URLS } from '../../support/bodies.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { GOOGLE, OLLAMA, readCall } from '../../support/more-apis.ts';
import { ANSWERED, answered, KEPT, written } from '../../support/written-answers.ts';

const viaJson = (value) => JSON.parse(JSON.stringify(value));
const anyCall = fc.record({
  id: fc.stringMatching(/^\w{1,8}$/),
  name: fc.stringMatching(/^\w{1,8}$/),
  arguments: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })),
});
const anyAnswer = fc
  .record({
    text: fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('', 'Let me look.', '\n\ndata: [DONE]\r\n')),
    toolCalls: fc.uniqueArray(anyCall, { selector: ({ id }) => id, maxLength: 3 }),
  })
  .map(viaJson);
const call = (name, args = {}, id = '') => ({ id, name, arguments: args });
const chat = (more = {}) => ({ model: 'm', messages: [], ...more });
const parsed = (...args: Parameters<typeof written>) => JSON.parse(written(...args).toString());

describe('a written answer', () => {
  for (const [name, [asking, own]] of Object.entries<[(stream: boolean) => [string, object], object]>(ANSWERED)) {
    it(`reads back from ${name} as it was written, streamed or not, with the provider's reasoning and bill`, async () => {
      const was = readCall(...asking(false), own).answer;
      const streamed = written(was, ...asking(true), own);
      const originals = fc.constantFrom(undefined, own, streamed);
      const property = fc.property(anyAnswer, fc.boolean(), originals, (answer, stream, original) => {
        const bytes = written(answer, ...asking(stream), original);
        const { text, toolCalls, finish, problems, ...rest } = readCall(...asking(stream), bytes).answer;
        assert.deepEqual({ text, toolCalls, problems }, { ...answer, problems: [] });
        assert.equal(finish, toolCalls.length > 0 ? 'tool-calls' : 'stop');
        if (!original) return assert.equal(rest.usage, null);
        assert.deepEqual(
          [rest.id, rest.model, rest.reasoning, rest.usage],
          [was.id, was.model, KEPT.THOUGHT, was.usage],
        );
        const isSigned = name !== 'ollama' && (name !== 'chat' || toolCalls.length > 0);
        assert.equal(readableBody(bytes).includes(KEPT.SIGNATURE), isSigned);
      });
      await fc.assert(property, { numRuns: 60, seed: 17 });
    });
  }

  it('gives a new or a copied tool call an id of its own', () => {
    const ids = (url, body, ...toolCalls) =>
      readCall(url, body, written({ toolCalls }, url, body)).answer.toolCalls.map(({ id }) => id);
    const [kept, copy, fresh] = ids(URLS.anthropic, chat(), call('a', {}, 'x'), call('a', {}, 'x'), call('b'));
    assert.equal(kept, 'x');
    assert.match(`${copy} ${fresh}`, /^(toolu_\w{24}) (?!\1)toolu_\w{24}$/);
    assert.match(ids(URLS.chat, chat({ model: 'mistral-large' }), call('a'))[0], /^[a-z\d]{9}$/);
    assert.deepEqual(ids(URLS.gemini, {}, call('a')), ['']);
  });

  it('refuses what an API cannot carry, and names it', () => {
    assert.throws(() => written({ toolCalls: [call('a', [1])] }, URLS.anthropic, chat()), /of a must be a JSON object/);
    assert.throws(() => written({ toolCalls: [call(' ')] }, URLS.chat, chat()), /needs a name/);
    const bare = [`${OLLAMA}/generate`, { model: 'm', prompt: 'Hi' }] as const;
    assert.throws(() => written({ toolCalls: [call('a')] }, ...bare), /has no tool calls/);
    assert.equal(readCall(...bare, written({ text: 'Ho' }, ...bare)).answer.text, 'Ho');
    for (const url of [`${URLS.responses}/compact`, 'https://api.openai.com/v1/embeddings']) {
      assert.equal(canWriteAnswer(answered(url, { model: 'm', input: 'x' })), false);
      assert.throws(() => written({}, url, { model: 'm', input: 'x' }), /cannot be edited/);
    }
  });

  it('answers each kind of tool in its own form', () => {
    const legacy = parsed({ toolCalls: [call('a', '{broken')] }, URLS.chat, chat({ functions: [{ name: 'a' }] }));
    assert.deepEqual(legacy.choices[0].message.function_call, { name: 'a', arguments: '{broken' });

    const request = { tools: [{ type: 'custom', name: 'sql' }, { type: 'shell' }] };
    const shell = { type: 'shell_call', id: 'sh_1', call_id: 's', action: { commands: ['rm x'] } };
    const toolCalls = [call('shell', { commands: ['ls'] }, 's'), call('sql', 'SELECT 1')];
    const { output } = parsed({ toolCalls }, URLS.responses, request, { id: 'r', output: [shell] });
    assert.deepEqual(output[0], { ...shell, action: { commands: ['ls'] } });
    assert.deepEqual([output[1].type, output[1].input], ['custom_tool_call', 'SELECT 1']);
    assert.throws(() => written({ toolCalls }, URLS.responses, request), /built-in tool shell/);
  });

  it("tells Gemini 3 that a call by hand has no signature, and leaves other choices the provider's", () => {
    const { candidates } = parsed({ toolCalls: [call('a')] }, `${GOOGLE}/models/gemini-3-pro:generateContent`, {});
    assert.equal(candidates[0].content.parts[0].thoughtSignature, 'skip_thought_signature_validator');
    const choices = ['One', 'Two'].map((content, index) => ({ index, message: { content } }));
    const edited = parsed({ text: 'Mine' }, URLS.chat, chat({ n: 2 }), { choices });
    assert.deepEqual(
      edited.choices.map(({ message }) => message.content),
      ['Mine', 'Two'],
    );
  });

  it('keeps nothing of a stream that broke off, nor a header that describes its bytes or holds a cookie', () => {
    const cut = sse([{ type: 'content_block_start', index: 0, content_block: { type: 'thinking', thinking: 'Hm' } }]);
    const held = answered(URLS.anthropic, chat(), cut);
    held.original.headers.push(['content-length', '9'], ['set-cookie', 'a=b'], ['request-id', 'r1']);
    const { headers, body } = writeAnswer({ text: 'Hi', toolCalls: [] }, held);
    assert.deepEqual(JSON.parse(Buffer.from(body).toString()).content, [{ type: 'text', text: 'Hi' }]);
    assert.deepEqual(Object.fromEntries(headers), { 'content-type': 'application/json', 'request-id': 'r1' });
  });

  it('warns where the provider keeps a copy of its own', () => {
    const caveat = (url, body, original?) => answerCaveat(answered(url, { model: 'm', ...body }, original));
    assert.equal(caveat(URLS.chat, { store: true }, {}), undefined);
    assert.equal(caveat(URLS.responses, { store: false }, {}), undefined);
    assert.match(
      caveat(URLS.responses, {}, {}),
      /^If the program goes on by "previous_response_id", the model will see/,
    );
    assert.match(caveat(URLS.responses, { previous_response_id: 'r' }), /^This program .* next request will fail/);
    assert.match(caveat(URLS.responses, { conversation: 'c' }), /"conversation", so the model will not see/);
    assert.match(caveat(`${GOOGLE}/interactions`, {}, {}), /previous_interaction_id/);
  });
});

for (const part of ['wire', 'more'] as const) {
  describeCorpus(part, `the real answers of the ${part} corpus`, (dir) => {
    it('keep their reasoning, signatures and bill through an edit', async () => {
      let count = 0;
      for (const file of readdirSync(dir).filter((name) => !/^(expected|SOURCES|LICEN)/i.test(name))) {
        const index = SessionIndex.of(await importFile(join(dir, file)));
        for (const each of index.calls) {
          const { url, chunks, http } = each.exchange;
          const was = each.response;
          const original = { headers: [], body: Buffer.concat(chunks.map(chunkBytes)) };
          const held = { url, request: index.requestOf(each), original };
          if (
            !canWriteAnswer(held) ||
            http?.method !== 'POST' ||
            was.error ||
            !was.finish ||
            /background|old-events/.test(file)
          )
            continue;
          const answer = { text: `${was.text}!`, toolCalls: was.toolCalls };
          const { body } = writeAnswer(answer, held);
          const reader = each.reader.readResponse(200);
          reader.push(body);
          reader.end();
          const is = reader.read();
          const facts = ({ id, model, usage, reasoning, toolCalls }) => [
            id,
            model,
            usage,
            reasoning,
            toolCalls.map((asked) => asked.arguments),
          ];
          assert.deepEqual(
            [is.text, ...facts({ ...is, id: was.id && is.id, model: was.model && is.model })],
            [answer.text, ...facts(was)],
            file,
          );
          const signature = [
            ...readableBody(original.body).matchAll(/(?:ignature|encrypted_content)": ?"([\w+/=-]{20,})/g),
          ].at(-1)?.[1];
          assert.ok(readableBody(body).includes(signature ?? ''), `${file} lost its signature`);
          count++;
        }
      }
      assert.ok(count > 20, `${count}`);
    });
  });
}
