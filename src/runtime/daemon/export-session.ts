/** A session as a file. A recording and a HAR file are made straight from the log, a little at a time. */
import type { JsonObject, LogEvent } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { ActionParams } from '../../core/protocol/actions.ts';
import { harLines } from '../../export/har.ts';
import { RecordingWriter } from '../../export/recording.ts';
import { type Content, replaceFile } from '../replace-file.ts';
import type { FindLog } from './session-logs.ts';

export type ExportRequest = Omit<ActionParams<'session.export'>, 'path'> & { prices: JsonObject };

/** `warn` hears what the file lacks, by the time that its last part has been taken. */
export async function exportContent(
  findLog: FindLog,
  request: ExportRequest,
  warn: (message: string) => void,
): Promise<Content> {
  const { sessionId, format, prices, includeContent = false } = request;
  const log = findLog(sessionId);
  const { title, readBlob } = log;
  if (format === 'har') return harLines({ events: log.read(0), readBlob }, warn);
  const record = (events: LogEvent[]) => {
    const writer = new RecordingWriter(readBlob);
    for (const event of events) writer.add(event);
    return writer.parts(title);
  };
  if (format === 'recording') return record(log.read(0));
  const { IndexCache } = await import('./index-cache.ts');
  const index = new IndexCache(findLog).current(sessionId, prices);
  if (format === 'html') {
    return (await import('../page.ts')).sessionPage(index, title, Buffer.concat(record(index.events)));
  }
  if (format === 'csv') return [(await import('../../export/csv.ts')).exportCsv(index)];
  return [(await import('../../export/otlp/sdk-spans.ts')).encodeOtlp({ index, sessionId, includeContent })];
}

export async function writeExport(path: string, content: Content): Promise<void> {
  try {
    await replaceFile(path, content);
  } catch (error) {
    throw new UserError('invalid', `Cannot write ${path}. ${messageOf(error)}`, { cause: error });
  }
}
