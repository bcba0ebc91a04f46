/** What the tests of the bundled agent say to it, and what its model is led to answer. */
import type { ServedCall } from './meter.ts';
import type { Cue } from './templates.ts';

export const CUES: Cue[] = [
  { prompt: 'Write', call: 'write_file', args: { file_path: '/note.md', content: 'Hello' } },
  // After other turns the model repeats their answers, unless it is shown this one.
  { prompt: 'Count', say: Array.from({ length: 45 }, (_, index) => index + 1).join(', ') },
];

export const PAGE = 'The tide came in over the flats at 6:40, and all 12 boats rose with it. '.repeat(24);

/** A CPU takes minutes over a long prompt. */
export const SLOW_MS = 600_000;

export function hasBegun(call: ServedCall | undefined): boolean {
  return call !== undefined && call.response.split('data: ').length > 5;
}
