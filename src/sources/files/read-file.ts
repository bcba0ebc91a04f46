import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { decodeBody } from '../../core/log/compression.ts';
import { headerValue } from '../../core/log/exchange.ts';
import { parseJsonBytes } from '../../core/log/json-scan.ts';
import { decodeRecording, isRecording, MAX_FILE_BYTES, TitledLog } from '../../core/log/recording.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { recordExchange } from '../http/exchange-recorder.ts';
import { entryOrDamage, type ImportedEntry, type ImportedExchange } from './entry.ts';
import { readHar, readParsedHar } from './har.ts';
import { guessScrubbedUrl } from './scrubbed-url.ts';
import { readAsUtf8 } from './text.ts';
import { readCassette } from './vcr.ts';
import { parseCassetteYaml } from './yaml.ts';

const MAX_ENTRIES = 100_000;
const DAY_MS = 24 * 3600 * 1000;
const YAML_ROOT = /^(?:-\s{1,16})?["']?(?:interactions|http_interactions|requests?|log)["']? *:/m;
const SCRUBBED_URLS = 'Its URL was scrubbed, so the API of such calls is taken from their answers.';
const LFS_POINTER = 'version https://git-lfs.github.com/';

/** Reads a recording, a HAR file or a VCR cassette, told apart by content. Throws a `UserError` that names the file. */
export async function importFile(path: string): Promise<TitledLog> {
  try {
    return importBytes(await readWithinLimit(path), basename(path));
  } catch (error) {
    if (error instanceof UserError) {
      throw new UserError(error.code, `Cannot read ${path}. ${error.message}`, { cause: error });
    }
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT') throw new UserError('not-found', `Cannot read ${path}. There is no such file.`);
    throw syscall ? new UserError('invalid', `Cannot read ${path}. ${messageOf(error)}`, { cause: error }) : error;
  }
}

async function readWithinLimit(path: string): Promise<Buffer> {
  const tooLarge = new UserError('invalid', `It is larger than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`);
  const stats = await stat(path);
  if (stats.isDirectory()) throw new UserError('invalid', 'It is a folder.');
  if (stats.size > MAX_FILE_BYTES) throw tooLarge;
  // A pipe has no size until it has been read.
  const bytes = await (stats.isFile() ? readFile(path) : buffer(createReadStream(path, { end: MAX_FILE_BYTES })));
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge;
  return bytes;
}

/** `name` is the title, unless the file is a recording, which has its own. */
export function importBytes(file: Uint8Array, name: string): TitledLog {
  const text = readAsUtf8(file);
  if (text.length === 0) throw new UserError('invalid', 'It is empty.');
  if (isRecording(text)) return decodeRecording(text);
  if (text.toString('latin1', 0, LFS_POINTER.length) === LFS_POINTER) {
    throw new UserError('invalid', 'It is a Git LFS pointer. Fetch the file itself with `git lfs pull`.');
  }
  const entries = readHar(text) ?? readDocument(parseDocument(text));
  if (!entries) throw new UserError('invalid', 'It is not a recording, a HAR file or a VCR cassette.');
  return writeEntries(entries, name);
}

function readDocument(document: unknown): ImportedEntry[] | undefined {
  return readParsedHar(document) ?? readCassette(document);
}

function parseDocument(text: Buffer): unknown {
  const head = text.toString('latin1', 0, 64 * 1024);
  if (/^\s*[{[]/.test(head)) return parseJsonBytes(text);
  return YAML_ROOT.test(head) ? parseCassetteYaml(text) : undefined;
}

function writeEntries(entries: Iterable<ImportedEntry>, name: string): TitledLog {
  const log = new TitledLog(name);
  // Prices change, so a file with no dates at all is taken to be from today.
  const today = Date.now() - (Date.now() % DAY_MS);
  const created = { kind: 'session.created', seq: 1, at: today, source: 'import', origin: name } as const;
  log.events.push(created);

  const budget = { leftBytes: MAX_FILE_BYTES };
  let lastAt: number | undefined;
  let firstDamage: string | undefined;
  let hasGuessed = false;
  const withUrl = (entry: ImportedExchange): ImportedExchange => {
    const url = guessScrubbedUrl(entry);
    if (!url) return entry;
    const warning = hasGuessed ? {} : { warning: SCRUBBED_URLS };
    hasGuessed = true;
    return { ...entry, request: { ...entry.request, url }, ...warning };
  };
  let number = 0;
  for (const found of entries) {
    if (++number > MAX_ENTRIES) throw new UserError('invalid', 'It has more than the limit of 100,000 entries.');
    const entry = 'damage' in found ? found : entryOrDamage(() => withUrl(withDecodedBodies(found, budget)));
    if (budget.leftBytes < 0) {
      throw new UserError('invalid', `Its bodies expand to more than the limit of ${MAX_FILE_BYTES / 2 ** 20} MB.`);
    }
    let notice: string | undefined;
    if ('damage' in entry) {
      notice = `Entry ${number} was skipped. ${entry.damage}`;
      firstDamage ??= `Entry ${number}: ${entry.damage}`;
    } else {
      const timedAt = entry.timing && entry.startedAt;
      const startedAt = timedAt ?? Math.max(entry.startedAt ?? lastAt ?? today, (lastAt ?? 0) + 1);
      // The session, and notices of damage so far, date from the first exchange.
      if (lastAt === undefined) for (const event of log.events) event.at = startedAt;
      lastAt = startedAt;
      writeExchange(log, `x${number}`, entry, startedAt);
      notice = entry.warning && `Entry ${number}: ${entry.warning}`;
    }
    if (notice) log.append({ kind: 'notice', at: lastAt ?? today, level: 'warning', message: notice });
  }
  if (lastAt === undefined && firstDamage) throw new UserError('invalid', `No entry could be read. ${firstDamage}`);
  return log;
}

function withDecodedBodies(entry: ImportedExchange, budget: { leftBytes: number }): ImportedExchange {
  for (const message of [entry.request, entry.response]) {
    if (!message?.body) continue;
    const sent = message.body;
    // Charged first, so that a file of many bombs stops after a few.
    budget.leftBytes -= MAX_FILE_BYTES / 2;
    message.body = decodeBody(sent, headerValue(message.headers, 'content-encoding'));
    budget.leftBytes += MAX_FILE_BYTES / 2 - message.body.length;
  }
  return entry;
}

function writeExchange(log: TitledLog, exchange: string, entry: ImportedExchange, startedAt: number): void {
  const { request, response, timing } = entry;
  let elapsedMs = 0;
  const labels = { exchange, ...entry.labels, ...(timing ? {} : { untimed: true }) };
  const observer = recordExchange(log, labels, () => startedAt + Math.round(elapsedMs))(request);
  if (response) {
    elapsedMs = timing?.responseMs ?? 0;
    observer.response(response.status, response.headers);
    let offset = 0;
    for (const [afterMs, sizeBytes] of timing?.chunks ?? []) {
      elapsedMs = afterMs;
      observer.chunk(response.body.subarray(offset, offset + sizeBytes));
      offset += sizeBytes;
    }
    // HAR times the first byte and the last, and nothing in between.
    observer.chunk(response.body.subarray(offset));
  }
  elapsedMs = timing?.endMs ?? 0;
  observer.end(entry.outcome ?? 'complete', entry.error);
}
