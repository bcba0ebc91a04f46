/** A run is named after its command. Any argument may be a key, so only those that are plainly names are used. */
import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';

/** What follows one of these is the name of a script, a module or a program. */
const LAUNCHER = /^(?:npm|pnpm|yarn|bun|deno|npx|uv|uvx|poetry|pipenv|cargo|go|make|just|run|exec|-m)$/;
const NAME = /^[a-z][\w:.-]{0,29}$/;
/** What follows one of these is a file, but not the program's own. */
const LOADS = /^(?:-r|--require|--import|--loader|--env-file(?:-if-exists)?)$/;
const PREPARATION = /^(?:cd|export|set|source|\.|clear|sleep)$/;
const ASSIGNMENT = /^\w+=/;

export function titleOf(command: string[], folder = '.'): string {
  const [program = '', ...args] = command.filter((word) => !ASSIGNMENT.test(word));
  const words = [basename(program)];
  for (const [index, word] of args.entries()) {
    if (LOADS.test(args[index - 1] ?? '')) continue;
    const isLaunched = LAUNCHER.test(args[index - 1] ?? basename(program)) && NAME.test(word);
    if (isLaunched) words.push(word);
    else if (word !== '' && existsSync(resolve(folder, word))) return [...words, basename(word)].join(' ');
  }
  return words.join(' ');
}

/** The words of a typed line's main command, near enough for a title: quoted text stays within one word. */
export function wordsOf(line: string): string[] {
  const words = line.match(/(?:\\.|"(?:\\.|[^"\\])*"?|'[^']*'?|\$\([^)]*\)?|[^\s"'])+/gs) ?? [];
  const commands: string[][] = [[]];
  for (const word of words) {
    if (word !== '&&') commands.at(-1)?.push(word.replace(/["']|;$/g, ''));
    if (word === '&&' || word.endsWith(';')) commands.push([]);
  }
  return commands.find(([program = '']) => !PREPARATION.test(program)) ?? [];
}
