/**
 * A working day: 3,000 and 10,000 streamed calls whose requests grow to 600 KB and start again, from one conversation
 * at a time and from several at once. Each command's peak memory, and how long `capture` outlasts its program.
 * This file is the captured program too.
 */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import http from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { CLI_PATH } from '../support/cli.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { report } from './report.ts';

const LARGEST_REQUEST_BYTES = 600_000;
const RESULT_WORDS = 600;
const ANSWER_FRAMES = 20;
/** Calls, conversations at a time, and whether the history is a list of messages or one growing text. */
const DAYS = [
  [3000, 1, 'messages'],
  [3000, 1, 'one text'],
  [10_000, 8, 'messages'],
];
const WORDS =
  'the agent reads a “paper” on caching, and notes 42 results: cost fell (see Table 3) while recall held.\n'.split(' ');
/** Threads run this too, and share the process's figure. */
const REPORT_MEMORY = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;

/** The same for the same seed, so that a replay is sent what was recorded. */
function prose(seed, words) {
  let state = seed * 7919 + 1;
  return Array.from({ length: words }, () => WORDS[(state = (state * 48271) % 2147483647) % WORDS.length]).join(' ');
}

const toolCall = (call) => ({
  id: `call_${String(call).padStart(12, '0')}`,
  type: 'function',
  function: { name: 'read', arguments: `{"page":${call}}` },
});

async function post(call, body) {
  const options = { method: 'POST', headers: { authorization: 'Bearer sk-bench-0123456789', 'x-call': call } };
  const request = http.request(`${process.env.OPENAI_BASE_URL}/chat/completions`, options);
  const [response] = await once(request.end(body), 'response');
  assert.ok((await text(response)).includes(toolCall(call).id));
}

async function converse(calls, first, step) {
  const tools = JSON.stringify([{ type: 'function', function: { name: 'read', parameters: { type: 'object' } } }]);
  const listed = (...messages) => Buffer.from(JSON.stringify(messages).slice(1, -1));
  let parts = [];
  for (let call = first; call < calls; call += step) {
    if (parts.length === 0) {
      const opening = listed(
        { role: 'system', content: prose(0, 800) },
        { role: 'user', content: prose(call + 1, 40) },
      );
      parts = [Buffer.from('{"model":"gpt-4.1","stream":true,"messages":['), opening];
    }
    const body = Buffer.concat([...parts, Buffer.from(`],"tools":${tools}}`)]);
    await post(call, body);
    const asked = { role: 'assistant', content: prose(call, ANSWER_FRAMES), tool_calls: [toolCall(call)] };
    const result = { role: 'tool', tool_call_id: toolCall(call).id, content: prose(call + 2, RESULT_WORDS) };
    parts = body.length >= LARGEST_REQUEST_BYTES ? [] : [...parts, Buffer.from(','), listed(asked, result)];
  }
}

async function writeOn(calls) {
  let content = '';
  for (let call = 0; call < calls; call++) {
    content = content.length >= LARGEST_REQUEST_BYTES ? '' : content;
    content += `Thought: ${prose(Math.max(0, call - 1), ANSWER_FRAMES)}\nObservation: ${prose(call + 2, RESULT_WORDS)}\n`;
    await post(call, JSON.stringify({ model: 'gpt-4.1', stream: true, messages: [{ role: 'user', content }] }));
  }
}

async function answer(request, response) {
  let sizeBytes = 0;
  for await (const part of request) sizeBytes += part.length;
  const call = Number(request.headers['x-call']);
  const frame = (fields) => `data: ${JSON.stringify({ id: `chatcmpl-${call}`, model: 'gpt-4.1', ...fields })}\n\n`;
  const delta = (fields, finish = null) => frame({ choices: [{ index: 0, delta: fields, finish_reason: finish }] });
  const input = Math.round(sizeBytes / 4);
  const cached = { cached_tokens: Math.max(0, input - 1200) };
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const content of prose(call, ANSWER_FRAMES).split(/(?= )/)) response.write(delta({ content }));
  response.write(delta({ tool_calls: [{ index: 0, ...toolCall(call) }] }, 'tool_calls'));
  response.write(
    frame({ choices: [], usage: { prompt_tokens: input, completion_tokens: 40, prompt_tokens_details: cached } }),
  );
  response.end('data: [DONE]\n\n');
}

