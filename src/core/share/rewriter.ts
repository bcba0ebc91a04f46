/**
 * Rewrites one value with a pen, by what the value is for. A text that is JSON stays JSON, a file in base64 stays
 * base64, and a name stays a name. The same value always gives the same result, which is what keeps ids paired.
 */
import { LRUCache } from 'lru-cache';
import { fromBase64, toBase64, toBytes, toText } from '#bytes';
import { isSummary, type Section, splitByContributor, struckTag } from '../accounting/rows/contributors.ts';
import { parseJson } from '../calls/json.ts';
import { inlineMedia } from '../calls/media.ts';
import { decodeBody } from '../log/compression.ts';
import type { Json, UnsearchableKind } from '../log/events.ts';
import { rewriteJsonText } from './json-text.ts';
import { BASE64_RUN, isText, joinSpans, readableIn, type Span, subtractSpans } from './matches.ts';
import type { Pen } from './pen.ts';
import { standInFor } from './stand-ins.ts';
import type { Need, Tally } from './tally.ts';

const CACHED_CHARS = 16 << 20;
const ENTRY_CHARS = 64;
const DATA_URL = /^data:[\w.+/-]{0,100}(?:;charset=[\w-]{1,20})?;base64,/;
const BASE64 = /^[\w+/\r\n-]+={0,2}\s?$/;
/** Shorter base64 is more likely a key or an id than a file. */
const FILE_CHARS = 256;
/** From here on it may be a small archive, if it can be nothing but base64. */
const SMALL_FILE_CHARS = 64;
/** A shorter match in ciphertext or a picture's base64 is chance. */
const SURE_CHARS = 8;

export interface RewriterOptions {
  pen: Pen;
  /** Where `pen` blanks, this one has the user's patterns, for the names that stay. */
  striker?: Pen;
  /** Gives the name under which a model is shared. */
  modelName?: (model: string) => string;
  tally: Tally;
  leavesOut?: boolean;
  /** How the agent said that its prompts open. */
  sections?: Section[];
}

export class Rewriter {
  readonly pen: Pen;
  readonly striker: Pen;
  readonly modelName: (model: string) => string;
  readonly tally: Tally;
  private readonly leavesOut: boolean;
  private readonly sections: Section[] | undefined;
  private readonly checked = new Set<string>();
  private readonly texts = new LRUCache<string, string>({
    maxSize: CACHED_CHARS,
    sizeCalculation: (result, text) => ENTRY_CHARS + text.length + (result === text ? 0 : result.length),
  });

  constructor({ pen, striker = pen, modelName = (model) => model, tally, leavesOut, sections }: RewriterOptions) {
    this.pen = pen;
    this.striker = striker;
    this.modelName = modelName;
    this.tally = tally;
    this.leavesOut = pen.blanks || leavesOut === true;
    this.sections = sections;
  }

  /** What a person, a model or a tool wrote. */
  text(text: string): string {
    const result = this.texts.get(text) ?? this.rewrite(text);
    this.texts.set(text, result);
    return result;
  }

  /** JSON of which we know nothing, so that its keys and numbers are content too. */
  data(value: Json): Json {
    if (typeof value === 'string') return this.text(value);
    if (value === null) return value;
    const compact = JSON.parse(this.json(JSON.stringify(value))) as Json;
    // A pattern for a key with its value may have been written from either form.
    if (this.pen.blanks || typeof compact !== 'object') return compact;
    return JSON.parse(this.json(JSON.stringify(compact, null, 1))) as Json;
  }

  id(id: string): string {
    if (!this.pen.blanks || id === '') return this.label(id);
    // The harness numbers an id that a server has used twice.
    const suffix = /(?<=.)_\d{1,2}$/.exec(id)?.[0] ?? '';
    return this.pen.name(id.slice(0, id.length - suffix.length)) + suffix;
  }

  /** The name of a tool or a node: it is no content, but it can be struck. */
  label(name: string): string {
    const label = this.replace(name, this.striker.spans(name), (part) => this.striker.mark(part));
    if (this.pen.blanks) this.tally.names.labels.add(label);
    return label;
  }

  path(path: string): string {
    if (this.pen.blanks)
      return path.replace(/(?!^\/memories\/)(\/|^)([^/]+)/g, (_, slash: string, name: string) => slash + this.id(name));
    const struck = this.label(path);
    return path.startsWith('/') && !struck.startsWith('/') ? `/${struck}` : struck;
  }

  /** What a call could not be read or priced without. A match in it is reported. */
  keep(given: string, need: Need = 'structure'): string {
    const text = need === 'model' ? this.modelName(given) : given;
    if (need === 'model') this.tally.names.models.add(text);
    if (this.checked.size === this.checked.add(text).size) return text;
    if (this.striker.spans(text).length > 0) this.tally.addKept(need, text);
    return text;
  }

  /** A signature, or what only the provider can decrypt. */
  sealed(text: string): string {
    if (text === '') return text;
    return this.isLeftOut('sealed', text, this.sureSpans(text)) ? this.pen.name(text) : text;
  }

  /** Token ids spell their text, and a vector says much of it. */
  numbers(list: Json[]): Json[] {
    const content = JSON.stringify(list);
    if (!this.isLeftOut('numbers', content, [])) return list;
    const label = toBytes(this.pen.name(content)).reduce((sum, byte) => (sum * 31 + byte) % 2 ** 31, 0);
    return list.map((_, at) => (at === 0 ? label : 0));
  }

