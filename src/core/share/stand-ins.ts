/** What takes the place of a file that is left out. It has the measures by which the file's tokens are estimated. */
import { joinBytes, toBytes } from '#bytes';
import type { Media } from '../calls/call.ts';

const GREY = [0x99, 0x99, 0x99];
const ONE_PIXEL = [0x2c, 0, 0, 0, 0, 1, 0, 1, 0, 0, 2, 2, 0x44, 1, 0, 0x3b];
const MAX_GIF_SIDE = 0xffff;

/** `label` tells it from the others. */
export function standInFor({ width, height, pages, sizeBytes = 0 }: Media, label: string): Uint8Array {
  const note = toBytes(label);
  if (width && height) {
    // A GIF may be larger than its only pixel, and has no checksums.
    const sides = [width, height]
      .map((side) => Math.min(side, MAX_GIF_SIDE))
      .flatMap((side) => [side & 255, side >> 8]);
    const screen = [...toBytes('GIF89a'), ...sides, 0x80, 0, 0, ...GREY, ...GREY];
    return Uint8Array.from([...screen, 0x21, 0xfe, note.length, ...note, 0, ...ONE_PIXEL]);
  }
  if (pages) return toBytes(`%PDF-1.0\n%\0${label}\n${'/Type /Page\n'.repeat(pages)}`);
  return joinBytes([new Uint8Array(Math.max(1, sizeBytes - note.length)), note]);
}
