/** Opens what a command's FILE names. The store's code is loaded only for an id. */
import type { Reach } from '../../core/answers/inspect/report.ts';
import type { BlobReader, LogEvent } from '../../core/log/events.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { findNamed, mayBeId, type Named } from '../../runtime/names.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { tell } from './terminal-text.ts';

export const FILE_HELP = "the file to read, or a stored session's id or the start of it";
export const PRICES_HELP = 'JSON of prices by model, as in the setting agentXray.prices, which is not read';

export interface ReadLog {
  events: LogEvent[];
  readBlob: BlobReader;
}

/** The log can be read only until `use` ends. */
export async function withLog<Result>(name: string, use: (log: ReadLog) => Result | Promise<Result>): Promise<Result> {
  const { path, session } = await resolveName(name);
  if (!session) return use(await (await import('../../sources/files/read-file.ts')).importFile(path));
  const { openStoreToRead } = await import('../../runtime/store/open-store.ts');
  const store = openStoreToRead(kernelHome(process.env));
  if (!store) throw new UserError('not-found', `There is no file or session "${name}".`);
  try {
    return await use({ events: store.log.read(session.id, 0), readBlob: (hash, room) => store.blobs.get(hash, room) });
  } finally {
    store.dispose();
  }
}

/** `reach` is how much of each call the answer needs, which is then worked out while the index holds its request. */
export function withIndex<Result>(
  name: string,
  { prices, reach }: { prices: PriceOverrides; reach: Reach },
  use: (index: SessionIndex) => Result | Promise<Result>,
): Promise<Result> {
  return withLog(name, async (log) => {
    const { indexForInspection } = await import('../../core/answers/inspect/report.ts');
    return use(indexForInspection(log, prices, reach));
  });
}

/** `label` tells two runs apart. */
export async function tellWarnings(index: SessionIndex, label = ''): Promise<void> {
  const { noticesOf } = await import('../../core/answers/inspect/report.ts');
  for (const notice of noticesOf(index)) tell(label + notice);
}

export async function resolveName(name: string): Promise<Named> {
  if (!mayBeId(name)) return { path: name };
  const home = kernelHome(process.env);
  const { openStoreToRead } = await import('../../runtime/store/open-store.ts');
  const { LogIndex } = await import('../../runtime/logs/log-index.ts');
  return findNamed(name, {
    sessions: () => closing(openStoreToRead(home), (store) => store.sessions.list()),
    logs: (prefix) => closing(new LogIndex(home), (index) => index.startingWith(prefix)),
  });
}

function closing<Opened extends { dispose(): void }, Item>(opened: Opened | undefined, list: (it: Opened) => Item[]) {
  try {
    return opened ? list(opened) : [];
  } finally {
    opened?.dispose();
  }
}

/** The file behind `--prices`. */
export async function readPrices(file: string | undefined): Promise<PriceOverrides> {
  return file === undefined ? {} : (await import('../../runtime/prices-file.ts')).readPricesFile(file);
}
