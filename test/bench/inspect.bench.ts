/** `agent-xray inspect` on a 200 MB HAR of one growing conversation, against only reading and parsing it. */
import assert from 'node:assert/strict';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { CLI_PATH } from '../support/cli.ts';
import { scrubbedEnv, tempDir } from '../support/home.ts';
import { median, report } from './report.ts';

const TARGET_BYTES = 200e6;
const ROUNDS = 3;
const WORDS =
  'the agent reads a “paper” on caching, and notes 42 results: cost fell (see Table 3) while recall held.\n'.split(' ');

const REPORT_MEMORY = `data:text/javascript,process.on('exit', () => console.error('peak', process.resourceUsage().maxRSS))`;
const BASELINE = `
  for (const { request, response } of JSON.parse(fs.readFileSync(process.argv[1], 'utf8')).log.entries) {
    JSON.parse(request.postData.text);
    JSON.parse(response.content.text);
  }`;

let seed = 1;
function prose(words) {
  const nextWord = () => WORDS[(seed = (seed * 48271) % 2147483647) % WORDS.length];
  return Array.from({ length: words }, nextWord).join(' ');
}

function writeConversation(file) {
  const tools = [
    { type: 'function', function: { name: 'read', description: prose(80), parameters: { type: 'object' } } },
  ];
  const messages = [
    { role: 'system', content: prose(800) },
    { role: 'user', content: prose(40) },
  ];
  appendFileSync(file, '{"log":{"version":"1.2","entries":[');
  let calls = 0;
  for (; statSync(file).size < TARGET_BYTES; calls++) {
    const body = JSON.stringify({ model: 'gpt-4.1', messages, tools });
    const toolCall = {
      id: `call_${calls}`,
      type: 'function',
      function: { name: 'read', arguments: `{"page":${calls}}` },
    };
    const message = { role: 'assistant', content: prose(30), tool_calls: [toolCall] };
    const usage = { prompt_tokens: Math.round(body.length / 4), completion_tokens: 50 };
    const answer = JSON.stringify({
      model: 'gpt-4.1',
      choices: [{ index: 0, message, finish_reason: 'tool_calls' }],
      usage,
    });
    const headers = [{ name: 'Authorization', value: 'Bearer sk-bench-0123456789' }];
    const entry = {
      startedDateTime: new Date(Date.UTC(2026, 0, 1, 0, 0, calls)).toISOString(),
      time: 900,
      request: { method: 'POST', url: 'https://api.openai.com/v1/chat/completions', headers, postData: { text: body } },
      response: { status: 200, headers: [], content: { mimeType: 'application/json', text: answer } },
    };
    appendFileSync(file, (calls > 0 ? ',' : '') + JSON.stringify(entry));
    messages.push(message, { role: 'tool', tool_call_id: toolCall.id, content: prose(200) });
  }
  appendFileSync(file, ']}}');
  return calls;
}

async function measure(args) {
  const options = { env: scrubbedEnv(), extendEnv: false, maxBuffer: 500e6, encoding: 'buffer' };
  const { durationMs, stdout, stderr } = await execa(process.execPath, ['--import', REPORT_MEMORY, ...args], options);
  const peakMb = Number(/peak (\d+)/.exec(Buffer.from(stderr).toString())[1]) / 1024;
  return { durationMs, peakMb, stdout: Buffer.from(stdout) };
}

const file = join(tempDir(), 'conversation.har');
const calls = writeConversation(file);
const commands = {
  baseline: ['-e', BASELINE, file],
  inspect: [CLI_PATH, 'inspect', file],
  'inspect --json': [CLI_PATH, 'inspect', file, '--json'],
};
const runs = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, args] of Object.entries(commands)) {
    const { stdout, ...figures } = await measure(args);
    if (name.endsWith('--json')) assert.equal(JSON.parse(stdout).calls.length, calls);
    runs[name].push(figures);
  }
}

const timeOf = (name) => Math.round(median(runs[name].map((run) => run.durationMs)));
for (const name of ['inspect', 'inspect --json']) {
  const detail = `${timeOf(name)} ms against ${timeOf('baseline')} ms, ${calls} calls`;
  report(`${name} on a 200 MB HAR`, timeOf(name) / timeOf('baseline'), { unit: '×', atMost: 3, detail });
  report('its peak memory', Math.max(...runs[name].map((run) => run.peakMb)), { unit: ' MB', atMost: 1000 });
}
