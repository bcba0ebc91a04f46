/** The editor finds links and icons in strings that look plain. These keep text from a model or a file as text. */

const ZERO_WIDTH_SPACE = '\u200b';
/** Control characters, and those that reorder what is drawn around them. */
const UNPRINTABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;

/** One line for a notification, label or prompt, where `[text](command:…)` would be a link and `$(name)` an icon. */
export function plainText(text: string, maxChars = 900): string {
  const line = text.replace(UNPRINTABLE, ' ').replace(/\s+/g, ' ').trim();
  const cut = line.length > maxChars ? `${line.slice(0, maxChars - 1).toWellFormed()}…` : line;
  return cut.replace(/([\]$])\(/g, `$1${ZERO_WIDTH_SPACE}(`);
}
