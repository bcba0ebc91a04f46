/** Turns what the user named, or allowed, into the files and stored sessions to count. */
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, resolve, sep } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import type { CodingAgent } from '../../core/text/coding-agents.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { findNamed, type KnownIds } from '../names.ts';
import type { Env } from '../paths.ts';
import type { Store } from '../store/store.ts';
import { filesIn, standardFolders } from './folders.ts';
import type { LogIndex } from './log-index.ts';

const KINDS = 'file, folder or session';

export interface FileSource {
  path: string;
  /** It was named by itself, so it must be readable, and its subagents' files go with it. */
  isNamed?: boolean;
  /** The agent in whose allowed folder it lies. There, only logs are read. */
  allowedFor?: CodingAgent;
}

export interface Sources {
  files: FileSource[];
  stored: SessionRecord[];
  /** Folders that could not be listed. */
  refused: string[];
  /** Stored sessions that are nobody's spend. */
  leftOut: number;
  /** Whether what the index knows under this name has since been deleted. */
  isGone: (source: string) => boolean;
}

/** The allowed folders, and the stored sessions that the user paid for. */
export function findOwnSources(index: LogIndex, store: Store | undefined, env: Env): Sources {
  const refused: string[] = [];
  const folders = index.allowed().flatMap((agent) => standardFolders(agent, env).map((folder) => ({ agent, folder })));
  const files = folders.flatMap(({ agent, folder }) =>
    filesIn(folder, (path) => refused.push(path))
      // Gemini CLI keeps much else there, such as copies of the user's own files.
      .filter(
        (path) =>
          agent !== 'gemini-cli' || [dirname(path), dirname(dirname(path))].some((up) => basename(up) === 'chats'),
      )
      .map((path) => ({ path, allowedFor: agent })),
  );
  const all = store?.sessions.list() ?? [];
  const isAgentLog = (id: string) => store?.log.read(id, 0, 1).some((event) => 'agent' in event);
  const stored = all.filter(
    ({ id, source, scripted }) => !scripted && source !== 'replay' && (source !== 'import' || isAgentLog(id)),
  );
  const present = new Set([...files.map(({ path }) => path), ...all.map(({ id }) => id)]);
  const isGone = (source: string) =>
    !present.has(source) &&
    (!source.includes(sep) ||
      isUnder(
        source,
        folders.map(({ folder }) => folder),
      ));
  return { files, stored, refused, leftOut: all.length - stored.length, isGone };
}

/** Each name is a file, a folder, or the id of a stored session or of a log, or the start of one. */
export function findNamedSources(names: string[], index: LogIndex, openStore: () => Store | undefined): Sources {
  const [refused, folders]: [string[], string[]] = [[], []];
  const files = new Map<string, FileSource>();
  const stored = new Map<string, SessionRecord>();
  const known: KnownIds = { sessions: () => openStore()?.sessions.list() ?? [], logs: (id) => index.startingWith(id) };
  for (const name of names) {
    const { session, path: given = '' } = findNamed(name, known, KINDS);
    const path = resolve(given);
    if (session) stored.set(session.id, session);
    else if (given === name && !existsSync(name)) throw new UserError('not-found', `There is no ${KINDS} "${name}".`);
    else if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) files.set(path, { path, isNamed: true });
    else {
      folders.push(path);
      for (const found of filesIn(path, (each) => refused.push(each)))
        files.set(found, files.get(found) ?? { path: found });
    }
  }
  const isGone = (source: string) => !files.has(source) && isUnder(source, folders);
  return { files: [...files.values()], stored: [...stored.values()], refused, leftOut: 0, isGone };
}

function isUnder(path: string, folders: string[]): boolean {
  return folders.some((folder) => path.startsWith(folder + sep));
}
