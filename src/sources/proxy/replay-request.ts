/** A request as a replay compares it: without its headers, its credentials and the layout of its JSON. */
import { isUtf8 } from 'node:buffer';
import { decodeBody } from '../../core/log/compression.ts';
import { headerValue, isLoopback, type WireRequest } from '../../core/log/exchange.ts';
import { isRecord, parseJsonBytes } from '../../core/log/json-scan.ts';
import { isCredentialName, Redactor } from '../http/redaction.ts';

/** A target with no `host` matches any recorded URL whose path ends with its own. */
export interface Target {
  host?: string;
  path: string;
  query: string;
}

export interface Compared {
  method: string;
  target: Target;
  body: unknown;
}

/** The target and the bytes that a recording of this request would hold. */
export function asRecorded(request: WireRequest): { target: Target; bytes: Uint8Array } {
  const redactor = new Redactor();
  redactor.learn(request.headers, request.url);
  const decoded = decodeBody(request.body ?? new Uint8Array(), headerValue(request.headers, 'content-encoding'));
  const bytes = redactor.wholeBody(decoded, request.headers);
  return { target: targetOf(redactor.text(request.url)), bytes };
}

export function targetOf(url: string): Target {
  const [, authority, path = '', search] = /^(?:\w+:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  const query = new URLSearchParams([...new URLSearchParams(search)].filter(([name]) => !isCredentialName(name)));
  query.sort();
  // A local server gets a new port each time.
  const host = authority !== undefined && isLoopback(authority) ? 'localhost' : authority?.toLowerCase();
  return { host, path: path.replace(/%3A/gi, ':') || '/', query: query.toString() };
}

export function formatTarget({ host = '', path, query }: Target): string {
  return `${host}${path}${query && `?${query}`}`;
}

export function samePath(recorded: Target, sent: Target): boolean {
  if (sent.host === undefined) return recorded.path.endsWith(sent.path);
  return recorded.host === sent.host && recorded.path === sent.path;
}

export function sameTarget(recorded: Target, sent: Target): boolean {
  return samePath(recorded, sent) && recorded.query === sent.query;
}

/** JSON with its keys in order, or else the text, without the random boundary that a multipart body has. */
export function comparable(bytes: Uint8Array): unknown {
  try {
    return withSortedKeys(parseJsonBytes(bytes));
  } catch {
    const text = Buffer.from(bytes).toString(isUtf8(bytes) ? 'utf8' : 'latin1');
    const boundary = /^--[^\r\n]{1,70}(?=\r\n)/.exec(text)?.[0];
    return boundary ? text.replaceAll(boundary, '--boundary') : text;
  }
}

function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isRecord(value)) return value;
  const keys = Object.keys(value).sort();
  return Object.fromEntries(keys.map((key) => [key, withSortedKeys(value[key])]));
}
