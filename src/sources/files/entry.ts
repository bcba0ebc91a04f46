/** What the readers of HTTP traffic have in common: one entry, in no format's words. */
import { hexToBytes } from '@noble/hashes/utils.js';
import { toText } from '#bytes';
import type { HeaderList } from '../../core/log/events.ts';
import type { Outcome, WireRequest } from '../../core/log/exchange.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { ExchangeLabels } from '../http/exchange-recorder.ts';

export interface ImportedExchange {
  request: WireRequest;
  response?: { status: number; headers: HeaderList; body: Uint8Array };
  startedAt?: number | undefined;
  /** From the start. `chunks` cuts the decoded body as it arrived. */
  timing?: { responseMs: number; endMs: number; chunks?: [afterMs: number, sizeBytes: number][] | undefined };
  outcome?: Outcome | undefined;
  error?: string | undefined;
  labels?: Pick<ExchangeLabels, 'purpose' | 'replayed'>;
  /** Something that the user should know about an entry that did load. */
  warning?: string;
}

export type ImportedEntry = ImportedExchange | { damage: string };

export function entryOrDamage(read: () => ImportedExchange): ImportedEntry {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { damage: messageOf(error) };
  }
}

export function requireRecord(value: unknown, name: string): Record<string, unknown> {
  if (!isRecord(value)) throw new UserError('invalid', `It has no ${name}.`);
  return value;
}

export function readRequestLine(method: unknown, url: unknown): { method: string; url: string } {
  if (typeof method !== 'string' || !/^[a-z-]+$/i.test(method)) {
    throw new UserError('invalid', 'Its request has no valid method.');
  }
  if (typeof url !== 'string' || url === '') throw new UserError('invalid', 'Its request has no URL.');
  return { method: method.toUpperCase(), url };
}

/** Takes 200, "200" or "200 OK". */
export function readStatus(value: unknown): number {
  const status = typeof value === 'string' ? Number.parseInt(value, 10) : value;
  if (typeof status === 'number' && Number.isInteger(status) && status >= 100 && status <= 999) return status;
  throw new UserError('invalid', 'Its response has no status.');
}

/** Takes a list of `{name, value}` or of pairs, or a mapping; each value may be a list. */
export function readHeaders(source: unknown): HeaderList {
  const pairs: unknown[] = Array.isArray(source) ? source : Object.entries(isRecord(source) ? source : {});
  return pairs.flatMap((pair) => {
    const [name, values] = isRecord(pair) ? [pair.name, pair.value] : [pair].flat();
    if (typeof name !== 'string') return [];
    return [values].flat().flatMap((value): HeaderList => {
      const isText = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean';
      if (value instanceof Uint8Array) return [[name.toLowerCase(), toText(value)]];
      return isText ? [[name.toLowerCase(), String(value)]] : [];
    });
  });
}

export function readHex(text: string): Uint8Array {
  if (text.length % 2 || /[^\da-f]/i.test(text)) throw new UserError('invalid', 'Its binary body is not valid hex.');
  return hexToBytes(text);
}

export function readDate(value: unknown): number | undefined {
  const time = typeof value === 'string' ? Date.parse(value) : Number.NaN;
  return time > 0 && time < Date.UTC(9999) ? time : undefined;
}
