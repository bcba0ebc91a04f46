import assert from 'node:assert/strict';
import { buffer } from 'node:stream/consumers';
import { sendJson, serveOnLoopback } from '../../../fixtures/loopback.ts';
import { chargeOf } from '../../../src/core/accounting/bill/cost.ts';
import { page } from '../../support/chat-log.ts';
import { closeRigs, startRig } from '../../support/session-rig.ts';

/** Sends no usage, and leaves the hanging up to the client. */
function stream(response, ...deltas) {
  const frame = (choice) => `data: ${JSON.stringify({ id: 'c', choices: [{ index: 0, ...choice }] })}\n\n`;
  const frames = [...deltas.map((delta) => frame({ delta })), frame({ delta: {}, finish_reason: 'stop' })];
  response.writeHead(200, { 'content-type': 'text/event-stream' }).write(`${frames.join('')}data: [DONE]\n\n`);
}

describe('a server that is only roughly like OpenAI’s', () => {
  let server;
  afterEach(async () => {
    await closeRigs();
    await server.close();
  });

  async function turnWith(answer) {
    server = await serveOnLoopback(async (request, response) =>
      request.method === 'POST' ? answer(response, JSON.parse(await buffer(request))) : sendJson(response, 404, {}),
    );
    const rig = await startRig({ connection: { api: 'openai-chat', baseUrl: `${server.origin}/v1` } });
    await rig.send('hi');
    const answers = page(rig.index()).turns[0].entries.filter(({ kind }) => kind === 'answer');
    return { rig, answer: answers.at(-1), failure: rig.events('turn.ended')[0].failure?.message };
  }

  it('has given a whole answer even if it reports no usage', async () => {
    const { rig, answer } = await turnWith((response) => stream(response, { role: 'assistant', content: 'Hello.' }));
    assert.deepEqual([answer.text, answer.problem], ['Hello.', undefined]);
    const index = rig.index();
    assert.equal(chargeOf(index, index.calls[0].exchange).state, 'done');
  });

  it('need not name the role', async () => {
    const { rig } = await turnWith((response) => stream(response, { content: 'Hello.' }));
    assert.deepEqual(rig.outcomes(), ['done']);
  });

  it('is said to have answered nothing where it has', async () => {
    const { answer } = await turnWith((response) => stream(response, { role: 'assistant', content: '' }));
    assert.match(answer.problem, /empty/);
  });

  it('may answer a request for a stream with one JSON object', async () => {
    const write = (path) => ({
      id: path,
      type: 'function',
      function: { name: 'write_file', arguments: JSON.stringify({ file_path: path, content: 'text' }) },
    });
    const { rig, answer } = await turnWith((response, { messages }) => {
      const said = messages.at(-1).role === 'tool' ? { content: 'Done.' } : { tool_calls: [write('/a'), write('/b')] };
      sendJson(response, 200, { choices: [{ message: { role: 'assistant', ...said }, finish_reason: 'stop' }] });
    });
    assert.deepEqual([rig.outcomes(), answer.text], [['done'], 'Done.']);
    assert.deepEqual(rig.files(), { '/a': 'text', '/b': 'text' });
  });

  for (const [lack, fieldsAt] of Object.entries({
    'no id': (index) => ({ index }),
    'an empty id and no index': () => ({ id: '' }),
    'an id each and one index': (index) => ({ id: `c${index}`, index: 0 }),
  })) {
    it(`may give parallel tool calls ${lack}`, async () => {
      const write = (path, index) => ({
        tool_calls: [
          {
            ...fieldsAt(index),
            function: { name: 'write_file', arguments: JSON.stringify({ file_path: path, content: path }) },
          },
        ],
      });
      let sent;
      const { rig, answer } = await turnWith((response, { messages }) => {
        sent = messages;
        stream(response, ...(messages.at(-1).role === 'tool' ? [{ content: 'Done.' }] : ['/a', '/b'].map(write)));
      });
      assert.deepEqual([rig.outcomes(), answer.text, rig.files()], [['done'], 'Done.', { '/a': '/a', '/b': '/b' }]);
      const ids = sent.at(-3).tool_calls.map(({ id }) => id);
      assert.deepEqual([new Set(ids).size, sent.slice(-2).map((result) => result.tool_call_id)], [2, ids]);
      assert.deepEqual(
        rig.index().tools.map(({ id, args, call, ended }) => [id, args.file_path, call?.number, ended?.kind]),
        [
          [ids[0], '/a', 1, 'tool.ended'],
          [ids[1], '/b', 1, 'tool.ended'],
        ],
      );
    });
  }

  it('is quoted where it sends an error with status 200', async () => {
    const { failure } = await turnWith((response) => sendJson(response, 200, { error: 'Unexpected endpoint.' }));
    assert.match(failure, /Unexpected endpoint/);
  });

  it("is quoted by its title where a gateway's error is a web page", async () => {
    const html = '<html>\n<head><title>Blocked by policy</title></head>\n</html>';
    const { failure } = await turnWith((response) => response.writeHead(400).end(html));
    assert.match(failure, /\(400 Blocked by policy\)/);
  });
});
