import assert from 'node:assert/strict';
import { inlineMedia } from '../../../src/core/calls/media.ts';
import { pngBase64 } from '../../support/bodies.ts';

const base64Of = (...parts: (string | number[])[]) =>
  Buffer.concat([...parts.map((part) => Buffer.from(part as string)), Buffer.alloc(40)]).toString('base64');

describe('inline media', () => {
  const pictures = {
    PNG: pngBase64(300, 200),
    GIF: base64Of('GIF89a', [44, 1, 200, 0]),
    JPEG: base64Of([0xff, 0xd8, 0xff, 0xe0, 0, 4, 0, 0, 0xff, 0xc2, 0, 17, 8, 0, 200, 1, 44]),
    WebP: base64Of('RIFF\0\0\0\0WEBPVP8X', [10, 0, 0, 0, 0, 0, 0, 0, 43, 1, 0, 199, 0, 0]),
  };
  for (const [name, base64] of Object.entries(pictures)) {
    it(`has the size of a ${name}`, () => {
      const { width, height, sizeBytes } = inlineMedia(base64, 'image/any');
      assert.deepEqual([width, height, sizeBytes], [300, 200, Buffer.from(base64, 'base64').length]);
    });
  }

  it('has no size where it is a cut picture, or audio that starts in silence', () => {
    for (const base64 of [pictures.PNG.slice(0, 24), base64Of(Array(12).fill(0), [9, 1, 9, 1])]) {
      assert.equal(inlineMedia(base64, 'audio/pcm').width, undefined);
    }
  });
});
