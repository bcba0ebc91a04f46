/**
 * Finds the recorded exchange that answers a request. Method, path, query and body must agree; headers, credentials and
 * the layout of JSON need not. Requests may come in any order.
 */
import { isUtf8 } from 'node:buffer';
import { hashOf } from '#bytes';
import { decodeBody } from '../../core/log/compression.ts';
import type { BlobReader, LogEvent } from '../../core/log/events.ts';
import { headerValue, isLoopback, type WireRequest } from '../../core/log/exchange.ts';
import { isRecord, parseJsonBytes } from '../../core/log/json-scan.ts';
import { gatherExchanges, type RecordedExchange } from '../../core/log/recorded.ts';
import { isCredentialName, Redactor } from '../http/redaction.ts';
import { firstDifference, likenessTo, unifiedDiff } from './replay-diff.ts';

const DUE_COMPARED = 8;
const COMPARED_BYTES = 32 << 20;

/** A request that the recording does not hold. The message is one line; `detail` is a diff, or empty. */
export class ReplayMiss extends Error {
  readonly detail: string;

  constructor(message: string, detail = '') {
    super(message);
    this.name = 'ReplayMiss';
    this.detail = detail;
  }
}

/** A target with no `host` matches any recorded URL whose path ends with its own. */
interface Target {
  host?: string;
  path: string;
  query: string;
}

interface Candidate {
  /** From 1, in the recording. */
  number: number;
  exchange: RecordedExchange;
  target: Target;
  isUsed: boolean;
}

export class ReplayMatcher {
  readonly #readBlob: BlobReader;
  readonly #candidates: Candidate[];
  readonly #byBytes: Map<string, Candidate[]>;
  /** Parsing every body of a long recording is slow, so it waits for a request whose bytes were not recorded. */
  #byContent: Map<string, Candidate[]> | undefined;
  readonly #keepsAborted: boolean;

