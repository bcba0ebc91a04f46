/** A request and its rows as text for a person to read. */
import { toText } from '#bytes';
import { parseBody } from '../../calls/define-api.ts';
import { asObject, asText, parseJson } from '../../calls/json.ts';
import { decodeBody } from '../../log/compression.ts';
import { headerValue } from '../../log/exchange.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { oneLine } from '../../text/format.ts';
import { sentRows } from './compare.ts';
import { layoutOf } from './layouts.ts';
import { type Row, rowsOf } from './rows.ts';
import type { TextPage } from './views.ts';

const PREVIEW_CHARS = 120;

export function previewOf({ kind, text }: Row): string {
  const schema = kind === 'tool' ? asObject(parseJson(text)) : {};
  const shown = asText(asObject(schema.function ?? schema).description) || text;
  return oneLine(shown, 4 * PREVIEW_CHARS)
    .slice(0, PREVIEW_CHARS)
    .toWellFormed();
}

/** Schemas and arguments are indented; all else is as it was sent. */
export function rowText({ kind, band, toolName, text }: Row): string {
  const json = kind === 'tool' || (band === 'assistant' && toolName) ? parseJson(text) : undefined;
  return json === undefined ? text : JSON.stringify(json, null, 2);
}

/** The body as it was sent, but for its compression; or indented, where `pretty` and it is JSON. */
export function rawRequest(index: SessionIndex, call: CallRecord, pretty: boolean, body = call.exchange.body): string {
  const { http } = call.exchange;
  if (!body) return '';
  if (call.reader.isAgentLog) {
    const { model, system, messages } = index.requestOf(call);
    return JSON.stringify({ model, system, messages }, null, pretty ? 2 : undefined);
  }
  const bytes = decodeBody(index.readBlob(body.hash), headerValue(http?.headers ?? [], 'content-encoding'));
  const json = pretty ? parseBody(bytes) : undefined;
  return json === undefined ? toText(bytes) : JSON.stringify(json, null, 2);
}

/** Row by row with real line breaks, since in JSON a whole prompt is one line and a diff of it shows nothing. */
export function requestForDiff(index: SessionIndex, call: CallRecord): string {
  const { model, held, settings } = layoutOf(index, call);
  const sections = sentRows(rowsOf(index, call)).map((row) => {
    const heading = [row.kind, row.label, row.toolCallId, row.marked && 'cache breakpoint'].filter(Boolean).join(' · ');
    return `── ${heading} ──\n${rowText(row)}\n`;
  });
  return [`── settings ──\n${JSON.stringify({ model, held, ...settings }, null, 2)}\n`, ...sections].join('\n');
}

/** A page never ends inside a surrogate pair, which JSON-RPC's UTF-8 could not carry. */
export function pageOf(text: string, offset: number, limit: number): TextPage {
  const end = offset + limit;
  const splitsPair = (text.codePointAt(end - 1) ?? 0) > 0xffff;
  return { text: text.slice(offset, splitsPair ? end + 1 : end), offset, totalChars: text.length };
}
