/** Turns the spans that arrive into calls in sessions, one session for each program that sends them. */
import { LRUCache } from 'lru-cache';
import manifest from '../../../package.json' with { type: 'json' };
import { asText } from '../../core/calls/json.ts';
import { writeCall } from '../../core/calls/neutral.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { clip } from '../../core/text/format.ts';
import { isGenAi, readCall, roleOf } from '../../sources/otlp/genai.ts';
import { InnermostSpans } from '../../sources/otlp/innermost.ts';
import type { Receiver } from '../../sources/otlp/receiver.ts';
import type { Sightings } from '../../sources/otlp/sightings.ts';
import { readLogEvents, readSpans, type Span, type SpanEvent } from '../../sources/otlp/spans.ts';
import { KeptMarks } from './kept-marks.ts';
import type { Runs } from './runs.ts';

/** A model span waits this long for a span inside it, and for the log records that may hold its text. */
const HOLD_MS = 2000;
const EVENT_CHARS_KEPT = 32 * 2 ** 20;
const MAX_NAME_CHARS = 80;
/** Where an SDK gives none of these but the name, only a pause tells one run from the next. */
const IDENTITY = [
  'service.namespace',
  'service.name',
  'service.instance.id',
  'host.name',
  'container.id',
  'process.pid',
];

export interface IntakeOptions {
  home: string;
  runs: Runs;
  sightings: Sightings;
  /** In place of each program's own. */
  name?: string;
  tell: (message: string) => void;
  warn: (message: string) => void;
}

export class SpanIntake implements Receiver {
  readonly #options: IntakeOptions;
  readonly #marks: KeptMarks;
  readonly #innermost: InnermostSpans;
  readonly #held = new Map<NodeJS.Timeout, Span[]>();
  /** By their span's key. */
  readonly #events = new LRUCache<string, SpanEvent[]>({
    maxSize: EVENT_CHARS_KEPT,
    sizeCalculation: (events) => JSON.stringify(events).length,
  });
  readonly #programsWithCalls = new LRUCache<string, true>({ max: 1000 });

  constructor(options: IntakeOptions) {
    this.#options = options;
    this.#marks = new KeptMarks(options.home, options.warn);
    this.#innermost = new InnermostSpans(this.#marks);
  }

  isBusy(): boolean {
    return this.#options.runs.isBehind;
  }

  traces(request: JsonObject): void {
    const all = readSpans(request);
    if (all.length === 0 && Object.keys(request).length > 0) {
      this.#options.tell('A batch arrived that has no span under resourceSpans and scopeSpans.');
    }
    const spans = all.filter(({ scope }) => scope !== manifest.name);
    if (spans.length < all.length) {
      this.#options.warn("Agent X-ray's own spans arrived and were left out, as their calls are stored already.");
    }
    const models = spans.filter((span) => this.#innermost.add(span));
    for (const { resource } of models) this.#programsWithCalls.set(nameOf(resource), true);
    for (const name of new Set(spans.map(({ resource }) => nameOf(resource)))) {
      if (this.#programsWithCalls.has(name)) continue;
      this.#options.tell(`Spans arrive from ${name}, but so far none is a model call in the GenAI conventions.`);
    }
    if (models.length === 0) return;
    const timer = setTimeout(() => this.#release(timer), HOLD_MS);
    this.#held.set(timer, models);
  }

  logs(request: JsonObject): void {
    const events = readLogEvents(request).filter(({ name }) => name.startsWith('gen_ai.'));
    for (const [key, added] of Map.groupBy(events, (event) => event.key)) {
      const earlier = this.#events.get(key) ?? [];
      const isRepeat = JSON.stringify(earlier).includes(JSON.stringify(added).slice(1, -1));
      if (!isRepeat) this.#events.set(key, [...earlier, ...added]);
    }
  }

  refused(message: string): void {
    this.#options.warn(`A batch of telemetry was refused. ${message}`);
  }

  /** Writes what is still held. */
  dispose(): void {
    for (const timer of this.#held.keys()) this.#release(timer);
  }

  #release(timer: NodeJS.Timeout): void {
    const spans = this.#held.get(timer) ?? [];
    this.#held.delete(timer);
    clearTimeout(timer);
    for (const span of spans.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0))) {
      if (this.#innermost.claim(span)) this.#write(span);
      this.#events.delete(span.key);
    }
    // Marks on disk for calls that were never stored would make us drop those calls when they are sent again.
    this.#options.runs.whenStored(this.#marks.takeUnsaved());
  }

  #write(span: Span): void {
    const { runs, sightings, name, warn } = this.#options;
    const call = readCall({ ...span, events: [...span.events, ...(this.#events.get(span.key) ?? [])] }, Date.now());
    const isTotals = roleOf(span) === 'step';
    if (isTotals ? sightings.isWireDuring(call) : !sightings.add(call, span.scope)) return;
    const program = nameOf(span.resource);
    const identity = JSON.stringify(IDENTITY.map((key) => span.resource[key]));
    const { log, end } = runs.beginCall(identity, name ?? program, call.at);
    if (isGenAi(span) && !isTotals) {
      writeCall(log, call);
    } else {
      const message = isTotals
        ? `An agent in ${program} spent tokens that were not counted, as no span of its model calls arrived.`
        : `A model call from ${program} was not counted, as its span is not in the GenAI conventions.`;
      log.append({ kind: 'notice', at: call.at, level: 'warning', skipped: true, message });
      warn(`${message} Give that program the base URLs too, and its calls are read from the wire.`);
    }
    end();
  }
}

/** An SDK calls a program that has no name `unknown_service`, with its executable after a colon. */
function nameOf(resource: JsonObject): string {
  const service = asText(resource['service.name']);
  if (service !== '' && !service.startsWith('unknown_service')) return clip(service, MAX_NAME_CHARS);
  const files = [service.slice('unknown_service:'.length), asText(resource['process.command'])];
  const words = new Set(files.map((path) => path.split(/[/\\]/).at(-1)));
  return clip([...words].join(' '), MAX_NAME_CHARS) || 'an unnamed program';
}
