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
  for (const config of ['.dependency-cruiser.cjs', '.oxlintrc.json', 'tsconfig.json'])
    cpSync(join(root, config), join(cwd, config));
  return spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
}

describe('the checks of npm test', () => {
  it('find each planted breach of an import rule, and nothing else', () => {
    const files = {
      'src/core/log/events.ts': 'export type Event = 1; export const value = 1;',
      'src/core/log/a.ts': "import './b.ts';",
      'src/core/log/b.ts': "import './a.ts';",
      'src/core/protocol/client.ts': 'export const version = 1;',
      'src/core/views/hashes.ts': "import 'node:crypto';",
      'src/agent/prompts.ts': 'export type Prompt = string;',
      'src/sources/labels.ts': "import type { Prompt } from '../agent/prompts.ts';",
      'src/agent/peeks.ts': "import type { Event } from '../core/log/events.ts';",
      'src/runtime/shows.ts': "import type { Uri } from 'vscode';",
      'src/runtime/kernel/asks.ts': "import '../daemon/tells.ts';",
      'src/runtime/kernel/tells.ts': '',
      'src/runtime/daemon/asks.ts': "import '../kernel/tells.ts';",
      'src/runtime/daemon/tells.ts': '',
      'src/seventh/stray.ts': '',
      'src/hosts/cli/main.ts': "import '../../seventh/stray.ts';",
      'src/hosts/vscode/borrows.ts': "import '../cli/main.ts';",
      'src/hosts/vscode/fine.ts': "import 'vscode'; import '../../runtime/kernel/tells.ts';",
      'webview/computes.ts': "import { value } from '../src/core/log/events.ts';",
      'webview/bridge/editor-host.ts': '',
      'webview/chat/main.tsx': "import '../bridge/editor-host.ts';",
      'webview/chat/prompt.tsx': "import '../bridge/editor-host.ts';",
      'src/sources/files/har.ts': "import 'node:zlib';",
      'webview/fine.ts':
        "import type { Event } from '../src/core/log/events.ts'; import '../src/core/protocol/client.ts';",
    };
    const { status, stderr } = nodeIn(files, [join(root, 'scripts/check-imports.mjs')]);
    assert.equal(status, 1);
    assert.deepEqual(stderr.match(/^\S+ \S+/gm).sort(), [
      'editor-behind-host: webview/chat/prompt.tsx',
      'hosts-stand-apart: src/hosts/vscode/borrows.ts',
      'imports-point-one-way: src/agent/peeks.ts',
      'imports-point-one-way: src/hosts/cli/main.ts',
      'imports-point-one-way: src/sources/labels.ts',
      'no-cycles: src/core/log/a.ts',
      'no-folder-cycles: src/runtime/daemon/asks.ts',
      'no-folder-cycles: src/runtime/kernel/asks.ts',
      'no-node: src/core/views/hashes.ts',
      'no-node: src/sources/files/har.ts',
      'six-folders: src/hosts/cli/main.ts',
      'vscode-in-its-host-only: src/runtime/shows.ts',
      'webview-takes-protocol-and-types: webview/computes.ts',
    ]);
  });

  it("find Node's globals in what runs in a browser, and nowhere else", () => {
    const files = {
      'src/core/log/size.ts': "export const size = Buffer.byteLength('a');",
      'src/core/log/typed.ts': 'export const first = (bytes: Buffer) => bytes[0];',
      'webview/home.ts': 'export const home = process.env.HOME;',
      'src/runtime/fine.ts': 'export const home = Buffer.from(process.title);',
    };
    const { status, stdout } = nodeIn(files, [binOf('oxlint'), '--format', 'unix']);
    assert.equal(status, 1);
    assert.deepEqual(stdout.match(/^\S+\.ts(?=:.*no-restricted-)/gm).sort(), Object.keys(files).slice(0, -1));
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
