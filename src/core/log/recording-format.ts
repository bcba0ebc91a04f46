/** What the reader and the writer of recordings agree on. It is apart from the reader, whose checks are slow to load. */
import { isSameBytes, toBytes } from '#bytes';
import type { BlobRef, LogEvent } from './events.ts';
import { findMember, isRecord, skipSpace } from './json-scan.ts';

export const FORMAT = 'agent-xray-recording';
export const VERSION = 1;
/** Any file may be this large once it is unzipped. */
export const MAX_FILE_BYTES = 512 * 2 ** 20;
const MAX_LINES = 5_000_000;
const MAX_EXPANSION = 50;
const HEAD_BYTES = 64 << 10;

/** Past the limits of any file, a recording must be this large itself. So a long one loads, and a bomb does not. */
export function leastZippedBytes(textBytes: number, lines: number): number {
  return Math.ceil(Math.max((textBytes - MAX_FILE_BYTES) / MAX_EXPANSION, lines - MAX_LINES));
}

/** Looks at the start of a file that has already been decompressed. */
export function isRecording(text: Uint8Array): boolean {
  const head = text.subarray(0, HEAD_BYTES);
  const name = toBytes(`"${FORMAT}"`);
  try {
    const at = findMember(head, skipSpace(head, 0), 'format');
    return at !== undefined && isSameBytes(head.subarray(at, at + name.length), name);
  } catch {
    // It is nested too deeply to be a header.
    return false;
  }
}

/** Found by shape, so that kinds of event which this release does not know keep their content. */
export function blobsOf(event: LogEvent): BlobRef[] {
  return event.kind === 'http.chunks' ? [] : blobsIn(event, []);
}

function blobsIn(value: unknown, found: BlobRef[]): BlobRef[] {
  if (typeof value !== 'object' || value === null) return found;
  if (isRecord(value) && typeof value.hash === 'string' && typeof value.sizeBytes === 'number') {
    found.push({ hash: value.hash, sizeBytes: value.sizeBytes });
    return found;
  }
  for (const [key, child] of Object.entries(value)) {
    // Inline arguments are a model's own JSON, which may look like anything.
    if (key !== 'gate' && key !== 'decision') blobsIn(child, found);
  }
  return found;
}
