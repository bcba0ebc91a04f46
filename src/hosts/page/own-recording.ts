/**
 * The recording that the page itself holds. The same release wrote it and this code, and gzip's checksum has passed, so
 * it is not checked again. The usual reader hashes each whole request, which in a browser takes seconds for a long run.
 */
import { toText } from '#bytes';
import { BlobTable } from '../../core/log/blob-table.ts';
import { chunkBytes } from '../../core/log/chunks.ts';
import type { LogEvent } from '../../core/log/events.ts';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { PieceTable, type Runs } from '../../core/log/piece-table.ts';

export function readOwnRecording(text: Uint8Array): MemoryLog {
  let start = 0;
  function next(): unknown {
    const line = text.subarray(start, text.indexOf(0x0a, start));
    start += line.length + 1;
    return JSON.parse(toText(line));
  }
  function* take<Line>(count: number): Generator<Line> {
    for (let taken = 0; taken < count; taken++) yield next() as Line;
  }
  const header = next() as { title: string; events: number; pieces: number; blobs: number };
  const [table, runs] = [new PieceTable(), new Map<string, Runs>()];
  const log = new MemoryLog(header.title, new BlobTable(table, runs));
  for (const event of take<LogEvent>(header.events)) log.append(event);
  for (const piece of take<Parameters<typeof chunkBytes>[0]>(header.pieces)) table.add(chunkBytes(piece));
  for (const blob of take<{ hash: string; runs: number[][] }>(header.blobs)) {
    runs.set(blob.hash, Uint32Array.from(blob.runs.flat()));
  }
  return log;
}