async function runDay(calls, atOnce, shape) {
  const upstream = await serveOnLoopback(answer);
  const env = scrubbedEnv(tempDir(), { OPENAI_BASE_URL: `${upstream.origin}/v1` });
  const file = join(tempDir(), 'day.xray');
  const program = ['--', process.execPath, import.meta.filename, 'program', String(calls), String(atOnce), shape];

  /** Output may be gigabytes, so only its lines are counted, and its end kept. */
  async function measure(name, args) {
    // On Linux a process's peak starts at the size of the one that forked it, so a small shell does the forking.
    const command = ['-c', '"$@"; exit', 'sh', process.execPath, '--import', REPORT_MEMORY, CLI_PATH, ...args];
    const running = execa('sh', command, { env, extendEnv: false, buffer: { stdout: false } });
    let [lines, tail] = [0, Buffer.alloc(0)];
    running.stdout.on('data', (part) => {
      for (let at = part.indexOf(10); at >= 0; at = part.indexOf(10, at + 1)) lines++;
      tail = part;
    });
    const { stderr, durationMs } = await running;
    const endedAt = Date.now();
    const peakMb = Math.max(...[...stderr.matchAll(/^peak (\d+)/gm)].map(([, kilobytes]) => kilobytes / 1024));
    report(name, peakMb, { unit: ' MB', atMost: 400, detail: `${(durationMs / 1000).toFixed(1)} s` });
    return { lines, stderr, endedAt, tail: String(tail).trim() };
  }

  console.log(`  ${calls} calls, ${atOnce} at a time, as ${shape}`);
  const captured = await measure('capture --out', ['capture', '--out', file, ...program]);
  await upstream.close();
  const count = calls.toLocaleString('en');
  assert.ok(captured.stderr.includes(`${count} calls`), captured.stderr);
  const detail = `a recording of ${(statSync(file).size / 1e6).toFixed(1)} MB`;
  report('its end, after the program’s', captured.endedAt - Number(captured.tail), {
    unit: ' ms',
    atMost: 2000,
    detail,
  });
  const [, sessionId] = /agent-xray inspect (\S+)/.exec(captured.stderr);

  assert.ok((await measure('inspect', ['inspect', file, '--all'])).lines > calls);
  assert.ok((await measure('inspect --json', ['inspect', file, '--json'])).lines > calls);
  const checked = await measure('check', ['check', file, '--max-cost', '1e6', '--max-input', '1e12']);
  assert.ok(checked.tail.includes(`in ${count} calls`), checked.tail);
  assert.match((await measure('import', ['import', file])).tail, /^[0-9a-f]+$/);
  assert.ok((await measure('replay', ['replay', file, ...program])).stderr.includes(`Answered ${count} requests`));
  await measure('export', ['export', sessionId, '--out', `${file}.again`]);
  assert.ok(Math.abs(statSync(`${file}.again`).size / statSync(file).size - 1) < 0.01);
  assert.equal((await measure('export --format har', ['export', sessionId, '--format', 'har'])).lines, calls + 2);
}

if (process.argv[2] === 'program') {
  const [calls, atOnce] = process.argv.slice(3).map(Number);
  if (process.argv[5] === 'one text') await writeOn(calls);
  else await Promise.all(Array.from({ length: atOnce }, (_, first) => converse(calls, first, atOnce)));
  console.log(Date.now());
} else {
  for (const [calls, atOnce, shape] of DAYS) await runDay(calls, atOnce, shape);
}
