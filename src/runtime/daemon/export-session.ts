/** A session as a file. A recording and a HAR file are made straight from the log, a little at a time. */
import type { JsonObject, LogEvent, Struck } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { ActionParams } from '../../core/protocol/actions.ts';
import type { StrikeOptions } from '../../core/share/options.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { harLines } from '../../export/har.ts';
import { RecordingWriter } from '../../export/recording.ts';
import { type Content, replaceFile } from '../replace-file.ts';
import type { FindLog } from './session-logs.ts';

export type ExportRequest = Omit<ActionParams<'session.export'>, 'path'> & { prices: JsonObject };

interface Exported {
  content: Content;
  /** Absent where nothing was to be struck. */
  struck?: Struck;
  /** What the file was made from, unless that was the log alone. */
  source?: { index: SessionIndex; title: string };
}

type Warn = (message: string) => void;

/** `warn` hears what the file lacks, by the time that its last part has been taken. */
export async function exportContent(findLog: FindLog, request: ExportRequest, warn: Warn): Promise<Exported> {
  const { sessionId, format, prices, includeContent = false } = request;
  const readIndex = async () => new (await import('./index-cache.ts')).IndexCache(findLog).current(sessionId, prices);
  const stored = findLog(sessionId);
  const shared = await struckIfAsked(readIndex, stored.title, request);
  for (const warning of shared?.warnings ?? []) warn(warning);
  const { title, readBlob } = shared?.log ?? stored;
  const struck = shared?.struck;

  const readEvents = () => shared?.log.events ?? stored.read(0);
  const record = (events: LogEvent[]) => {
    const writer = new RecordingWriter(readBlob, shared?.log.blobs);
    for (const event of events) writer.add(event);
    return writer.parts(title);
  };
  if (format === 'har') return { content: harLines({ events: readEvents(), readBlob }, warn), struck };
  if (format === 'recording') return { content: record(readEvents()), struck };

  const index = shared?.index ?? (await readIndex());
  const made = (content: Content) => ({ content, struck, source: { index, title } });
  if (format === 'html') {
    return made(await (await import('../page.ts')).sessionPage(index, title, Buffer.concat(record(index.events))));
  }
  if (format === 'csv') return made([(await import('../../export/csv.ts')).exportCsv(index)]);
  const { encodeOtlp } = await import('../../export/otlp/sdk-spans.ts');
  return made([encodeOtlp({ index, sessionId, includeContent: includeContent && !request.noContent })]);
}

export async function struckIfAsked(readIndex: () => Promise<SessionIndex>, title: string, options: StrikeOptions) {
  const { redact = [], redactTexts = [], redactFound, dropUnsearchable, noContent } = options;
  if (redact.length + redactTexts.length === 0 && !redactFound && !dropUnsearchable && !noContent) return undefined;
  return (await import('../../core/share/strike.ts')).strikeLog(await readIndex(), title, options);
}

export async function writeExport(path: string, content: Content): Promise<void> {
  try {
    await replaceFile(path, content);
  } catch (error) {
    throw new UserError('invalid', `Cannot write ${path}. ${messageOf(error)}`, { cause: error });
  }
}
