import { plural } from './format.ts';

/** A request for an image is billed, and so is among a total's `calls`. But it has no number, and is named apart. */
export function formatCalls({ calls, images }: { calls: number; images: number }): string {
  if (images === 0) return plural(calls, 'call');
  return `${plural(calls - images, 'call')} and ${plural(images, 'image')}`;
}
