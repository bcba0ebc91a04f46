/** The editor finds links and icons in strings that look plain. These keep text from a model or a file as text. */
import { clip } from './format.ts';

const ZERO_WIDTH_SPACE = '\u200b';
/** Characters that reorder what is drawn around them. */
const REORDERING = /[\u202a-\u202e\u2066-\u2069]+/gu;

/** One line for a notification, label or prompt, where `[text](command:…)` would be a link and `$(name)` an icon. */
export function plainText(text: string, maxChars = 900): string {
  return clip(text.replace(REORDERING, ' '), maxChars).replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}
