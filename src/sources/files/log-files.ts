/** Reads a coding agent's logs from the disk, and never writes there. */
import { Buffer } from 'node:buffer';
import { closeSync, constants, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { toLatin1 } from '#bytes';
import { AgentLog, findFormat, mayBeLog } from '../logs/agent-log.ts';
import { readAsUtf8 } from './text.ts';

const LOG_FILE = /\.jsonl?(?:\.gz|\.zst)?$/i;

/** A pipe may lie among the subagents' files, and opening it would wait for a writer. */
const WITHOUT_WAITING = constants.O_RDONLY | constants.O_NONBLOCK;
const STEP_BYTES = 4 << 20;
const HEAD_BYTES = 16 << 10;
const DAY_MS = 24 * 3600 * 1000;
/** How long after its start a Codex session is searched for subagents. */
const MAX_SESSION_DAYS = 60;
const DAY_FOLDER = /(\d{4})[\\/](\d\d)[\\/](\d\d)$/;

/** Undefined where the file is no coding agent's log. */
export function readLogFile(path: string, countsOnly = false): AgentLog | undefined {
  const texts = textsOf(path);
  try {
    const first = texts.next().value;
    const format = first && findFormat(first);
    if (!format) return undefined;
    const log = new AgentLog(format, countsOnly);
    log.addFile(joined(first, texts));
    const folder = dirname(path);
    // Only its folder says whose subagent it is.
    if (format.agent === 'gemini-cli' && basename(dirname(folder)) === 'chats') log.facts.parentId = basename(folder);
    return log;
  } finally {
    texts.return();
  }
}

/** A session with its subagents. Their files are looked for, unless they are given. */
export function readLogSession(path: string, subagents?: string[]): { log: AgentLog; files: string[] } | undefined {
  const log = readLogFile(path);
  if (!log) return undefined;
  const others = subagents ?? findSubagentFiles(path, log.format.agent, log.facts.id);
  for (const other of others) {
    try {
      log.addFile(textsOf(other));
    } catch {
      log.problems.unreadable += 1;
    }
  }
  return { log, files: [path, ...others] };
}

/** Looks only at its start. */
export function mayBeLogFile(path: string): boolean {
  return mayBeLog(readHead(path));
}

/** Empty where it cannot be read. Whoever then reads all of it says why. */
function readHead(path: string): Uint8Array {
  let file: number | undefined;
  try {
    file = openSync(path, WITHOUT_WAITING);
    const head = Buffer.allocUnsafe(HEAD_BYTES);
    return readAsUtf8(head.subarray(0, readSync(file, head, 0, HEAD_BYTES, 0)));
  } catch {
    return new Uint8Array();
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

function* joined(first: Uint8Array, rest: Iterable<Uint8Array>): Generator<Uint8Array> {
  yield first;
  yield* rest;
}

/** One buffer serves every file, since a new one for each keeps the collector busy. */
let shared: Uint8Array | undefined;

/** A long log comes in steps of whole lines, so that its size does not decide the memory. Each overwrites the last. */
function* textsOf(path: string): Generator<Uint8Array, void> {
  const file = openSync(path, WITHOUT_WAITING);
  try {
    let room = (shared ??= Buffer.allocUnsafe(STEP_BYTES));
    for (let position = 0, isLast = false; !isLast; ) {
      const read = readSync(file, room, 0, room.length, position);
      isLast = read < room.length;
      // What is compressed, or is not plain lines, cannot be cut.
      if (!isLast && position === 0 && toLatin1(room.subarray(0, 2)) !== '{"') {
        yield readAsUtf8(readFileSync(file));
        return;
      }
      const length = isLast ? read : room.lastIndexOf(10) + 1;
      if (length > 0) yield readAsUtf8(room.subarray(0, length));
      else if (!isLast) room = Buffer.allocUnsafe(2 * read);
      position += length;
    }
  } finally {
    closeSync(file);
  }
}

export function findSubagentFiles(path: string, agent: string | undefined, id = ''): string[] {
  const folder = dirname(path);
  // The id comes from the file, and goes into a path and a pattern.
  if (!/^[\w-]+$/.test(id)) return [];
  if (agent === 'gemini-cli') return logsIn(join(folder, id));
  if (agent === 'codex') return findCodexSubagents(path, id);
  if (agent !== 'claude-code') return [];
  const beside = logsIn(folder).filter((other) => basename(other).startsWith('agent-') && other !== path);
  const nested = logsIn(join(folder, id, 'subagents'), true).filter((other) =>
    /agent-[^\\/]*\.jsonl[.\w]*$/.test(other),
  );
  return [...nested, ...beside.filter((other) => firstNamed(other, 'sessionId') === id)];
}

/** Each is a rollout like any other, in the folder of the day on which it began. */
function findCodexSubagents(path: string, id: string): string[] {
  const folders = [dirname(path)];
  const [, year, month, day] = DAY_FOLDER.exec(dirname(path)) ?? [];
  const first = Date.parse(`${year}-${month}-${day}`);
  const last = Math.min(statSync(path).mtimeMs + DAY_MS, first + MAX_SESSION_DAYS * DAY_MS);
  for (let at = first + DAY_MS; at <= last; at += DAY_MS) {
    folders.push(join(dirname(path), '..', '..', '..', ...new Date(at).toISOString().slice(0, 10).split('-')));
  }
  const family = new Set([id]);
  const later = folders.flatMap((folder) => logsIn(folder)).filter((other) => basename(other) > basename(path));
  return later.filter(
    (other) => family.has(firstNamed(other, 'parent_thread_id')) && family.add(firstNamed(other, 'id') || id),
  );
}

function logsIn(folder: string, recursive = false): string[] {
  try {
    const names = readdirSync(folder, { recursive, encoding: 'utf8' });
    return names
      .filter((name) => LOG_FILE.test(name))
      .sort()
      .map((name) => join(folder, name));
  } catch {
    // Most sessions have no such folder.
    return [];
  }
}

/** A field of a file's first line, which may be too long to read whole. */
function firstNamed(path: string, field: string): string {
  const [line = ''] = toLatin1(readHead(path)).split('\n', 1);
  return new RegExp(`"${field}": ?"([\\w-]+)"`).exec(line)?.[1] ?? '';
}
