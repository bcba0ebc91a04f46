/** Runs every shell block of the docs, and notices any example that no test runs. */
import assert from 'node:assert/strict';
import { existsSync, globSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { startScriptedModel } from '../../../fixtures/scripted-model/index.ts';
import { readJson } from '../../../scripts/lib/project.mjs';
import { installDir } from '../../../src/runtime/paths.ts';
import { BLOCKS, type Block, blocksIn, example, openShell } from '../../support/doc-examples.ts';
import { tempDir } from '../../support/home.ts';
import { startReceiver } from '../../support/otlp-receiver.ts';

/** These are run with no test of their own, in the order of their block. */
const RUN_HERE = /^(\w+=\S+ )*(agent-xray(?! listen)|export|gzip) /;

const NOT_RUN: Record<string, RegExp> = {
  'It would run the tests from inside a test': /^(strace .*)?(npm test|npm run test:(quick|real)|npx mocha)\b/,
  'It reads what strace wrote of the real tier': /^grep AF_INET sockets\.log/,
  'test/e2e/start.test.ts runs its script': /^npm start\b/,
  'It runs until it is stopped, and test/integration/listen does that': /^agent-xray listen\b/,
  'It downloads': /^(npm ci|agent-browser install|npm install --global (agent-browser|--install-links)|ollama pull)\b/,
  'It needs a model, and test/real starts that server': /^(\w+=\S+ )*(ollama serve|llama-server)\b/,
  'It takes as long as the demos do, and is run with --instant': /^npm run record-demo +#/,
};

/** The reader's own program. `python agent.py` becomes this, since `npm test` needs no Python. */
const AGENT = `import OpenAI from 'openai';
const messages = [{ role: 'system', content: 'Be brief. '.repeat(700) }, { role: 'user', content: 'Hello' }];
for (let call = 0; call < 4; call++) await new OpenAI().chat.completions.create({ model: 'gpt-4o-mini', messages });`;

const TESTS = globSync(join(installDir(), 'test/**/*.test.ts'))
  .map((path) => readFileSync(path, 'utf8'))
  .join('\n');

const PAGES_WITH_TESTS = [...TESTS.matchAll(/\bshellBlocksOf\('(\S+\.md)'\)/g)].map(([, page]) => page);

const LEFT_TO_US = BLOCKS.filter(({ page, isShell }) => !(isShell && PAGES_WITH_TESTS.includes(page)));

function examplesWithTests(): string[] {
  return [...TESTS.matchAll(/\bexample\('(\S+\.md)', '(.+?)'\)/g)].map(([, page, text]) => example(page, text));
}

function neverRun(blocks: Block[]): string[] {
  const tested = examplesWithTests();
  const isKnown = (command: string) => [RUN_HERE, ...Object.values(NOT_RUN)].some((rule) => rule.test(command));
  return blocks.flatMap(({ page, line, isShell, examples }) =>
    examples
      .filter((each) => !tested.includes(each) && !(isShell && isKnown(each)))
      .map((each) => `${page}:${line} ${each.split('\n')[0]}`),
  );
}

describe('the docs’ examples', () => {
  it('are all run, but for those with a reason not to be', () => {
    const advice = 'Give each a test that reads it with example(PAGE, TEXT), or a reason in NOT_RUN';
    const left = neverRun(LEFT_TO_US);
    assert.deepEqual(left, [], `${advice}:\n${left.join('\n')}`);
  });

  it('are noticed when they are new', () => {
    const page = [
      '```js\nnew One();\n```',
      '```\nnpm run two\n```',
      '```sh\nagent-xray demo\nthree\n```',
      '```\nA → B\n```',
    ];
    assert.deepEqual(neverRun(blocksIn('new.md', page.join('\n'))), [
      'new.md:1 new One();',
      'new.md:4 npm run two',
      'new.md:7 three',
    ]);
  });

  it('name only scripts that there are, even where they are not run', () => {
    const commands = BLOCKS.flatMap(({ isShell, examples }) => (isShell ? examples : []));
    const named = commands.flatMap((command) => /^npm (?:run )?(start|test\S*|(?<=run )\S+)/.exec(command)?.[1] ?? []);
    assert.ok(named.includes('test'));
    assert.deepEqual(
      named.filter((name) => !(name in readJson('package.json').scripts)),
      [],
    );
  });
});

describe('the docs’ commands', () => {
  let model, collector;
  beforeEach(async () => ([model, collector] = [await startScriptedModel(() => 'Done.'), await startReceiver()]));
  afterEach(() => Promise.all([model.close(), collector.close()]));

  function openProject() {
    const cwd = tempDir('project');
    writeFileSync(join(cwd, 'agent.mjs'), AGENT);
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ scripts: { eval: 'node agent.mjs' } }));
    symlinkSync(join(installDir(), 'node_modules'), join(cwd, 'node_modules'));
    const shell = openShell(cwd, {
      OPENAI_BASE_URL: model.baseUrl,
      OPENAI_API_KEY: 'scripted-key',
      OPENAI_MODEL: 'gpt-4o-mini',
      // It opens no tunnel, so an example that names a provider cannot reach it.
      HTTPS_PROXY: model.origin,
    });
    return { cwd, shell };
  }

  /** A port in an example may be somebody's own server, so each becomes ours. */
  const withStandIns = (command: string) =>
    command
      .replace(/\bpython3? \S+\.py/, 'node agent.mjs')
      .replace(/http:\/\/(localhost|127\.0\.0\.1):\d+/g, command.includes('OTEL_') ? collector.origin : model.origin)
      .replace(/ ID\b/, ` "$(agent-xray sessions --json | node -p 'JSON.parse(fs.readFileSync(0))[0].id')"`);

  for (const { page, line, isShell, examples } of LEFT_TO_US) {
    const commands = isShell ? examples.filter((command) => RUN_HERE.test(command)) : [];
    if (commands.length === 0) continue;
    const script = commands.join('\n');
    const lacksJq = /\| jq /.test(script) && execaSync('sh', ['-c', 'command -v jq'], { reject: false }).failed;

    (lacksJq ? it.skip : it)(`work in ${page}, line ${line}${lacksJq ? ' (needs jq)' : ''}`, async () => {
      const { cwd, shell } = openProject();
      const written = [...script.matchAll(/--out (\S+)/g)].map(([, file]) => file);
      const read = /\S+\.xray/.exec(script)?.[0];
      if (read && !written.includes(read)) await shell(`agent-xray capture --out ${read} -- node agent.mjs`);
      else if (/ ID\b/.test(script) && !/agent-xray (run|capture) /.test(script))
        await shell('agent-xray capture -- node agent.mjs');

      const { stdout } = await shell(...commands.map(withStandIns));
      if (!script.includes('OTEL_')) assert.notEqual(stdout, '');
      for (const file of written) assert.ok(existsSync(join(cwd, file)), file);
      if (/agent-xray (run|capture) /.test(script)) assert.ok(model.requests.some(({ usage }) => usage));
      if (script.includes('OTEL_')) assert.ok(collector.requests.length > 0);
    });
  }
});
