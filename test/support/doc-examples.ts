/** The examples in the README and docs/, read from the pages themselves so that a test runs what a reader sees. */
import assert from 'node:assert/strict';
import { cpSync, globSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import MarkdownIt from 'markdown-it';
import { installDir } from '../../src/runtime/paths.ts';
import { CLI_PATH } from './cli.ts';
import { scrubbedEnv, tempDir } from './home.ts';

export interface Block {
  page: string;
  line: number;
  isShell: boolean;
  /** Each command of a shell block, or else the whole block. */
  examples: string[];
}

/** A block with no language is a picture or a program's output, unless it plainly holds a command. */
export function blocksIn(page: string, markdown: string): Block[] {
  return new MarkdownIt().parse(markdown, {}).flatMap(({ type, info, content, map }) => {
    if (type !== 'fence' && type !== 'code_block') return [];
    const isPlain = info === '' || info === 'text';
    const isShell = isPlain ? /^(agent-xray|npm|npx) /m.test(content) : /^(sh|bash|shell|console)$/.test(info);
    if (isPlain && !isShell) return [];
    const commands = content.split(/(?<!\\)\n/).filter((line) => !/^\s*(#|$)/.test(line));
    return { page, line: map[0] + 1, isShell, examples: isShell ? commands : [content] };
  });
}

/** Each page's path in the project, with forward slashes. */
export const PAGES = globSync(['README.md', 'docs/**/*.md'], { cwd: installDir() })
  .map((path) => path.replaceAll(sep, '/'))
  .toSorted();

/** A block's page is named by its path under docs/, such as `guide/ci.md`, or is `README.md`. */
export const BLOCKS = PAGES.flatMap((path) =>
  blocksIn(path.replace(/^docs\//, ''), readFileSync(join(installDir(), path), 'utf8')),
);

/**
 * The commands of each shell block of a page, for a test that runs them all because they follow from each other.
 * Give the page as a literal: that is how integration/docs/commands.test.ts knows to leave them to that test.
 */
export function shellBlocksOf(page: string): string[][] {
  const blocks = BLOCKS.filter((block) => block.page === page && block.isShell);
  assert.ok(blocks.length > 0, `${page} has no shell block`);
  return blocks.map(({ examples }) => examples);
}

/** The one example of a page that holds `text`. Give both as literals: that is how it is known to have a test. */
export function example(page: string, text: string): string {
  const found = BLOCKS.flatMap((block) => (block.page === page ? block.examples : [])).filter((each) =>
    each.includes(text),
  );
  assert.equal(found.length, 1, `${found.length} examples in ${page} hold ${text}`);
  return found[0];
}

/** Runs TypeScript that uses the names in `given`, and gives the values of the names in `wanted`. */
export async function runSnippet(source: string, given: object, wanted: string[] = []) {
  const file = join(tempDir('snippet'), 'snippet.mts');
  const [parameters, results] = [Object.keys(given).join(), wanted.join()];
  writeFileSync(file, `export const run = async ({ ${parameters} }) => {\n${source}\nreturn { ${results} };\n};`);
  return (await import(pathToFileURL(file).href)).run(given);
}

/** A shell with the built `agent-xray` on its PATH and a home of its own. The first command that fails ends it. */
export function openShell(cwd: string, extra: NodeJS.ProcessEnv = {}) {
  const bin = tempDir('bin');
  writeFileSync(join(bin, 'agent-xray'), `#!/bin/sh\nexec node "${CLI_PATH}" "$@"\n`, { mode: 0o755 });
  const env = scrubbedEnv(undefined, { npm_config_offline: 'true', npm_config_update_notifier: 'false', ...extra });
  env.PATH = [bin, env.PATH].join(delimiter);
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', detached: true } as const;
  return (...commands: string[]) => execa('bash', ['-e', '-o', 'pipefail', '-c', commands.join('\n')], options);
}

/** Makes a copied checkout's build a copy of ours, since a real one takes seconds. It notes its arguments in `built.txt`. */
export function cheapenBuild(checkout: string): void {
  const script = `import { cpSync, writeFileSync } from 'node:fs';
cpSync(${JSON.stringify(join(installDir(), 'dist'))}, import.meta.dirname + '/dist', { recursive: true });
writeFileSync(import.meta.dirname + '/built.txt', process.argv.slice(2).join(' '));`;
  writeFileSync(join(checkout, 'esbuild.mjs'), script);
}

/** For commands that write into the checkout. Its packages are a folder up, where npm leaves them alone. */
export function copyCheckout(): string {
  const parent = tempDir('checkout');
  const isMade = /^(node_modules|\.git|\.env|\.vscode-test|dist|test-results)$|\.(vsix|tgz)$/;
  symlinkSync(join(installDir(), 'node_modules'), join(parent, 'node_modules'));
  for (const name of readdirSync(installDir()).filter((each) => !isMade.test(each))) {
    cpSync(join(installDir(), name), join(parent, 'agent-xray', name), { recursive: true });
  }
  // The build looks here to tell whether there are packages.
  cpSync(join(parent, 'node_modules', 'esbuild'), join(parent, 'agent-xray', 'node_modules', 'esbuild'), {
    recursive: true,
  });
  return join(parent, 'agent-xray');
}
