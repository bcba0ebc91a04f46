import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { binOf, root } from '../../../scripts/lib/project.mjs';
import { writeFiles } from '../../support/editor-server.ts';
import { tempDir } from '../../support/home.ts';

function nodeIn(files: Record<string, string>, args: string[]) {
  const cwd = tempDir();
  writeFiles(cwd, files);
  for (const config of ['.dependency-cruiser.cjs', 'tsconfig.json']) cpSync(join(root, config), join(cwd, config));
  return spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
}

describe('the checks of npm test', () => {
  it('find each planted breach of an import rule, and nothing else', () => {
    const files = {
      'src/log/events.ts': 'export type Event = 1; export const value = 1;',
      'src/log/a.ts': "import './b.ts';",
      'src/log/b.ts': "import './a.ts';",
      'src/protocol/client.ts': 'export const version = 1;',
      'src/agent/peeks.ts': "import type { Event } from '../log/events.ts';",
      'src/xray/reads.ts': "import 'node:fs/promises';",
      'src/session/shows.ts': "import type { Uri } from 'vscode';",
      'src/extension/fine.ts': "import 'vscode';",
      'webview/computes.ts': "import { value } from '../src/log/events.ts';",
      'webview/fine.ts': "import type { Event } from '../src/log/events.ts'; import '../src/protocol/client.ts';",
    };
    const { stdout } = nodeIn(files, [
      binOf('dependency-cruiser', 'depcruise'),
      '--output-type',
      'json',
      'src',
      'webview',
    ]);
    const found = JSON.parse(stdout).summary.violations.map(({ rule, from }) => `${rule.name} ${from}`);
    assert.deepEqual(found.sort(), [
      'agent-stands-alone src/agent/peeks.ts',
      'no-cycles src/log/a.ts',
      'readers-do-no-io src/xray/reads.ts',
      'vscode-in-extension-only src/session/shows.ts',
      'webview-takes-protocol-and-types webview/computes.ts',
    ]);
  });

  it('refuse a lockfile that names a registry', () => {
    const lockfile = join(tempDir(), 'lock.json');
    const packages = { 'node_modules/a': { resolved: 'https://registry.example/a.tgz' } };
    writeFileSync(lockfile, JSON.stringify({ packages }));
    const { status, stderr } = nodeIn({}, [join(root, 'scripts/check-lockfile.mjs'), lockfile]);
    assert.equal(status, 1);
    assert.match(stderr, /node_modules\/a has a download address/);
  });

  it('refuse locked Python requirements that name an index', () => {
    const lockfile = join(tempDir(), 'lock.txt');
    writeFileSync(lockfile, 'anyio==4.16.0\n--index-url https://registry.example/simple\n');
    const { status, stderr } = nodeIn({}, [join(root, 'scripts/check-lockfile.mjs'), lockfile]);
    assert.equal(status, 1);
    assert.match(stderr, /lock\.txt:2 has a download address/);
  });

  it('refuse a word that is neither a step nor part of a test file', () => {
    const { status, stderr } = nodeIn({}, [join(root, 'scripts/test.mjs'), 'no-such-thing']);
    assert.equal(status, 1);
    assert.match(stderr, /^No step or test file matches "no-such-thing"/);
  });
});
