export type FileType = 'markdown' | 'text' | 'image' | 'pdf' | 'binary';

/** Papers, instructions and archives quote references that are not the agent's own claims. */
const NOT_REVIEWS = /^\/(papers|notes|skills|memories|conversation_history|large_tool_results)\//;

/** `mimeType` is a binary's; a text file has none. */
export function fileTypeOf(path: string, mimeType: string | undefined): FileType {
  if (mimeType === undefined) {
    if (/\.svg$/i.test(path)) return 'image';
    return /\.(md|markdown)$/i.test(path) ? 'markdown' : 'text';
  }
  if (mimeType === 'application/pdf') return 'pdf';
  return mimeType.startsWith('image/') ? 'image' : 'binary';
}

/** Whether the references in a file should all have come from `cite`. */
export function isReview(path: string): boolean {
  return fileTypeOf(path, undefined) === 'markdown' && !NOT_REVIEWS.test(path);
}
