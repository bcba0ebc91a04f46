import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import { installDir } from '../paths.ts';

const EXTENSION = '.xray';

export function demoPath(name: string): string {
  const folder = join(installDir(), 'fixtures', 'demo');
  const names = readdirSync(folder).flatMap((file) =>
    file.endsWith(EXTENSION) ? file.slice(0, -EXTENSION.length) : [],
  );
  if (!names.includes(name)) throw new UserError('not-found', `There is no demo "${name}". Try ${names.join(', ')}.`);
  return join(folder, name + EXTENSION);
}
