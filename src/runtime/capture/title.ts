import { existsSync } from 'node:fs';
import { basename } from 'node:path';

/** Other arguments may be keys, so only the program and the first that names a file are used. */
export function titleOf([program = '', ...args]: string[]): string {
  const script = args.find((argument) => existsSync(argument));
  return [program, script].flatMap((word) => (word ? [basename(word)] : [])).join(' ');
}
