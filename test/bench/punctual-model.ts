/** Plays the model's side of `conversation.ts`. The scripted model tokenizes each request for its bill, and so slows down. */
import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { responsesFrames } from '../../fixtures/scripted-model/responses.ts';
import { viewOf } from '../../fixtures/scripted-model/view.ts';
import { reply } from './conversation.ts';

export async function startPunctualModel(answerMs: number) {
  const requests: Buffer[] = [];
  const server = await serveOnLoopback(async (request, response) => {
    // A local server is also asked for its window.
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const raw = await buffer(request);
    const due = sleep(answerMs);
    requests.push(raw);
    const body = JSON.parse(raw.toString());
    const seed = createHash('sha256').update(raw).digest('hex').slice(0, 48);
    const { text = '', toolCalls: asked = [] } = reply(viewOf('openai-responses', body));
    const toolCalls = asked.map(({ name, args }) => ({
      id: `call_${seed.slice(0, 24)}`,
      name,
      json: JSON.stringify(args),
    }));
    const usage = { input: raw.length >> 2, cacheRead: 0, cacheWrite: 0, output: 100, reasoning: 0 };
    const createdSeconds = Math.floor(Date.now() / 1000);
    const frames = responsesFrames(
      { text, reasoning: '', toolCalls, seed, model: body.model, createdSeconds, usage },
      body,
    );
    await due;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const { event, data } of frames) response.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
    response.end();
  });
  return { ...server, baseUrl: `${server.origin}/v1`, requests };
}
