import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { UserError } from '../../../src/core/log/user-error.ts';
import { parsePlugin } from '../../../src/runtime/kernel/plugins/parse-plugin.ts';
import { fillTemplate } from '../../../src/runtime/kernel/plugins/plugin.ts';
import { withoutUserInfo } from '../../../src/runtime/kernel/plugins/read-git.ts';
import { installDir } from '../../../src/runtime/paths.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { closeKernels, newKernel } from './sample.ts';

const skill = (name, body = '') => `---\nname: ${name}\ndescription: Does ${name}.\n---\n${body}`;

function folderOf(files) {
  const root = tempDir('plugin');
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

const pluginOf = (name, files = {}) => folderOf({ 'plugin.json': JSON.stringify({ name }), ...files });

async function repositoryOf(cwd, ...steps) {
  const git = execa({ cwd, env: scrubbedEnv(), extendEnv: false });
  const commit = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-m', 'Add'];
  for (const args of [['init'], ['add', '.'], ...steps, commit, ['tag', 'v1']]) await git('git', args);
  return pathToFileURL(cwd).href;
}

describe('plugins', () => {
  let kernel;
  let act;
  const builtInFolder = folderOf({ 'skills/ours/SKILL.md': skill('ours', 'built in') });
  beforeEach(() => ({ kernel, act } = newKernel({ builtInFolder })));
  afterEach(closeKernels);

  const view = async (name) => (await kernel.queries['plugins.list']()).find((plugin) => plugin.name === name);
  async function enable(source) {
    const { name } = await act('plugin.install', { source });
    await act('plugin.enable', { name, enabled: true });
    return view(name);
  }

  it('installs the example, which does nothing until it is enabled', async () => {
    const source = join(installDir(), 'media', 'example-plugin');
    const { name } = await act('plugin.install', { source });
    const { enabled, commands, skills, problems } = await view(name);
    assert.deepEqual([enabled, commands.length, skills.length, problems], [false, 2, 1, []]);
    const state = () => [kernel.expandCommand('/explain x') !== '/explain x', Object.keys(kernel.skills()).length];
    assert.deepEqual(state(), [false, 1]);
    await act('plugin.enable', { name, enabled: true });
    assert.deepEqual(state(), [true, 2]);
    assert.match(kernel.skills()['/skills/plain-summary/SKILL.md'], /# Plain summary/);
    assert.match(kernel.expandCommand('/compare "a b" c'), /^Compare a b with c\./);
    await assert.rejects(act('plugin.install', { source }), { code: 'conflict' });
    await act('plugin.enable', { name, enabled: false });
    assert.deepEqual(state(), [false, 1]);
    await act('plugin.remove', { name });
    assert.equal(await view(name), undefined);
  });

  it('keeps the built-ins read-only, and first', async () => {
    await assert.rejects(act('plugin.remove', { name: 'built-in' }), { code: 'invalid' });
    await assert.rejects(act('plugin.enable', { name: 'built-in', enabled: false }), { code: 'invalid' });
    await assert.rejects(act('plugin.install', { source: pluginOf('built-in') }), { code: 'invalid' });
    const { problems } = await enable(
      pluginOf('a', { 'skills/ours/SKILL.md': skill('ours'), 'skills/ours/x.md': 'x' }),
    );
    assert.match(problems[0], /ours is not used/);
    assert.deepEqual(kernel.skills(), { '/skills/ours/SKILL.md': skill('ours', 'built in') });
    assert.deepEqual((await view('built-in')).skills, [{ name: 'ours', description: 'Does ours.' }]);
  });

  it('finds no problem in the skills that ship', async () => {
    const [builtIn] = await newKernel().kernel.queries['plugins.list']();
    assert.deepEqual([builtIn.builtIn, builtIn.problems], [true, []]);
  });

  it('qualifies a command that two plugins have, and leaves other text alone', async () => {
    for (const name of ['a', 'b']) await enable(pluginOf(name, { 'commands/go.md': `From ${name}` }));
    assert.deepEqual(
      kernel.queries['commands.list']().map(({ name }) => name),
      ['a:go', 'b:go'],
    );
    assert.equal(kernel.expandCommand('/b:go now\nplease'), 'From b\n\nnow\nplease');
    assert.throws(() => kernel.expandCommand('/go'), /\/a:go or \/b:go/);
    for (const text of ['/go/file.md', 'say /go', '/gone']) assert.equal(kernel.expandCommand(text), text);
  });

  it('fills a template in one pass, and knows a price from a placeholder', () => {
    assert.equal(fillTemplate('$2|$1|$3|$ARGUMENTS', '$2 $&'), '$&|$2||$2 $&');
    assert.equal(fillTemplate('$1.50, $20, $$5 and $1.', 'x'), '$1.50, $20, $5 and x.');
  });

  it("reads files as Windows saves them, in Claude Code's layout", async () => {
    const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
    const source = folderOf({
      '.claude-plugin/plugin.json': Buffer.from(windows('{"name":"w",\n"author":{}}'), 'utf16le'),
      'commands/go.md': windows('---\ndescription: Goes\n---\nGo\nnow'),
      'skills/s/SKILL.md': windows(skill('s')),
      'skills/.DS_Store': Buffer.from([0]),
    });
    const { commands, skills, problems } = await enable(source);
    assert.deepEqual([commands[0].description, skills[0].name, problems], ['Goes', 's', []]);
    assert.equal(kernel.expandCommand('/go'), 'Go\nnow');
  });

  it('leaves out each bad file, says why, and keeps the rest', async () => {
    const { problems, skills } = await enable(
      pluginOf('p', {
        'commands/Bad Name.md': 'x',
        'commands/empty.md': '',
        'skills/moved/SKILL.md': skill('other'),
        'skills/ok/SKILL.md': skill('ok'),
        'skills/ok/big.md': 'x'.repeat(2 << 20),
        'skills/ok/picture.png': Buffer.from([0x89, 0]),
      }),
    );
    assert.equal(skills.length, 1);
    assert.match(problems.join('\n'), /1 MB.*\n.*UTF-8.*\n.*lower-case.*\n.*no prompt.*\n.*its folder/);
  });

  it('refuses what is no plugin, or is too large', async () => {
    const many = (count, text) =>
      Object.fromEntries(Array.from({ length: count }, (_, i) => [`commands/c${i}.md`, text]));
    const cases = [
      [join(tempDir(), 'missing'), /no such folder/],
      [tempDir(), /no readable plugin.json/],
      [folderOf({ 'plugin.json': '{' }), /not JSON/],
      [pluginOf('../up'), /its name may hold only/],
      [pluginOf('p', many(1001, 'x')), /at most 1000 files/],
      [pluginOf('p', many(9, 'x'.repeat(1 << 20))), /at most 8 MB/],
      ['ext::true', /must use https/],
      ['ssh://-option/repo', /must use https/],
      [pathToFileURL(tempDir()).href, /Cannot clone .*repository/],
    ];
    for (const [source, message] of cases) {
      await assert.rejects(act('plugin.install', { source }), { name: 'UserError', message });
    }
  });

  for (const from of ['a folder', 'git']) {
    it(`follows no link out of ${from}`, async function () {
      if (process.platform === 'win32') this.skip();
      const outside = folderOf({ 'SKILL.md': skill('linked', 'private') });
      const root = pluginOf('p', { 'skills/ok/SKILL.md': skill('ok') });
      symlinkSync(outside, join(root, 'commands'));
      symlinkSync(outside, join(root, 'skills', 'linked'));
      symlinkSync(join(outside, 'SKILL.md'), join(root, 'skills', 'ok', 'more.md'));
      const { problems, commands } = await enable(from === 'git' ? await repositoryOf(root) : root);
      assert.deepEqual([problems.length, commands], [3, []]);
      assert.deepEqual(Object.keys(kernel.skills()), ['/skills/ours/SKILL.md', '/skills/ok/SKILL.md']);
    });
  }

  it('installs a tag from git with no hook, filter or submodule run', async () => {
    const marker = join(tempDir(), 'ran').replaceAll('\\', '/');
    const hooks = tempDir().replaceAll('\\', '/');
    for (const hook of ['post-checkout', 'reference-transaction']) {
      writeFileSync(join(hooks, hook), `#!/bin/sh\ntouch ${marker}\n`, { mode: 0o755 });
    }
    const user = folderOf({ config: `[core]\nhooksPath = ${hooks}\n[filter "f"]\nsmudge = touch ${marker}\n` });
    ({ kernel, act } = newKernel({ builtInFolder, env: { GIT_CONFIG_GLOBAL: join(user, 'config') } }));
    const root = pluginOf('p', { '.gitattributes': '* filter=f', 'commands/a.md': 'Één\n', 'commands/b.md': 'Two' });
    const url = await repositoryOf(root, [
      'update-index',
      '--add',
      '--cacheinfo',
      `160000,${'1'.repeat(40)},skills/sub`,
    ]);
    const { problems } = await enable(`${url}#v1`);
    assert.deepEqual([kernel.expandCommand('/a'), kernel.expandCommand('/b')], ['Één', 'Two']);
    assert.match(problems[0], /submodules/);
    assert.ok(!existsSync(marker));
  });

  it("drops a token from a repository's URL", () => {
    assert.equal(withoutUserInfo('https://me:t@k@host.example/a@b'), 'https://host.example/a@b');
  });

  it('gives a plugin or a named error for any manifest and any text', async () => {
    const fields = fc.record(
      { name: fc.oneof(fc.constant('p'), fc.jsonValue()), version: fc.jsonValue(), description: fc.jsonValue() },
      { requiredKeys: ['name'] },
    );
    const manifest = fc.oneof(
      fc.string(),
      fc.json(),
      fields.map((value) => JSON.stringify(value)),
      fc.constant('{"name":"p"}'),
    );
    const tokens = fc.constantFrom(
      'name: s\n',
      'description: ',
      '&a ',
      '*a',
      '[',
      '{',
      '!!binary ',
      '"',
      '\n',
      '---\n',
      '\x1b',
    );
    const text = fc.array(fc.oneof(tokens, fc.string())).map((parts) => `---\n${parts.join('')}\n---\nbody`);
    const property = fc.property(manifest, text, (json, markdown) => {
      let plugin;
      try {
        plugin = parsePlugin({ 'plugin.json': json, 'commands/c.md': markdown, 'skills/s/SKILL.md': markdown });
      } catch (error) {
        return error instanceof UserError && !/\p{Cc}/u.test(error.message);
      }
      return plugin.commands.length + plugin.skills.length + plugin.problems.length === 2;
    });
    await fc.assert(property, { seed: 4, numRuns: 500 });
  });
});
