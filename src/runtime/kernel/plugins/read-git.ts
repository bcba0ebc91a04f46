/**
 * Reads a plugin straight from git's objects. The clone is bare and nothing is checked out, so no hook, filter or
 * submodule has an occasion to run, and no path from the repository ever touches the disk.
 */
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { ExecaError, execa } from 'execa';
import { UserError } from '../../../core/log/user-error.ts';
import type { Env } from '../../paths.ts';
import { CONTENT_FOLDERS, MANIFEST_PATHS } from './plugin.ts';
import { isHidden, PluginFiles } from './plugin-files.ts';

const TIMEOUT_MS = 120_000;
const MAX_CLONE_BYTES = 128 << 20;
const SIZE_CHECK_MS = 250;
const ALLOWED_URL = /^((https?|ssh|file):\/\/(?!-)|\w[\w.-]*@\w[\w.-]*:(?![-:]))/;
/** Set when we run under a git hook, they would point git at the user's own repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$/;

/** A token in a URL is used for the clone, and neither stored nor shown. */
export function withoutUserInfo(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, '$1').replace(/(ssh:\/\/[^:/\s]*):[^/\s]*@/g, '$1@');
}

async function git(args: string[], env: Env, options: { input?: string; cancelSignal?: AbortSignal } = {}) {
  const inherited = Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name));
  const { stdout } = await execa('git', ['-c', `core.hooksPath=${devNull}`, ...args], {
    env: { ...Object.fromEntries(inherited), GIT_ALLOW_PROTOCOL: 'https:http:ssh:file', GIT_TERMINAL_PROMPT: '0' },
    extendEnv: false,
    encoding: 'buffer',
    stripFinalNewline: false,
    timeout: TIMEOUT_MS,
    maxBuffer: 16 << 20,
    input: '',
    ...options,
  });
  return Buffer.from(stdout);
}

async function packBytes(clone: string): Promise<number> {
  const folder = join(clone, 'objects', 'pack');
  const sizes = await Promise.all((await readdir(folder)).map(async (name) => (await stat(join(folder, name))).size));
  return sizes.reduce((sum, size) => sum + size, 0);
}

async function cloneBare(source: string, clone: string, env: Env): Promise<void> {
  const [url = '', ref] = source.split('#');
  const tooLarge = new AbortController();
  const watch = setInterval(() => {
    packBytes(clone).then(
      (sizeBytes) => sizeBytes > MAX_CLONE_BYTES && tooLarge.abort(),
      // git has not made the folder yet, or has just renamed a file in it.
      () => {},
    );
  }, SIZE_CHECK_MS);
  try {
    const flags = ['--bare', '--quiet', '--depth=1', '--template=', ...(ref ? [`--branch=${ref}`] : [])];
    await git(['clone', ...flags, '--', url, clone], env, { cancelSignal: tooLarge.signal });
  } finally {
    clearInterval(watch);
  }
}

async function collectTree(clone: string, env: Env): Promise<PluginFiles> {
  const found = new PluginFiles();
  const paths = [...MANIFEST_PATHS, ...CONTENT_FOLDERS];
  const listing = await git([`--git-dir=${clone}`, 'ls-tree', '-rlz', 'HEAD', '--', ...paths], env);
  const wanted: { path: string; object: string; sizeBytes: number }[] = [];
  for (const line of listing.toString().split('\0')) {
    const [, mode, object = '', size, path] = /^(\d+) \w+ (\w+) +(\S+)\t(.+)$/s.exec(line) ?? [];
    if (!mode || !path || (isHidden(path) && !MANIFEST_PATHS.includes(path))) continue;
    const sizeBytes = Number(size) || 0;
    if (found.admit(path, mode.startsWith('100') ? 'file' : 'other', sizeBytes))
      wanted.push({ path, object, sizeBytes });
  }
  const input = wanted.map(({ object }) => `${object}\n`).join('');
  const contents = await git([`--git-dir=${clone}`, 'cat-file', '--batch'], env, { input });
  let position = 0;
  for (const { path, sizeBytes } of wanted) {
    // Each is a line of header, its bytes and a line break.
    const start = contents.indexOf('\n', position) + 1;
    found.add(path, contents.subarray(start, start + sizeBytes));
    position = start + sizeBytes + 1;
  }
  return found;
}

function explainFailure(error: ExecaError): string {
  if (error.code === 'ENOENT') return 'git is not installed, or is not on PATH';
  if (error.timedOut) return `git took more than ${TIMEOUT_MS / 1000} seconds`;
  if (error.isCanceled || error.isMaxBuffer)
    return `the repository is too large (the limit is ${MAX_CLONE_BYTES >> 20} MB)`;
  const stderr: unknown = error.stderr;
  const said = stderr instanceof Uint8Array ? Buffer.from(stderr).toString() : '';
  return /^fatal: (.*?)\.?$/m.exec(said)?.[1] ?? 'git failed';
}

/** `source` may end in `#branch` or `#tag`. */
export async function readGit(source: string, env: Env): Promise<PluginFiles> {
  if (!ALLOWED_URL.test(source)) {
    throw new UserError('invalid', 'A git URL must use https, http, ssh or file, or have the form git@host:path.');
  }
  const clone = await mkdtemp(join(tmpdir(), 'agent-xray-plugin-'));
  try {
    await cloneBare(source, clone, env);
    return await collectTree(clone, env);
  } catch (error) {
    if (!(error instanceof ExecaError)) throw error;
    // No `cause`: it holds the command line, and so any token in the URL.
    throw new UserError(
      'unavailable',
      withoutUserInfo(`Cannot clone ${source}: ${explainFailure(error as ExecaError)}.`),
    );
  } finally {
    await rm(clone, { recursive: true, force: true, maxRetries: 5 });
  }
}