  /** A field that an API keeps for a file in base64. */
  file(text: string): string {
    if (!BASE64.test(text)) return this.text(text);
    const bytes = fromBase64(text);
    if (text.length < FILE_CHARS && !isText(bytes) && !inlineMedia(text, '').width) return this.text(text);
    return this.base64(text, bytes);
  }

  /** Gives the same object where nothing changes. `spans` are matches that were found in its base64. */
  bytes(sent: Uint8Array, spans: Span[] = []): Uint8Array {
    const bytes = decodeBody(sent);
    const text = toText(bytes);
    if (isMostlyText(text)) {
      const result = this.text(text);
      if (result !== text) return toBytes(result);
      if (spans.length === 0) return sent;
    }
    const base64 = toBase64(bytes);
    const media = inlineMedia(base64, '');
    const inside = this.leavesOut ? [] : this.pen.spans(readableIn(bytes));
    const isLeftOut = this.isLeftOut(media.width ? 'picture' : 'file', base64, [...spans, ...inside]);
    return isLeftOut ? standInFor(media, this.pen.name(base64)) : sent;
  }

  replace(text: string, spans: Span[], stand = (part: string) => this.pen.mark(part)): string {
    this.tally.addSpans(text, spans);
    let [result, from] = ['', 0];
    for (const { start, end } of spans) {
      result += text.slice(from, start) + stand(text.slice(start, end));
      from = end;
    }
    return result + text.slice(from);
  }

  private rewrite(text: string): string {
    const head = DATA_URL.exec(text)?.[0];
    if (head && BASE64.test(text.slice(head.length))) return this.keep(head) + this.file(text.slice(head.length));
    if (text.length >= FILE_CHARS && isMedia(text)) return this.file(text);
    if (/^\s*[{[]/.test(text) && parseJson(text) !== undefined) return this.json(text);

    const result = this.prose(text);
    if (result === text) return text;
    // Rows are told apart by the words that they open with, so where those have gone a tag says what they said.
    if (isSummary(text) && !isSummary(result)) return `${struckTag('summary')}\n${result}`;
    const stretches = splitByContributor(text, this.sections);
    const owners = (all: typeof stretches) => all.map(({ contributor }) => contributor).join();
    if (owners(stretches) === owners(splitByContributor(result, this.sections))) return result;
    return stretches.map((stretch) => `${struckTag(stretch.contributor)}\n${this.prose(stretch.text)}`).join('');
  }

  private json(text: string): string {
    return rewriteJsonText(text, this.pen.blanks ? [] : this.pen.spans(text), (value, spans) => {
      const own = spans.length > 0 && !/^\s*[{[]|^data:/.test(value) ? this.pen.spans(value) : [];
      const isPlain = subtractSpans(spans, own).length === 0;
      if (isPlain || own.length === 0) {
        const result = this.text(value);
        if (isPlain || result !== value) return result;
      }
      // Only with its key does it match, as a password does.
      return this.replace(value, joinSpans([...own, ...spans]));
    });
  }

  private prose(text: string): string {
    const result = this.replace(text, this.pen.spans(text));
    if (this.pen.blanks || result.length < SMALL_FILE_CHARS) return result;
    return result.replace(BASE64_RUN, (run) => (isBinary(run) ? this.base64(run, fromBase64(run)) : run));
  }

  private base64(text: string, bytes: Uint8Array): string {
    const result = this.bytes(bytes, this.sureSpans(text));
    return result === bytes ? text : toBase64(result);
  }

  private sureSpans(text: string): Span[] {
    if (this.pen.blanks) return [];
    return this.pen.spans(text).filter(({ match }) => match?.source === text && match.end - match.start >= SURE_CHARS);
  }

  /** What has a match in it cannot be struck in part, so it goes whole. */
  private isLeftOut(kind: UnsearchableKind, content: string, spans: Span[]): boolean {
    const isLeftOut = this.leavesOut || spans.length > 0;
    this.tally.addSpans(content, spans);
    this.tally.addUnsearchable(kind, content, isLeftOut);
    return isLeftOut;
  }
}

/** A text in another encoding, or one that was cut within a character, has a few odd bytes. */
export function isMostlyText(text: string): boolean {
  // A regular expression can run out of stack on megabytes of them.
  let odd = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code > 0xfffc || (code < 32 && code !== 9 && code !== 10 && code !== 13)) odd += 1;
  }
  return !text.startsWith('%PDF-') && odd <= 1 + text.length / 5;
}

function isBinary(run: string): boolean {
  if (run.length < SMALL_FILE_CHARS || !/\d/.test(run) || !/[A-Z]/.test(run)) return false;
  if (run.length < FILE_CHARS) {
    const bare = run.replace(/\s/g, '');
    // A path has few capitals, and a hash in hexadecimal none beyond F.
    const hasCapitals = bare.replace(/[^A-Z]/g, '').length > bare.length / 4 && /[G-Z]/.test(bare);
    if (bare.length % 4 > 0 || /[_-]/.test(bare) || !hasCapitals) return false;
  }
  return !isText(fromBase64(run));
}

function isMedia(text: string): boolean {
  return /^(?:iVBOR|\/9j\/|R0lGO|UklGR|JVBER)/.test(text) && BASE64.test(text);
}
