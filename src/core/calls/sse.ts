import { createParser } from 'eventsource-parser';
import { joinBytes, toLatin1, toText } from '#bytes';
import { chunkBytes } from '../log/chunks.ts';
import { decodeBody } from '../log/compression.ts';
import type { Chunk } from '../log/events.ts';
import { createAwsEventParser, isAwsEventStream } from './aws-event-stream.ts';

/** Room for a generated image in base64, which arrives as one event. */
const MAX_EVENT_CHARS = 64 * 2 ** 20;

export interface SseEvent {
  event?: string | undefined;
  data: string;
}

/** Takes bytes in any chunking. An event past the size limit is dropped and reported, and reading goes on. */
export function createSseParser(onEvent: (event: SseEvent) => void, onProblem?: (problem: string) => void) {
  const decoder = new TextDecoder();
  let overflowed = false;
  const parser = createParser({
    maxBufferSize: MAX_EVENT_CHARS,
    onEvent: ({ event, data }) => onEvent({ event, data }),
    onError: (error) => {
      overflowed ||= error.type === 'max-buffer-size-exceeded';
    },
  });

  function feed(text: string): void {
    parser.feed(text);
    if (!overflowed) return;
    overflowed = false;
    parser.reset();
    onProblem?.(`An event longer than the limit of ${MAX_EVENT_CHARS / 2 ** 20} MB was skipped.`);
  }

  return {
    push: (bytes: Uint8Array) => feed(decoder.decode(bytes, { stream: true })),
    /** Delivers a last event that no blank line closed. If the stream was cut, its data is cut too. */
    end: () => feed(`${decoder.decode()}\n\n`),
  };
}

/** One frame as it was sent, with its closing blank line, and the time of the chunk that completed it. */
export interface Frame {
  afterMs: number;
  text: string;
}

const BLANK_LINE = /(?:\r\n|\r(?!\n)|\n){2}/g;
const JSON_LINES = /^\{.*\}\r?\n\{/;

/**
 * The frames' texts join to the whole body, so a body that is not SSE is whatever its blank lines make of it. The
 * frames of a compressed body all carry the time of its last chunk. AWS's binary frames are written out as SSE would be.
 */
export function splitFrames(chunks: readonly Chunk[], encoding?: string): Frame[] {
  const pieces = chunks.map(chunkBytes);
  const sent = joinBytes(pieces);
  const body = decodeBody(sent, encoding);

  let index = body === sent ? 0 : chunks.length - 1;
  let receivedBytes = body === sent ? (pieces[0]?.length ?? 0) : Infinity;
  return (isAwsEventStream(body) ? awsFrames(body) : textFrames(body)).map(({ end, text }) => {
    while (receivedBytes < end) receivedBytes += pieces[++index]?.length ?? Infinity;
    return { afterMs: chunks[index]?.afterMs ?? 0, text };
  });
}

/** `end` is the offset just past it. */
interface Cut {
  end: number;
  text: string;
}

function textFrames(body: Uint8Array): Cut[] {
  // In Latin-1 a character's index is its byte offset.
  const source = toLatin1(body);
  const breaks = source.matchAll(JSON_LINES.test(source) ? /\n/g : BLANK_LINE);
  const ends = Array.from(breaks, (match) => match.index + match[0].length);
  if ((ends.at(-1) ?? 0) < body.length) ends.push(body.length);
  return ends.map((end, frame) => ({ end, text: toText(body.subarray(ends[frame - 1] ?? 0, end)) }));
}

function awsFrames(body: Uint8Array): Cut[] {
  const frames: Cut[] = [];
  const parser = createAwsEventParser(
    ({ name, data, end }) => frames.push({ end, text: `event: ${name}\ndata: ${data}\n\n` }),
    (problem) => frames.push({ end: frames.at(-1)?.end ?? 0, text: `: ${problem}\n\n` }),
  );
  parser.push(body);
  parser.end();
  return frames;
}

/** A response's body, already decompressed, as a person can read it. */
export function readableBody(body: Uint8Array): string {
  if (!isAwsEventStream(body)) return new TextDecoder().decode(body);
  return awsFrames(body)
    .map(({ text }) => text)
    .join('');
}
