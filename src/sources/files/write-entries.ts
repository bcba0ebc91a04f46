import { decodeBody } from '../../core/log/compression.ts';
import { headerValue } from '../../core/log/exchange.ts';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { MAX_FILE_BYTES } from '../../core/log/recording-format.ts';
import { UserError } from '../../core/log/user-error.ts';
import { recordExchange } from '../http/exchange-recorder.ts';
import { entryOrDamage, type ImportedEntry, type ImportedExchange } from './entry.ts';
import { guessScrubbedUrl } from './scrubbed-url.ts';

const MAX_ENTRIES = 100_000;
const SCRUBBED_URLS = 'Its URL was scrubbed, so the API of such calls is taken from their answers.';

/** For the formats that hold HTTP: writes each entry to a log that has just been started, or a notice of its damage. */
export function writeEntries(log: MemoryLog, entries: Iterable<ImportedEntry>): MemoryLog {
  const today = log.events[0]?.at ?? 0;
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
    const mark = 'damage' in entry && { skipped: true };
    if (notice) log.append({ kind: 'notice', at: lastAt ?? today, level: 'warning', message: notice, ...mark });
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

function writeExchange(log: MemoryLog, exchange: string, entry: ImportedExchange, startedAt: number): void {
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
