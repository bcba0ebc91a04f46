/** Follows the README and each guide as a reader would, and compares the output that they show with what is printed. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import MarkdownIt from 'markdown-it';
import { installDir } from '../../../src/runtime/paths.ts';
import { cheapenBuild, copyCheckout, openShell, PAGES, shellBlocksOf } from '../../support/doc-examples.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

const GUIDES = {
  'docs/guide/capture.md': shellBlocksOf('guide/capture.md'),
  'docs/guide/ci.md': shellBlocksOf('guide/ci.md'),
  'docs/guide/cost.md': shellBlocksOf('guide/cost.md'),
  'docs/guide/debug.md': shellBlocksOf('guide/debug.md'),
  'docs/guide/forgetting.md': shellBlocksOf('guide/forgetting.md'),
  'docs/guide/learn.md': shellBlocksOf('guide/learn.md'),
  'docs/guide/logs.md': shellBlocksOf('guide/logs.md'),
  'docs/guide/share.md': shellBlocksOf('guide/share.md'),
};

const START_MODEL = 'node fixtures/example/model.ts';
const MODEL_URL = 'http://127.0.0.1:8723/v1';

/** For each `sh` block of a page, the `text` block that comes straight after it, if one does. */
function outputsOf(page: string): (string | undefined)[] {
  const tokens = new MarkdownIt().parse(readFileSync(join(installDir(), page), 'utf8'), {});
  const strays = tokens.filter(({ info }, at) => info === 'text' && tokens[at - 1].info !== 'sh');
  assert.deepEqual(strays, [], `${page} shows output that follows no command`);
  return tokens.flatMap(({ info }, at) => {
    return info === 'sh' ? [tokens[at + 1]?.info === 'text' ? tokens[at + 1].content : undefined] : [];
  });
}

const scrub = (text: string) =>
  `${text.trimEnd()}\n`
    .replaceAll(/\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b|\b[\da-f]{12}\b/g, 'ID')
    .replaceAll(/\b\d+(\.\d)?m?s\b/g, 'TIME');

/** A `…` on a line of its own stands for any lines, and one inside a line for any part of that line. */
function shows(shown: string, printed: string): boolean {
  const literal = (text: string) => text.replaceAll(/[.*+?^${}()|[\]\\]/g, '\\$&');
  const lines = scrub(shown).trimEnd().split('\n');
  const pattern = lines.map((line) => (line === '…' ? '(.*\n)+' : `${literal(line).replaceAll('…', '.+')}\n`));
  return new RegExp(`^${pattern.join('')}$`).test(scrub(printed));
}

function assertShows(shown: string | undefined, { all, exitCode }): void {
  assert.equal(exitCode, /^FAIL /m.test(shown ?? '') ? 1 : 0, all);
  if (shown !== undefined) assert.ok(shows(shown, all), `The page shows:\n${shown}\nThe commands print:\n${all}`);
}

async function runIn(shell, commands: string[]) {
  const { stdout, exitCode } = await shell('exec 2>&1', ...commands).catch((error) => error);
  return { all: stdout, exitCode };
}

describe('the guides', function () {
  this.timeout(120_000);
  let model, modelUrl;

  // The reader's own copy may have the usual port.
  before(async () => {
    const [node, script] = START_MODEL.split(' ');
    model = execa(node, [script, '0'], { cwd: installDir(), env: scrubbedEnv(), extendEnv: false, reject: false });
    [modelUrl] = /http\S+/.exec(String(await once(model.stdout, 'data')));
  });
  after(() => (model.kill(), model));

  it('are all followed here', () => {
    assert.deepEqual(
      Object.keys(GUIDES),
      PAGES.filter((page) => page.startsWith('docs/guide/')),
    );
  });

  for (const [page, blocks] of Object.entries(GUIDES)) {
    it(`show what is printed, in ${page}`, async () => {
      const [clone, outputs, exported] = [tempDir('clone'), outputsOf(page), []];
      symlinkSync(join(installDir(), 'fixtures'), join(clone, 'fixtures'));
      const shell = openShell(clone, { TZ: 'UTC' });
      let hasModel = false;
      for (const [at, block] of blocks.entries()) {
        if (block.join() === START_MODEL) {
          hasModel = true;
          continue;
        }
        assert.ok(hasModel || !block.join().includes(MODEL_URL), 'The page has not started the model.');
        const commands = block.map((command) => command.replace(MODEL_URL, modelUrl));
        assertShows(outputs[at], await runIn(shell, [...exported, ...commands]));
        exported.push(...commands.filter((command) => command.startsWith('export ')));
      }
    });
  }

  it('may cut output, and may not change it', () => {
    const printed = 'one 12ms\ntwo and a half\nthree (log-0123456789ab)\n';
    const fitting = ['one 3.5s\n…', '…\ntwo … half\nthree (log-ba9876543210)'];
    const unfitting = ['one 12ms', '…\ntwo\n…', 'one 12ms\n…\ntwo …\n…', 'one …\nthree …', '…\nthree …\ntwo …'];
    assert.deepEqual(
      [...fitting, ...unfitting].filter((shown) => shows(shown, printed)),
      fitting,
    );
  });
});

describe('the README', function () {
  this.timeout(120_000);

  it('answers its question in three commands, in a clone that was never built', async () => {
    const [[question, start], [output]] = [shellBlocksOf('README.md'), outputsOf('README.md')];
    const [clone, prefix] = [copyCheckout(), tempDir('prefix')];
    cheapenBuild(clone);
    const shell = openShell(clone, { npm_config_prefix: prefix });
    // Takes the shell's own agent-xray off the PATH.
    const usePrefix = `PATH="${prefix}/bin:\${PATH#*:}"`;
    assert.equal(question.length, 3);
    assertShows(output, await runIn(shell, [usePrefix, ...question]));
    assert.deepEqual(
      start.map((command) => command.replace(/ +#.*/, '')),
      ['npm start', 'npm test'],
    );
  });
});
