import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { Readable } from 'node:stream';
import { followRun } from '../../../src/runtime/langgraph/follow-run.ts';
import { boundAnswer, Server } from '../../../src/runtime/langgraph/server.ts';

const MEGABYTE = Buffer.alloc(2 ** 20, 'x');

function* repeat(start, piece, times = Infinity) {
  yield Buffer.from(start);
  for (let count = 0; count < times; count++) yield piece;
}

const follow = (server) => followRun(server, { thread: 't', runId: 'r', signal: new AbortController().signal });

describe('a LangGraph server that answers badly', () => {
  let listener;

  async function serverThatSends(type, pieces) {
    listener = createServer((_, response) => Readable.from(pieces()).pipe(response.setHeader('content-type', type)));
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    return new Server({ url: `http://127.0.0.1:${listener.address().port}`, fetch });
  }

  afterEach(() => listener?.close().closeAllConnections());

  it('is refused for an answer with no end', async () => {
    const server = await serverThatSends('application/json', () => repeat('["', MEGABYTE));
    await assert.rejects(server.graphs(), { name: 'UserError', message: /an answer larger than the limit of 256 MB/ });
  });

  it('is refused for a line with no end, and not asked again', async () => {
    let requests = 0;
    const server = await serverThatSends('text/event-stream', () => (requests++, repeat('data: ', MEGABYTE)));
    await assert.rejects(follow(server), { name: 'UserError', message: /an event larger than the limit of 256 MB/ });
    assert.equal(requests, 1);
  });

  it('is named for an event that is not JSON', async () => {
    const server = await serverThatSends('text/event-stream', () => ['event: tasks\ndata: {\n\n']);
    await assert.rejects(
      server.ask(() => follow(server)),
      /did not answer as a LangGraph server/,
    );
  });

  it('may stream more than the limit in all', async () => {
    const event = Buffer.concat([MEGABYTE, Buffer.from('\r\n\r\n')]);
    const headers = { 'content-type': 'text/event-stream' };
    const { body } = boundAnswer(new Response(ReadableStream.from(repeat('', event, 300)), { headers }), '');
    let sizeBytes = 0;
    for await (const chunk of body) sizeBytes += chunk.length;
    assert.equal(sizeBytes, 300 * event.length);
  });

  for (const [name, text] of Object.entries({
    'a web page': '<html>',
    'other JSON': '{}',
    'a list of nulls': '[null]',
  })) {
    it(`is named for ${name}`, async () => {
      const server = await serverThatSends('application/json', () => [text]);
      await assert.rejects(server.graphs(), { name: 'UserError', message: /did not answer as a LangGraph server/ });
    });
  }
});