  /**
   * An answer that its caller walked away from may be incomplete, so it serves only where there is no other.
   * `keepsAborted` gives it its turn, for a program that will walk away again, as many do after the last frame.
   */
  constructor(log: { events: Iterable<LogEvent>; readBlob: BlobReader }, { keepsAborted = false } = {}) {
    this.#keepsAborted = keepsAborted;
    this.#readBlob = log.readBlob;
    this.#candidates = gatherExchanges(log.events).map((exchange, index) => ({
      number: index + 1,
      exchange,
      target: targetOf(exchange.request.url),
      isUsed: false,
    }));
    this.#byBytes = Map.groupBy(
      this.#candidates,
      ({ exchange: { request } }) => `${request.method} ${request.body?.hash}`,
    );
  }

  /**
   * Identical requests get their answers in recorded order, and the last one again after that. `request.url` may be
   * only a path, where the base URL that was recorded is not known. Throws a `ReplayMiss`.
   */
  take(request: WireRequest): RecordedExchange {
    const redactor = new Redactor();
    redactor.learn(request.headers, request.url);
    const bytes = decodeBody(request.body ?? new Uint8Array(), headerValue(request.headers, 'content-encoding'));
    const sent = redactor.wholeBody(bytes, request.headers);
    const target = targetOf(redactor.text(request.url));
    const isAtTarget = (candidate: Candidate) => sameTarget(candidate.target, target);

    const sameBytes = this.#byBytes.get(`${request.method} ${hashOf(sent)}`) ?? [];
    let match = sameBytes.find((candidate) => isAtTarget(candidate) && !candidate.isUsed && this.#hasTurn(candidate));
    if (!match) {
      const body = comparable(sent);
      const matches = this.#withContent(request.method, body).filter(isAtTarget);
      const preferred = matches.filter((candidate) => this.#hasTurn(candidate));
      const answers = preferred.length > 0 ? preferred : matches;
      match = answers.find((candidate) => !candidate.isUsed) ?? answers.at(-1);
      if (!match) throw this.#explainMiss(request.method, target, body, sent.length);
    }
    match.isUsed = true;
    return match.exchange;
  }

  #hasTurn({ exchange: { end } }: Candidate): boolean {
    return this.#keepsAborted || (end !== undefined && end.outcome !== 'aborted');
  }

  #withContent(method: string, body: unknown): Candidate[] {
    this.#byContent ??= Map.groupBy(this.#candidates, (candidate) =>
      contentKey(candidate.exchange.request.method, this.#bodyOf(candidate)),
    );
    return this.#byContent.get(contentKey(method, body)) ?? [];
  }

  /** Those whose words are worth comparing: the first that are still unused, then the nearest in size, up to a limit. */
  #shortlist(sizeBytes: number): Candidate[] {
    const sizeOf = ({ exchange }: Candidate) => exchange.request.body?.sizeBytes ?? 0;
    const distance = (candidate: Candidate) => Math.abs(sizeOf(candidate) - sizeBytes);
    const due = this.#candidates.filter(({ isUsed }) => !isUsed).slice(0, DUE_COMPARED);
    const listed = new Set(due);
    let leftBytes = COMPARED_BYTES;
    for (const candidate of this.#candidates.toSorted((a, b) => distance(a) - distance(b))) {
      listed.add(candidate);
      if ((leftBytes -= sizeOf(candidate)) < 0) break;
    }
    return this.#candidates.filter((candidate) => listed.has(candidate));
  }

  #bodyOf({ exchange }: Candidate): unknown {
    const { body } = exchange.request;
    return comparable(body ? this.#readBlob(body.hash) : new Uint8Array());
  }

  #explainMiss(method: string, target: Target, body: unknown, sizeBytes: number): ReplayMiss {
    const missed = `The recording has no answer for this ${method} ${target.path}.`;
    const likeness = likenessTo(`${target.path.replaceAll('/', ' ')} ${JSON.stringify(body)}`);
    const score = (candidate: Candidate) =>
      (samePath(candidate.target, target) ? 4 : 0) +
      (candidate.exchange.request.method === method ? 2 : 0) +
      (candidate.isUsed ? 0 : 0.01) +
      likeness(`${candidate.target.path.replaceAll('/', ' ')} ${JSON.stringify(this.#bodyOf(candidate))}`);
    const [best] = this.#shortlist(sizeBytes)
      .map((candidate) => ({ candidate, score: score(candidate) }))
      .sort((a, b) => b.score - a.score);
    if (!best) return new ReplayMiss(`${missed} It holds no requests.`);

    const { number, exchange, target: recordedTarget } = best.candidate;
    const recordedUrl = formatTarget(recordedTarget);
    const recorded = { method: exchange.request.method, url: recordedUrl, body: this.#bodyOf(best.candidate) };
    const sent = { method, url: sameTarget(recordedTarget, target) ? recordedUrl : formatTarget(target), body };
    const difference = (['method', 'url', 'body'] as const)
      .map((field) => firstDifference(recorded[field], sent[field], field))
      .find((found) => found !== undefined);
    const nearest = `The nearest is request ${number} (${recorded.method} ${recordedTarget.path})`;
    return new ReplayMiss(`${missed} ${nearest}, which first differs at ${difference}`, unifiedDiff(recorded, sent));
  }
}

function targetOf(url: string): Target {
  const [, authority, path = '', search] = /^(?:\w+:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?/.exec(url) ?? [];
  const query = new URLSearchParams([...new URLSearchParams(search)].filter(([name]) => !isCredentialName(name)));
  query.sort();
  // A local server gets a new port each time.
  const host = authority !== undefined && isLoopback(authority) ? 'localhost' : authority?.toLowerCase();
  return { host, path: path.replace(/%3A/gi, ':') || '/', query: query.toString() };
}

function formatTarget({ host = '', path, query }: Target): string {
  return `${host}${path}${query && `?${query}`}`;
}

function samePath(recorded: Target, sent: Target): boolean {
  if (sent.host === undefined) return recorded.path.endsWith(sent.path);
  return recorded.host === sent.host && recorded.path === sent.path;
}

function sameTarget(recorded: Target, sent: Target): boolean {
  return samePath(recorded, sent) && recorded.query === sent.query;
}

function contentKey(method: string, body: unknown): string {
  return `${method} ${hashOf(JSON.stringify(body))}`;
}

/** JSON with its keys in order, or else the text, without the random boundary that a multipart body has. */
function comparable(bytes: Uint8Array): unknown {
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
