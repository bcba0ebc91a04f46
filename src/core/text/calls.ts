import { plural } from './format.ts';

/** A request for an image is billed, and so is among a total's `calls`. But it has no number, and is named apart. */
export function formatCalls({ calls, images }: { calls: number; images: number }): string {
  if (images === 0) return plural(calls, 'call');
  if (images === calls) return plural(images, 'image');
  return `${plural(calls - images, 'call')} and ${plural(images, 'image')}`;
}
