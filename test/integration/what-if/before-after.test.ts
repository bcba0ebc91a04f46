/** Each change is predicted from a capture of a program, and then really made in that program. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { whatIfOf } from '../../../src/core/answers/what-if/what-if.ts';
import { headerValue } from '../../../src/core/log/exchange.ts';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { prose } from '../../support/agent-logs.ts';
import { startCachingServer } from '../../support/caching-server.ts';
import { runCli } from '../../support/cli.ts';
import { tempDir } from '../../support/home.ts';

const AGENT = fileURLToPath(import.meta.resolve('./stock-agent.ts'));
const PAGES = 16;
const SONNET = { model: 'claude-sonnet-4-5', marks: '5m' };
const GPT = { model: 'gpt-4o' };
const captured = new Map<string, SessionIndex>();

/** Against a server of its own, whose cache is empty. The recording takes its times from that server's clock. */
async function capture(build: object): Promise<SessionIndex> {
  const key = JSON.stringify(build);
  if (captured.has(key)) return captured.get(key);
  let page = 0;
  const server = await startCachingServer(({ tools, messages }) => {
    if (!tools || JSON.stringify(messages.at(-1)).includes('Sum up'))
      return { text: prose(build.summaryTokens ?? 400, `summary${page}`) };
    return page < PAGES ? { tool: 'read_page', args: { page: ++page } } : { text: 'There are 412 crates.' };
  });
  const out = join(tempDir('what-if'), 'run.xray');
  const upstreams = ['--upstream', `openai=${server.origin}/v1`, '--upstream', `anthropic=${server.origin}`];
  const env = { OPENAI_API_KEY: 'sk-test', ANTHROPIC_API_KEY: 'sk-test' };
  const { code, stderr } = await runCli(['capture', ...upstreams, '--out', out, '--', process.execPath, AGENT, key], {
    env,
  });
  await server.close();
  assert.equal(code, 0, stderr);

  const { events, readBlob } = await importFile(out);
  let seconds = 0;
  for (const event of events) {
    if (event.kind === 'http.request') seconds = Number(headerValue(event.headers, 'x-seconds'));
    event.at += 1000 * seconds;
  }
  return captured.set(key, SessionIndex.of({ events, readBlob })).get(key);
}

function check(title: string, before: object, made: object, changes: object) {
  it(title, async () => {
    const [was, is] = await Promise.all([capture(before), capture({ ...before, ...made })]);
    const { actual, simulated, cost } = whatIfOf(was, changes);
    const real = whatIfOf(is, {}).actual;
    const figures = JSON.stringify({ actual, simulated, cost, real });
    assert.ok(Math.abs(real / actual - 1) > 0.06, `The change must matter: ${figures}`);
    assert.ok(Math.abs(simulated / actual - 1) <= 0.03, `As it was: ${figures}`);
    assert.ok(Math.abs(cost / real - 1) <= 0.03, `As changed: ${figures}`);
  });
}

describe('a what-if, against the real change', function () {
  this.timeout(60_000);

  describe('to the model', () => {
    const haiku = { model: 'claude-haiku-4-5' };
    check('a Claude with a higher minimum for its cache', SONNET, haiku, haiku);
    check('a cheaper GPT', GPT, { model: 'gpt-4.1-mini' }, { model: 'gpt-4.1-mini' });
    check('a GPT that charges for writes', GPT, { model: 'gpt-5.6-sol' }, { model: 'gpt-5.6-sol' });
  });

  describe('to the cache', () => {
    const best = { cache: 'best' };
    check('marks where there were none', { model: SONNET.model }, { marks: '5m' }, best);
    check('a clock moved out of Claude’s prompt', { ...SONNET, clock: 'top' }, { clock: 'last' }, best);
    check('a clock moved from the top of GPT’s prompt', { ...GPT, clock: 'top' }, { clock: 'last' }, best);
    check('a clock moved from the bottom of GPT’s prompt', { ...GPT, clock: 'bottom' }, { clock: 'last' }, best);
    check('the hour’s lifetime, for pauses of ten minutes', { ...SONNET, pause: 600 }, { marks: '1h' }, best);
    check('no marks, for pauses of two hours', { ...SONNET, pause: 7200 }, { marks: undefined }, best);
    check('no cache', SONNET, { marks: undefined }, { cache: 'none' });
  });

  for (const [name, build] of Object.entries({ Claude: SONNET, GPT })) {
    describe(`to what ${name} is sent`, () => {
      check(
        'unused tools dropped',
        { ...build, spareTools: true },
        { spareTools: undefined },
        { dropUnusedTools: true },
      );
      check('results capped', build, { cap: 500 }, { capResults: 500 });
      check('compaction at a smaller size', { ...build, compactAt: 17_000 }, { compactAt: 6000 }, { compactAt: 6000 });
      check(
        'compaction at a size never reached',
        { ...build, compactAt: 6000 },
        { compactAt: undefined },
        { compactAt: 100_000 },
      );
      check('compaction where there was none', build, { compactAt: 7000, summaryTokens: 700 }, { compactAt: 7000 });
      check(
        'the whole history in place of a window',
        { ...build, window: 8 },
        { window: undefined },
        { compactAt: 100_000 },
      );
    });
  }

  for (const summary of ['after the task', 'in the prompt', 'of everything', 'within']) {
    describe(`to a program that puts its summary ${summary}`, () => {
      const build = { ...GPT, summary, compactAt: 7000 };
      check('a larger size', build, { compactAt: 14_000 }, { compactAt: 14_000 });
    });
  }

  check(
    'all of them together',
    { model: SONNET.model, clock: 'top', spareTools: true, compactAt: 17_000 },
    { model: 'claude-opus-4-5', marks: '5m', clock: 'last', spareTools: undefined, cap: 800, compactAt: 9000 },
    { model: 'claude-opus-4-5', cache: 'best', dropUnusedTools: true, capResults: 800, compactAt: 9000 },
  );
});
