/** A shared page, read as text and never run. See docs/reference/page.md. */
import { fromBase64, indexOfBytes, toBytes, toLatin1, toText } from '#bytes';
import { decodeRecording } from '../../core/log/recording.ts';
import { UserError } from '../../core/log/user-error.ts';
import { type PagePart, partId } from '../../core/protocol/page.ts';
import type { FileReader } from './imported-file.ts';

const [TAG_START, TAG_END] = [0x3c, 0x3e];
const CUT_SHORT = 'The page is cut short. Get the whole file again.';

export const pageReader: FileReader = {
  name: 'a shared page',
  read({ text }) {
    const head = toLatin1(text.subarray(0, 4096));
    if (!/^\s*</.test(head) || !head.includes('content="Agent X-ray"')) return undefined;
    const recording = readPagePart(text, 'recording');
    if (recording) return decodeRecording(recording);
    if (indexOfBytes(text, toBytes('</html>'), 0) < 0) throw new UserError('invalid', CUT_SHORT);
    throw new UserError('invalid', 'It is a page of Agent X-ray, but it holds no session.');
  },
};

/** Still gzipped. A page that a browser saved also holds what was on screen, where any text may be, but no tag. */
export function readPagePart(page: Uint8Array, part: PagePart): Uint8Array | undefined {
  const id = toBytes(`id="${partId(part)}"`);
  for (let at = indexOfBytes(page, id, 0); at >= 0; at = indexOfBytes(page, id, at + 1)) {
    if (!/<script\s[^<>]*$/.test(toLatin1(page.subarray(Math.max(0, at - 200), at)))) continue;
    const start = page.indexOf(TAG_END, at) + 1;
    const end = page.indexOf(TAG_START, start);
    if (start === 0 || end < 0) throw new UserError('invalid', CUT_SHORT);
    return fromBase64(toText(page.subarray(start, end)));
  }
  return undefined;
}
