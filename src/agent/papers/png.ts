import { crc32, deflateSync } from 'node:zlib';

const SIGNATURE = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a]);
const FORMATS = {
  'one-bit': { bitDepth: 1, colourType: 0, bitsPerPixel: 1 },
  rgb: { bitDepth: 8, colourType: 2, bitsPerPixel: 24 },
  rgba: { bitDepth: 8, colourType: 6, bitsPerPixel: 32 },
};

export interface Bitmap {
  width: number;
  height: number;
  format: keyof typeof FORMATS;
  data: Uint8Array | Uint8ClampedArray;
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function chunk(type: string, data: Buffer): Buffer {
  const body = Buffer.concat([Buffer.from(type), data]);
  return Buffer.concat([uint32(data.length), body, uint32(crc32(body))]);
}

export function encodePng({ width, height, format, data }: Bitmap): Uint8Array {
  const { bitDepth, colourType, bitsPerPixel } = FORMATS[format];
  const rowBytes = Math.ceil((width * bitsPerPixel) / 8);
  // Each row starts with a zero: no filter.
  const rows = Buffer.alloc((rowBytes + 1) * height);
  for (let y = 0; y < height; y++) rows.set(data.subarray(y * rowBytes, (y + 1) * rowBytes), y * (rowBytes + 1) + 1);
  const header = Buffer.concat([uint32(width), uint32(height), Buffer.from([bitDepth, colourType, 0, 0, 0])]);
  return Buffer.concat([
    SIGNATURE,
    chunk('IHDR', header),
    chunk('IDAT', deflateSync(rows)),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
