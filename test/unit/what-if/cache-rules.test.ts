import assert from 'node:assert/strict';
import { whatIfOf } from '../../../src/core/answers/what-if/what-if.ts';
import { prose } from '../../support/agent-logs.ts';
import { chatAnswer, user, WireLog } from '../../support/wire-log.ts';
import { ClaudeRun, said, text } from './runs.ts';

/** The few tokens that close a request are never cached. */
function assertNear(tokens: number, expected: number, slack = 12) {
  assert.ok(Math.abs(tokens - expected) <= slack, `${tokens} is not about ${expected}`);
}

function check(run: ClaudeRun, read: number, written: number) {
  const { cacheRead, cacheWrite } = run.whatIf().runs.simulated;
  assertNear(cacheRead, read);
  assertNear(cacheWrite, written);
}

describe('the simulated cache of Claude', () => {
  it('reads what the last request wrote, whatever the bill says was read', () => {
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500 }), 2000, 2500);
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, read: 77 }), 2000, 2500);
  });

  it('starts with what the first call found there', () => {
    check(new ClaudeRun().chat({ input: 2000, read: 1500 }, { input: 2500 }), 3500, 1000);
  });

  it('keeps nothing under the model’s minimum', () => {
    check(new ClaudeRun().chat({ input: 1000 }, { input: 1500 }, { input: 1600 }), 1500, 1600);
    const haiku = { model: 'claude-haiku-4-5' };
    check(new ClaudeRun().chat({ input: 2000, ...haiku }, { input: 2500, ...haiku }), 0, 0);
  });

  it('keeps nothing without a mark, and takes a mark on the whole request for one on its last block', () => {
    check(new ClaudeRun().chat({ input: 2000, ttl: '' }, { input: 2500, ttl: '' }), 0, 0);
    const whole = { ttl: '', cache_control: { type: 'ephemeral' } };
    check(new ClaudeRun().chat({ input: 2000, ...whole }, { input: 2500, ...whole }), 2000, 2500);
  });

  it('forgets after five minutes, or after the hour that was asked for', () => {
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, wait: 295 }), 2000, 2500);
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, wait: 305 }), 0, 4500);
    check(new ClaudeRun().chat({ input: 2000, ttl: '1h' }, { input: 2500, wait: 3500 }), 2000, 2500);
    check(new ClaudeRun().chat({ input: 2000, ttl: '1h' }, { input: 2500, wait: 3700 }), 0, 4500);
  });

  it('charges 1.25 times the input for five minutes, and twice for an hour', () => {
    const costOf = (ttl) =>
      new ClaudeRun().chat({ input: 100_000, ttl, system: [text(prose(100_000))] }).whatIf().simulated;
    assert.deepEqual(
      [costOf(''), costOf('5m'), costOf('1h')].map((usd) => usd.toFixed(3)),
      ['0.400', '0.500', '0.800'],
    );
  });

  it('looks back 20 blocks for an earlier mark, and no further', () => {
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, padding: 18 }), 2000, 2500);
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, padding: 19 }), 0, 4500);
  });

  it('keeps a cache for each model, and loses the messages when a setting changes', () => {
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, model: 'claude-sonnet-4-5' }), 0, 4500);
    check(new ClaudeRun().chat({ input: 2000 }, { input: 2500, thinking: { type: 'adaptive' } }), 0, 4500);
  });

  it('shares a marked prompt between conversations, and renews it with each use', () => {
    const run = new ClaudeRun();
    const system = [text(prose(2000), '5m')];
    for (const topic of ['a', 'b', 'c']) run.call({ system, messages: [said('user', topic)], input: 2000, wait: 200 });
    check(run, 3990, 1995);
  });
});

describe('the simulated cache of OpenAI', () => {
  /** Two questions under one prompt of about 3,000 tokens, which `vary` may change. */
  function readsOf(model: string, { wait = 1, vary = (prompt, _at) => prompt, ...settings } = {}) {
    const log = new WireLog();
    for (const at of [1, 2]) {
      log.at += 1000 * wait;
      const messages = [{ role: 'system', content: vary(prose(3000), at) }, user(`Question ${at}`)];
      log.exchange({ request: { model, messages, ...settings }, response: chatAnswer({ model, input: 3000 }) });
    }
    return whatIfOf(log.index(), {}).runs.simulated.cacheRead;
  }

  it('reads any shared start, in steps of 128 tokens', () => {
    assert.equal(readsOf('gpt-4o'), 2944);
    const inTheMiddle = (prompt, at) => `${prompt.slice(0, 6000)}${at}${prompt.slice(6000)}`;
    assert.equal(readsOf('gpt-4o', { vary: inTheMiddle }), 1408);
  });

  it('reads nothing where under 1,024 tokens are shared', () => {
    assert.equal(readsOf('gpt-4o', { vary: (prompt, at) => `${prompt.slice(0, 3000)}${at}${prompt.slice(3000)}` }), 0);
  });

  it('keeps an entry for minutes on GPT-4o, and for a day on later models unless told not to', () => {
    assert.equal(readsOf('gpt-4o', { wait: 900 }), 0);
    assert.equal(readsOf('gpt-5', { wait: 900 }), 2944);
    assert.equal(readsOf('gpt-5', { wait: 900, prompt_cache_retention: 'in_memory' }), 0);
  });

  it('reads only up to a breakpoint from GPT-5.6 on', () => {
    assert.equal(readsOf('gpt-5.6-sol'), 0);
  });

  it('gives nothing to a request that was sent before the first had begun to be answered', () => {
    const readsAfter = (gapMs: number) => {
      const log = new WireLog();
      for (const at of [1, 2]) {
        const start = log.at;
        const messages = [{ role: 'system', content: prose(3000) }, user(`Question ${at}`)];
        log.exchange({
          request: { model: 'gpt-4o', messages },
          response: chatAnswer({ model: 'gpt-4o', input: 3000 }),
        });
        log.at = start + gapMs;
      }
      return whatIfOf(log.index(), {}).runs.simulated.cacheRead;
    };
    assert.deepEqual([readsAfter(5), readsAfter(500)], [0, 2944]);
  });
});
