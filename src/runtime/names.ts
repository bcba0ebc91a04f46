/** What a user's word for a run means: a file, or the id of a stored session or of a log, or the start of one. */
import { existsSync } from 'node:fs';
import { UserError } from '../core/log/user-error.ts';
import type { SessionRecord } from '../core/protocol/queries.ts';
import { clip } from '../core/text/format.ts';

const LISTED_CANDIDATES = 8;
const TITLE_CHARS = 30;
const LOG_PREFIX = 'log-';

/** A log has both a path and an id. */
export type Named = { path: string; id?: string; session?: undefined } | { session: SessionRecord; path?: undefined };

/** Each is asked only when the name may be its kind of id. */
export interface KnownIds {
  sessions(): SessionRecord[];
  logs(prefix: string): { id: string; path: string; title: string }[];
}

/** A file of that name wins, and what cannot be an id is left for whoever reads the file to refuse. */
export function mayBeId(name: string): boolean {
  return /^[\w-]+$/.test(name) && !existsSync(name);
}

/** `kinds` ends the sentence "There is no…". */
export function findNamed(name: string, known: KnownIds, kinds = 'file or session'): Named {
  if (!mayBeId(name)) return { path: name };
  if (!name.startsWith(LOG_PREFIX)) return { session: findById(name, known.sessions(), kinds) };
  const logs = known.logs(name);
  if (logs.length > 0) return findById(name, logs, kinds);
  throw new UserError('not-found', `There is no log "${name}". \`agent-xray spend\` finds logs and gives their ids.`);
}

export function findById<Run extends { id: string; title: string }>(prefix: string, runs: Run[], kinds: string): Run {
  const candidates = prefix === '' ? [] : runs.filter(({ id }) => id.startsWith(prefix));
  const found = candidates.length === 1 ? candidates[0] : candidates.find(({ id }) => id === prefix);
  if (found) return found;
  if (candidates.length === 0) throw new UserError('not-found', `There is no ${kinds} "${prefix}".`);
  const listed = candidates.slice(0, LISTED_CANDIDATES).map(({ id, title }) => `${id} (${clip(title, TITLE_CHARS)})`);
  if (candidates.length > listed.length) listed.push(`and ${candidates.length - listed.length} more`);
  throw new UserError('invalid', `"${prefix}" is ambiguous. It starts ${candidates.length} ids: ${listed.join(', ')}.`);
}
