/** Rewrites the bodies of requests and answers. They come out uncompressed, and their JSON is written anew. */
import { joinBytes, toBytes, toLatin1, toText } from '#bytes';
import { asText, without } from '../calls/json.ts';
import { createRequestParser } from '../calls/request-parser.ts';
import { chunkBytes, toChunk } from '../log/chunks.ts';
import { decodeBody } from '../log/compression.ts';
import type { Chunk, HeaderList, JsonObject } from '../log/events.ts';
import { headerValue } from '../log/exchange.ts';
import { isRecord } from '../log/json-scan.ts';
import { type Frame, framesOf, quoteLongIntegers } from './frames.ts';
import { dropRepeats, piecesOfStream, rewritePieces } from './pieces.ts';
import type { Rewriter } from './rewriter.ts';
import type { WireRewriter } from './wire.ts';

/** `isApi` is true for a provider's traffic. In any other, no field is known, so all of it is content. */
export interface Message {
  headers: HeaderList;
  isApi: boolean;
}

export class BodyRewriter {
  private readonly rewriter: Rewriter;
  private readonly wire: WireRewriter;
  private readonly parseRequest = createRequestParser();

  constructor(rewriter: Rewriter, wire: WireRewriter) {
    this.rewriter = rewriter;
    this.wire = wire;
  }

  /** `ownFields` rewrites the fields that only its caller knows. */
  request(sent: Uint8Array, { headers, isApi }: Message, ownFields?: (body: JsonObject) => JsonObject): Uint8Array {
    const bytes = decoded(sent, headers);
    if (isApi) {
      const text = toText(bytes);
      const exact = quoteLongIntegers(text);
      const body = this.parseRequest(exact === text ? bytes : toBytes(exact));
      if (isRecord(body)) {
        const own = ownFields?.(body) ?? {};
        return toBytes(JSON.stringify({ ...this.wire.object(without(body, Object.keys(own))), ...own }));
      }
    }
    return this.form(bytes, isApi) ?? this.rewriter.bytes(bytes);
  }

  /** As many chunks at the same times, each with the frames that it completed. */
  answer(chunks: Chunk[], message: Message): Chunk[] {
    const pieces = chunks.map(chunkBytes);
    const sent = joinBytes(pieces);
    const body = decoded(sent, message.headers);
    const dealt = chunks.map((): Uint8Array[] => []);
    let [at, receivedBytes] = [0, pieces[0]?.length ?? 0];
    for (const { end, bytes } of this.parts(body, message.isApi)) {
      const sentEnd = body === sent ? end : sent.length;
      while (receivedBytes < sentEnd && at < pieces.length - 1) receivedBytes += pieces[++at]?.length ?? 0;
      dealt[at]?.push(bytes);
    }
    return chunks.map(({ afterMs }, position) => toChunk(joinBytes(dealt[position] ?? []), afterMs));
  }

  private parts(body: Uint8Array, isApi: boolean): { end: number; bytes: Uint8Array }[] {
    const frames = framesOf(body, this.rewriter, isApi);
    const objects = frames?.flatMap(({ object }) => (object ? [object] : [])) ?? [];
    if (!frames || (!isApi && objects.length === 0)) return [{ end: body.length, bytes: this.rewriter.bytes(body) }];
    const rewrite = isApi ? this.forApi(objects) : this.forOthers(objects);
    return frames.map((frame) => ({
      end: frame.end,
      bytes: frame.write(frame.object ? rewrite(frame, frame.object) : {}),
    }));
  }

  private forApi(objects: JsonObject[]) {
    dropRepeats(objects);
    if (objects.length > 1) this.wire.settle(piecesOfStream(objects));
    return (_: Frame, object: JsonObject) => this.wire.object(object);
  }

  private forOthers(objects: JsonObject[]) {
    const { rewriter } = this;
    const groups = objects.length > 1 && !rewriter.pen.blanks ? piecesOfStream(objects) : [];
    for (const [{ holder, key }, text] of rewritePieces(groups, rewriter)) holder[key] = text;
    return ({ isPlain }: Frame, object: JsonObject) =>
      isPlain ? { text: rewriter.text(asText(object.text)) } : (rewriter.data(object) as JsonObject);
  }

  /** A multipart form has text beside its files, and an image's edit names its model in one. */
  private form(bytes: Uint8Array, isApi: boolean): Uint8Array | undefined {
    const boundary = /^--[ -~]{1,70}(?=\r\n)/.exec(toLatin1(bytes.subarray(0, 80)))?.[0];
    if (!boundary) return undefined;
    const { rewriter } = this;
    const renamed = rewriter.pen.blanks ? '--boundary' : `--${rewriter.label(boundary.slice(2))}`;
    let end = 0;
    const parts = toLatin1(bytes)
      .split(boundary)
      .flatMap((part, at) => {
        const start = end + (at > 0 ? boundary.length : 0);
        end = start + part.length;
        const headEnd = part.indexOf('\r\n\r\n');
        if (at === 0 || /^--\s*$/.test(part)) return toBytes(at === 0 ? '' : renamed + part);
        if (headEnd < 0) return [toBytes(renamed), rewriter.bytes(bytes.subarray(start, end))];
        const head = toText(bytes.subarray(start, start + headEnd));
        const content = bytes.subarray(start + headEnd + 4, part.endsWith('\r\n') ? end - 2 : end);
        if (isApi && head.endsWith('; name="model"')) {
          const model = rewriter.keep(toText(content), 'model');
          return toBytes(`${renamed}\r\nContent-Disposition: form-data; name="model"\r\n\r\n${model}\r\n`);
        }
        return [toBytes(`${renamed}${rewriter.text(head)}\r\n\r\n`), rewriter.bytes(content), toBytes('\r\n')];
      });
    return joinBytes(parts);
  }
}

/** Where the header is lost, only brotli cannot be told from its first bytes. */
function decoded(sent: Uint8Array, headers: HeaderList): Uint8Array {
  const encoding = headerValue(headers, 'content-encoding') ?? '';
  const body = decodeBody(sent, encoding);
  if (body !== sent) return body;
  for (const codec of ['br', 'deflate']) {
    const guess = decodeBody(sent, codec);
    if (/^\s*(?:[{[]|data:|event:)/.test(toLatin1(guess.subarray(0, 32)))) return guess;
  }
  return sent;
}
