/** What the name after `--out` says, and whether it may be written. */
import { stat } from 'node:fs/promises';
import { extname } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import type { ExportRequest } from '../../runtime/daemon/export-session.ts';

type Format = ExportRequest['format'];

const BY_ENDING: Record<string, Format> = {
  '.xray': 'recording',
  '.html': 'html',
  '.htm': 'html',
  '.har': 'har',
  '.csv': 'csv',
  '.otlp': 'otlp',
};

const formatNamedBy = (out: string): Format | undefined => BY_ENDING[extname(out).toLowerCase()];

/** Only a page is chosen by its name. Scripts count on a recording under any other, and a page reads as one. */
export function defaultFormat(out = ''): Format {
  return formatNamedBy(out) === 'html' ? 'html' : 'recording';
}

export function misnamedWarning(out: string, format: Format): string | undefined {
  const named = formatNamedBy(out) ?? format;
  if (named === format) return undefined;
  return `${out} was written in the format ${format}, although its name ends in ${extname(out)}. For that format, give --format ${named}.`;
}

/** An export may hold less than its input, which would then be lost. A link to a file is that file. */
export async function refuseToReplace(input: string, out: string): Promise<void> {
  const [read, written] = await Promise.all([input, out].map((path) => stat(path, { bigint: true }).catch(() => {})));
  // Some file systems give every file the number 0.
  if (read?.isFile() && read.ino !== 0n && read.ino === written?.ino && read.dev === written.dev) {
    throw new UserError('invalid', `${out} is the file that is being exported. Give --out another name.`);
  }
}
