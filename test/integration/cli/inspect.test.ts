import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { indexForInspection } from '../../../src/core/answers/inspect/report.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { chatQueries } from '../../../src/core/views/chat/queries.ts';
import { inspectionJson } from '../../../src/hosts/cli/inspect-json.ts';
import { inspectionText } from '../../../src/hosts/cli/inspect-text.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { URLS } from '../../support/bodies.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { tempDir } from '../../support/home.ts';
import { chatCall, sessionOf, system, total, user, words } from '../../support/wire-sessions.ts';
import { wireExpectations } from '../../support/wire-expected.ts';
import { chatAnswer, WireLog } from '../../support/wire-log.ts';

const callsOf = (index) => JSON.parse([...inspectionJson(index)].join('')).calls;

function writeHar(calls) {
  const entries = calls.map(({ method = 'POST', url = URLS.chat, request, response }) => ({
    request: { method, url, headers: [], postData: { text: JSON.stringify(request) } },
    response: { status: 200, headers: [], content: { text: JSON.stringify(response) } },
  }));
  const path = join(tempDir('inspect'), 'calls.har');
  writeFileSync(path, JSON.stringify({ log: { version: '1.2', entries } }));
  return path;
}

describe('inspect', function () {
  this.timeout(60_000);

  it('prints a background call with the outcome of its poll', async () => {
    const done = { id: 'r', status: 'completed', output: [], usage: { input_tokens: 9, output_tokens: 2 } };
    const path = writeHar([
      { url: URLS.responses, request: { model: 'gpt-4o', input: 'Hi' }, response: { id: 'r', status: 'queued' } },
      { method: 'GET', url: `${URLS.responses}/r`, response: done },
    ]);
    const { stdout, stderr, code } = await callCli(['inspect', path, '--json']);
    const { calls } = JSON.parse(stdout);
    assert.deepEqual(
      [code, stderr, calls.length, calls[0].usage.input, total(calls[0].rows, 'tokens')],
      [0, '', 1, 9, 9],
    );
  });

  it('settles a background call that was queued with a usage of zero, and one that failed with none', async () => {
    const queue = (id, usage) => ({ url: URLS.responses, request: {}, response: { id, status: 'queued', usage } });
    const poll = (id, outcome) => ({ method: 'GET', url: `${URLS.responses}/${id}`, response: { id, ...outcome } });
    const path = writeHar([
      queue('a', { input_tokens: 0, output_tokens: 0 }),
      queue('b', null),
      poll('a', { status: 'completed', usage: { input_tokens: 9, output_tokens: 2 } }),
      poll('b', { status: 'failed', error: { message: 'Overloaded.' } }),
    ]);
    const [billed, failed] = JSON.parse((await callCli(['inspect', path, '--json'])).stdout).calls;
    assert.deepEqual([billed.usage.input, billed.finish, failed.error], [9, 'stop', 'Overloaded.']);
  });

  it('says on stderr that a file has no calls, and exits with 2 on one that is no recording', async () => {
    const path = writeHar([{ url: 'https://example.test/other', request: {}, response: {} }]);
    const empty = await callCli(['inspect', path, '--json']);
    const { calls, findings, totals, unread } = JSON.parse(empty.stdout);
    assert.deepEqual([empty.code, calls, findings, totals.calls, unread], [0, [], [], 0, []]);
    assert.match(empty.stderr, /No model calls/);
    writeFileSync(path, 'hello');
    const refused = await callCli(['inspect', path]);
    assert.deepEqual([refused.code, refused.stdout, refused.stderr.trim().split('\n').length], [2, '', 1]);
  });

  it('says how many requests were no model call, as the editor does', async () => {
    const path = writeHar([
      { url: 'https://example.test/other', request: {}, response: {} },
      { url: URLS.responses, request: { model: 'gpt-4o', input: 'Hi' }, response: { status: 'completed', output: [] } },
    ]);
    const { stderr } = await callCli(['inspect', path]);
    assert.match(stderr, /1 of 2 requests .* not a model call/);
    const notices = chatQueries['transcript.notices'].run(SessionIndex.of(await importFile(path)), {});
    assert.equal(stderr, `agent-xray: ${notices[0]}\n`);
  });

  it('charges no refused attempt, and marks a total with an unknown price as partial', () => {
    const paid = chatCall([user(words(993))], 1000);
    const refused = { request: paid.request, status: 429, response: { error: { message: 'Slow down' } } };
    const prices = { 'gpt-4o': { input: 2, output: 0 } };
    const textOf = (calls) => inspectionText(sessionOf(calls, prices)).join('');
    assert.match(textOf([refused, refused, paid]), /3 calls: 1,000 tokens in \(0% cached\), 10 out, \$0\.00200\.\n/);
    assert.match(textOf([paid, chatCall([user('Hi')], 8, 0, { model: 'imaginary' })]), /\$0\.00200 \(partial/);
  });

  it('takes prices from a file, and says so where a model has none', async () => {
    const path = writeHar([chatCall([user('Hi')], 1000, 0, { model: 'imaginary' })]);
    assert.match((await callCli(['inspect', path])).stdout, /No price is known for imaginary\. .*--prices/);
    const prices = join(tempDir('prices'), 'prices.json');
    writeFileSync(prices, `\ufeff${JSON.stringify({ imaginary: { input: 2, output: 0 } })}`);
    const { stdout } = await callCli(['inspect', path, '--json', '--prices', prices]);
    assert.equal(JSON.parse(stdout).calls[0].cost, 0.002);
    const refused = await callCli(['inspect', path, '--prices', path]);
    assert.deepEqual([refused.code, /Cannot read the prices/.test(refused.stderr)], [2, true]);
  });

  it('tells of one cause of cache misses twice, however many calls it hit', () => {
    const calls = [0, 1, 2, 3, 4, 5].map((second) =>
      chatCall([system(`It is 10:00:0${second}.${words(2000)}`), user('Hi')], 2020),
    );
    const text = inspectionText(sessionOf(calls)).join('');
    assert.equal(text.match(/^Call \d: Cache miss/gm).length, 2);
    assert.match(text, /3 more calls missed the cache for a like reason/);
  });

  it('prints its findings, costliest first, and has them in its JSON', () => {
    const [small, large] = [chatCall([user('Hi')], 8), chatCall([user('Write')], 2000)];
    Object.assign(large.response.choices[0], { finish_reason: 'length' });
    large.response.usage.completion_tokens = 500;
    const index = sessionOf([small, small, large]);
    assert.match(
      inspectionText(index).join(''),
      /1\. 1 answer was cut off.*\n +call 3: .*\n +→ Raise.*\n +agent-xray show FILE 3\n2\. 1 call repeats/,
    );
    const { findings, breakdown, totals } = JSON.parse([...inspectionJson(index)].join(''));
    assert.deepEqual(Object.keys(breakdown), ['part', 'tool', 'lane', 'turn', 'model']);
    assert.deepEqual(breakdown.model, [{ name: 'gpt-4o', tokens: 2536, cost: totals.cost, partial: false }]);
    assert.deepEqual(
      findings.map(({ kind, evidence }) => [kind, evidence[0].call]),
      [
        ['cut-output', 3],
        ['repeated-requests', 2],
      ],
    );
    assert.match(
      inspectionText(sessionOf([small])).join(''),
      /^1 call: .*\nAbout 83% went to the output, .*\n\nNo findings\.\n/,
    );
  });

  it('leads with the totals and findings, and lists only some calls of a long session unless asked', () => {
    const calls = Array.from({ length: 1000 }, (_, at) => chatCall([user(`Order ${at}`)], at === 500 ? 9000 : 10));
    Object.assign(calls[700].response.choices[0], { finish_reason: 'length' });
    calls[700].response.usage.completion_tokens = 500;
    const index = sessionOf(calls);
    const text = inspectionText(index).join('');
    assert.match(text, /^1,000 calls: .*\nAbout .*\n\nFindings.*\n1\. 1 answer was cut off/);
    const numbers = (printed) => printed.match(/^ *\d+(?= .*gpt-4o)/gm).map(Number);
    assert.deepEqual(numbers(text), [1, 2, 3, 4, 5, 6, 7, 8, 501, 701, 993, 994, 995, 996, 997, 998, 999, 1000]);
    assert.ok(text.split('\n').length < 60);
    assert.equal(numbers(inspectionText(index, { file: 'FILE' }, true).join('')).length, 1000);
  });

  it('tells lanes of one name apart', () => {
    const log = new WireLog();
    for (const lane of ['a', 'b']) {
      log.add({ kind: 'lane.opened', lane, name: 'reader', parent: 'main' });
      log.exchange({ labels: { lane }, response: chatAnswer() });
    }
    assert.match(inspectionText(log.index()).join(''), /\n1 +reader 1 .*\n2 +reader 2 /);
  });

  it('prints no control character that a recording holds', () => {
    const hostile = '\x1b]0;title\x07\x9b2J\u202e\nCall 9';
    const call = chatCall([user('Hi')], 90, 0, { model: hostile, tools: [{ function: { name: hostile } }] });
    const index = sessionOf([{ ...call, response: { ...call.response, error: { message: hostile } } }]);
    for (const output of [inspectionText(index).join(''), [...inspectionJson(index)].join('')]) {
      for (const control of ['\x1b', '\x07', '\x9b', '\u202e', '\nCall 9']) assert.ok(!output.includes(control));
    }
    assert.equal(callsOf(index)[0].model, hostile);
  });
});

describeCorpus('wire', 'inspect on real recordings', function (dir) {
  this.timeout(60_000);
  const inspect = async (name) => callsOf(indexForInspection(await importFile(join(dir, name))));

  for (const [name, expected] of Object.entries(wireExpectations(dir))) {
    it(`agrees with the independent reader on ${name}`, async () => {
      const calls = await inspect(name);
      const read = calls.map(({ api, model, status, usage, text, toolCalls }) => ({
        api,
        model,
        status,
        usage,
        text,
        toolCalls,
      }));
      assert.deepEqual(read, expected.calls);
      for (const { usage, rows } of calls.filter((call) => call.usage)) {
        assert.deepEqual(
          [total(rows, 'tokens'), total(rows, 'cached')],
          [usage.input, Math.min(usage.input, usage.cacheRead)],
        );
      }
    });
  }

  for (const name of [
    'responses-conversation-tool',
    'gemini-cached-content',
    'responses-stream-web-search',
    'anthropic-pdf-url',
  ]) {
    it(`shows what ${name} did not send as unseen`, async () => {
      const isMuchUnseen = ({ rows, usage }) =>
        rows.some(({ kind, tokens }) => kind === 'unseen' && tokens > usage.input / 3);
      assert.ok((await inspect(`${name}.yaml`)).some(isMuchUnseen));
    });
  }

  for (const api of ['anthropic', 'anthropic-stream', 'chat', 'responses']) {
    it(`finds no cache break where ${api} wrote and then read`, async () => {
      assert.deepEqual(
        (await inspect(`${api}-cache-write-read.yaml`)).map(({ cacheBreak }) => cacheBreak),
        [null, null],
      );
    });
  }
});
