/**
 * One program through `agent-xray dap` against the same program through `agent-xray capture`, from the command's start to
 * its end with the session stored. The upstream takes no time of its own but for its pace. This file is the program too.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, report } from './report.ts';

const ROUNDS = 7;
const WORDS = 100;
const frame = (fields) => `data: ${JSON.stringify({ id: 'c', model: 'gpt-4o', choices: [], ...fields })}\n\n`;
const framesOf = (sizeBytes) => [
  ...Array.from({ length: WORDS }, (_, at) => frame({ choices: [{ delta: { content: `w${sizeBytes + at} ` } }] })),
  frame({
    choices: [{ delta: {}, finish_reason: 'stop' }],
    usage: { prompt_tokens: sizeBytes >> 2, completion_tokens: WORDS },
  }),
  'data: [DONE]\n\n',
];

async function runProgram(lanes, calls) {
  async function converse(_, lane) {
    const messages = [{ role: 'system', content: 'Some context. '.repeat(700) }];
    for (let call = 0; call < calls; call++) {
      messages.push({ role: 'user', content: `Question ${call} of ${lane}. ${`More on point ${call}. `.repeat(80)}` });
      const options = { method: 'POST', headers: { authorization: 'Bearer sk-bench-0123456789' } };
      const request = http.request(`${process.env.OPENAI_BASE_URL}/chat/completions`, options);
      const [response] = await once(
        request.end(JSON.stringify({ model: 'gpt-4o', stream: true, messages })),
        'response',
      );
      messages.push({ role: 'assistant', content: (await text(response)).match(/w\d+ /g).join('') });
    }
  }
  await Promise.all(Array.from({ length: lanes }, converse));
}

async function compare(what, { lanes, calls, gapMs }) {
  const { serveOnLoopback } = await import('../../fixtures/loopback.ts');
  const { runCli } = await import('../support/cli.ts');
  const { DapClient } = await import('../support/dap.ts');
  const upstream = await serveOnLoopback(async (request, response) => {
    const frames = framesOf((await text(request)).length);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const next of frames) {
      response.write(next);
      await (gapMs ? sleep(gapMs) : new Promise(setImmediate));
    }
    response.end();
  });
  const command = [process.execPath, import.meta.filename, String(lanes), String(calls)];
  const env = { OPENAI_BASE_URL: upstream.origin };
  const debugWith = (breakpoints) => async () => {
    const client = new DapClient({ env });
    await client.start({ command }, { breakpoints });
    assert.equal(await client.finish(), 0);
    assert.match(client.said, new RegExp(`gpt-4o: ${lanes * calls} calls`));
  };
  const ways = {
    capture: async () => assert.equal((await runCli(['capture', '--', ...command], { env })).code, 0),
    'no breakpoint': debugWith([]),
    'call and tool, never met': debugWith(['call 9999', 'tool nothing']),
    'all six, never met': debugWith([
      'call 9999',
      'tool nothing',
      'cost > 999',
      'input > 9m',
      'contains "zzz"',
      'lost "context"',
    ]),
  };
  const times = Object.fromEntries(Object.keys(ways).map((way) => [way, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [way, run] of Object.entries(ways)) {
      const startedAt = performance.now();
      await run();
      times[way].push(performance.now() - startedAt);
    }
  }
  await upstream.close();
  const base = median(times.capture);
  for (const way of Object.keys(ways).slice(1)) {
    const detail = `${Math.round(median(times[way]))} ms against ${Math.round(base)} ms`;
    const atMost = way === 'no breakpoint' ? 1.1 : undefined;
    report(`${what}, ${way}`, median(times[way]) / base, { unit: '×', atMost, detail });
  }
}

if (process.argv[2]) await runProgram(Number(process.argv[2]), Number(process.argv[3]));
else {
  await compare('3 unpaced calls', { lanes: 1, calls: 3 });
  await compare('200 unpaced calls in a row', { lanes: 1, calls: 200 });
  await compare('100 paced streams at once', { lanes: 100, calls: 1, gapMs: 10 });
}
