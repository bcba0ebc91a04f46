/** The variables that a program may load for itself, from the files that the usual loaders would find. */
import { readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { parseEnv } from 'node:util';

const USUAL_NAMES = ['.env.local', '.env'];
const ENV_FILE = /(?:^|[/\\.])env(?:\.[\w-]+)*$/;

export interface FileVariable {
  name: string;
  value: string;
  /** From the program's folder. */
  file: string;
}

/** Those that the command names come first, then the nearest at or above its folder, and at or above its script. */
export function readEnvFiles(folder: string, command: string[]): FileVariable[] {
  const named = command
    .slice(1)
    .map((word) => resolve(folder, word.replace(/^-[\w-]+=/, '')))
    .filter(isFile);
  const starts = [resolve(folder), ...named.slice(0, 1).map(dirname)];
  const files = new Set([...named.filter((path) => ENV_FILE.test(path)), ...starts.flatMap(nearest)]);
  return [...files].flatMap((path) =>
    Object.entries(variablesIn(path)).flatMap(([name, value]) =>
      value?.trim() ? { name, value, file: relative(folder, path) } : [],
    ),
  );
}

function nearest(folder: string): string[] {
  const found = USUAL_NAMES.map((name) => join(folder, name)).filter(isFile);
  return found.length > 0 || dirname(folder) === folder ? found : nearest(dirname(folder));
}

/** `.env` is also a common name for a virtual environment, and an argument may be no path at all. */
function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function variablesIn(path: string): NodeJS.Dict<string> {
  try {
    // npm's dotenv takes `NAME: value` too.
    return parseEnv(new TextDecoder().decode(readFileSync(path)).replace(/^(\s*(?:export +)?\w+): +/gm, '$1='));
  } catch {
    // What we may not read, the program may not either.
    return {};
  }
}
