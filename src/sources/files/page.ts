/** A shared page, read as text and never run. See docs/reference/page.md. */
import { fromBase64, indexOfBytes, toBytes, toLatin1, toText } from '#bytes';
import { decodeRecording } from '../../core/log/recording.ts';
import { UserError } from '../../core/log/user-error.ts';
import { type PagePart, partId } from '../../core/protocol/page.ts';
import type { FileReader } from './imported-file.ts';

const [TAG_START, TAG_END] = [0x3c, 0x3e];

export const pageReader: FileReader = {
  name: 'a shared page',
  read({ text }) {
    const head = toLatin1(text.subarray(0, 4096));
    if (!/^\s*</.test(head) || !head.includes('content="Agent X-ray"')) return undefined;
    const recording = readPagePart(text, 'recording');
    if (recording) return decodeRecording(recording);
    throw new UserError('invalid', 'It is a page of Agent X-ray, but it holds no session.');
  },
};

/** Still gzipped. A page that a browser saved also holds what was on screen, but there a `<` in a text is escaped. */
export function readPagePart(page: Uint8Array, part: PagePart): Uint8Array | undefined {
  const tag = indexOfBytes(page, toBytes(`<script type="application/gzip" id="${partId(part)}"`), 0);
  if (tag < 0) return undefined;
  const start = page.indexOf(TAG_END, tag) + 1;
  const end = page.indexOf(TAG_START, start);
  return fromBase64(toText(page.subarray(start, end < 0 ? undefined : end)));
}
