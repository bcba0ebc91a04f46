import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readJson, root } from '../../../scripts/lib/project.mjs';
import { CLI_PATH } from '../../support/cli.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';

const CHUNKS_DIR = join(root, 'dist', 'node');
const read = (chunk: string) => readFileSync(join(CHUNKS_DIR, chunk), 'utf8');

/** The chunks that Node parses before an entry's first line runs. */
function loadedAtStart(entry: string): string[] {
  return reached(entry, /(?:from|import)\s*"\.\/([\w.-]+\.mjs)"/g);
}

function reached(entry: string, imports: RegExp): string[] {
  const chunks = new Set([entry]);
  for (const chunk of chunks) {
    for (const [, name] of read(chunk).matchAll(imports)) chunks.add(name);
  }
  return [...chunks];
}

describe('the build', () => {
  // Text that only the library's own code holds, and that survives minifying.
  const libraries = {
    LangChain: 'lc_serializable',
    'the tokenizer': 'encodeNative',
    zod: '$ZodError',
    undici: 'UND_ERR_PRX_CONN',
  };

  for (const entry of ['extension.mjs', 'cli.mjs']) {
    for (const [library, marker] of Object.entries(libraries)) {
      it(`starts ${entry} without ${library}`, () => {
        const holders = readdirSync(CHUNKS_DIR).filter(
          (chunk) => chunk.endsWith('.mjs') && read(chunk).includes(marker),
        );
        assert.notDeepEqual(holders, [], `no chunk holds ${marker}`);
        assert.deepEqual(
          loadedAtStart(entry).filter((chunk) => holders.includes(chunk)),
          [],
        );
      });
    }

    it(`starts ${entry} with under 1 MB of code`, () => {
      const size = loadedAtStart(entry).reduce((sum, chunk) => sum + read(chunk).length, 0);
      assert.ok(size < 1e6, `${size} characters`);
    });
  }

  it("never loads LangChain, zod or the store on the extension host's main thread", () => {
    const holdsAny = (entry: string) => {
      const code = reached(entry, /(?:from|import)[\s(]*"\.\/([\w.-]+\.mjs)"/g)
        .map(read)
        .join('');
      return [libraries.LangChain, libraries.zod, 'node:sqlite'].filter((marker) => code.includes(marker));
    };
    assert.deepEqual(holdsAny('extension.mjs'), []);
    assert.equal(holdsAny('daemon-thread.mjs').length, 3);
  });
});

describe('the CLI on a Node that is too old', () => {
  const asNode20 = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.19.0"})';
  const run = (cache: string, ...args: string[]) =>
    spawnSync(process.execPath, ['--import', asNode20, CLI_PATH, ...args], {
      env: scrubbedEnv(undefined, { AGENT_XRAY_CACHE: cache }),
      encoding: 'utf8',
    });

  it('says in one line what to install', () => {
    const { status, stderr } = run(tempDir(), '--version');
    assert.equal(status, 2);
    assert.match(stderr, /^agent-xray needs Node\.js 22\.15 or later, not 20\.19\.0: [^\n]+\n$/);
  });

  it('runs under the Node that set-up installed, and ends as it does', () => {
    const cache = tempDir();
    mkdirSync(join(cache, 'nodejs', 'bin'), { recursive: true });
    symlinkSync(process.execPath, join(cache, 'nodejs', 'bin', basename(process.execPath)));
    assert.equal(run(cache, '--version').stdout.trim(), readJson('package.json').version);
    const misuse = run(cache, '--no-such-option');
    assert.equal(misuse.status, 2);
    assert.match(misuse.stderr, /--no-such-option/);
  });
});
