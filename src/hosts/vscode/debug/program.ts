/** The command that runs a file. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join, relative } from 'node:path';

const IS_WINDOWS = process.platform === 'win32';
const IN_VENV = IS_WINDOWS ? join('Scripts', 'python.exe') : join('bin', 'python');
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g;
const QUOTED = /"([^"]*)"|'([^']*)'/g;

export type Language = 'python' | 'javascript' | 'typescript';

/** The editor's word for the file counts where its name says nothing, as for a script with a `#!` line. */
export function languageOf(file: string, languageId: string): Language | undefined {
  const ending = extname(file).toLowerCase();
  if (ending === '.py') return 'python';
  if (/^\.[cm]?js$/.test(ending)) return 'javascript';
  if (/^\.[cm]?ts$/.test(ending)) return 'typescript';
  return (['python', 'javascript', 'typescript'] as const).find((language) => language === languageId);
}

/** That of the nearest virtual environment from `folder` up to `root`, or else the system's. */
export function findPython(folder: string, root = folder): string {
  const found = ['.venv', 'venv'].map((name) => join(folder, name, IN_VENV)).find((file) => existsSync(file));
  if (found) return found;
  const isBelowRoot = /^(?!\.\.(?:[\\/]|$))./.test(relative(root, folder)) && dirname(folder) !== folder;
  if (isBelowRoot) return findPython(dirname(folder), root);
  return IS_WINDOWS ? 'python' : 'python3';
}

/** Node strips types by itself, but a project that has tsx may need more than that. */
export function nodeCommand(file: string, language: Language, cwd: string): string[] {
  return language === 'typescript' && hasTsx(cwd) ? ['node', '--import', 'tsx', file] : ['node', file];
}

function hasTsx(cwd: string): boolean {
  const folders = createRequire(join(cwd, 'package.json')).resolve.paths('tsx') ?? [];
  return folders.some((folder) => folder.endsWith('node_modules') && existsSync(join(folder, 'tsx')));
}

/** The words of a typed line. Quotes hold a word together, and a backslash is itself, as Windows needs. */
export function splitLine(line: string): string[] {
  return (line.match(WORD) ?? []).map((word) => word.replace(QUOTED, '$1$2'));
}

export function problemOfLine(line: string): string | undefined {
  const bare = line.replace(QUOTED, 'x');
  if (bare.trim() === '') return 'Type a program and its arguments.';
  if (/["']/.test(bare)) return 'A quote is not closed.';
  if (/[|&;<>`]|^\s*\w+=/.test(bare)) return 'No shell reads this line. For a shell’s syntax, write: sh -c "…"';
  return undefined;
}
