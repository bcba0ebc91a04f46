import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import tokens from 'gpt-tokenizer/bpeRanks/o200k_base';
import { encodeHar } from '../../../src/export/har.ts';
import { runCli } from '../../support/cli.ts';
import { Wire } from '../../support/conversations.ts';
import { layoutOf } from '../../../src/core/accounting/rows/layouts.ts';
import { tempDir } from '../../support/home.ts';
import { user } from '../../support/wire-sessions.ts';

describe('the built inspect', () => {
  let file;
  let estimates;

  before(() => {
    const texts = [
      tokens.filter((token, rank) => typeof token === 'string' && rank % 20 === 0).join(' '),
      '\ufeffusing x; <|endoftext|> \ufeff\n\n日本語 😀',
      'Déjà vu, привет, 안녕하세요, नमस्ते, 𝔘𝔫𝔦 🧑‍🚀 \ud83d',
    ];
    const wire = new Wire();
    for (const text of texts) {
      for (const model of ['gpt-4o', 'claude-sonnet-4-5']) wire.chat([user(text)], 'Noted.', { model, input: 10 });
    }
    const index = wire.index();
    estimates = index.calls.map((call) => layoutOf(index, call).estimate);
    file = join(tempDir(), 'texts.har');
    writeFileSync(file, encodeHar(index));
  });

  it("counts as the tokenizer's library does, with its compiled code missing, kept or damaged", async () => {
    const env = { AGENT_XRAY_CACHE: tempDir('cache') };
    const check = async (NODE_OPTIONS?) => {
      const { stdout } = await runCli(['inspect', file, '--json'], { env: { ...env, NODE_OPTIONS } });
      assert.deepEqual(
        JSON.parse(stdout).calls.map(({ estimate }) => estimate),
        estimates,
      );
    };
    const cache = join(env.AGENT_XRAY_CACHE, 'compiled', 'inspect');
    // The first run lasts long enough to change V8's flags.
    await check('--import=data:text/javascript,setTimeout(Object,1500)');
    const kept = readFileSync(cache);
    await check();
    assert.ok(readFileSync(cache).equals(kept), 'a cache that is used is not written again');
    writeFileSync(cache, kept.fill(7, 5000, 50_000));
    await check();
    assert.ok(!readFileSync(cache).equals(kept));
  });
});
