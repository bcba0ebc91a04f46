const OPENERS = '{[';
const CLOSERS = '}]';

/**
 * Finds each top-level object in text that arrives in pieces. What lies between them is passed over, so this reads
 * Gemini's streamed JSON array and newline-delimited JSON alike.
 */
export function createObjectSplitter(onObject: (text: string) => void): {
  push(text: string): void;
  readonly isInsideObject: boolean;
} {
  let pending = '';
  let depth = 0;
  let inString = false;
  let escaped = false;

  return {
    get isInsideObject() {
      return depth > 0;
    },
    push(text) {
      let start = 0;
      for (let at = 0; at < text.length; at++) {
        const char = text.charAt(at);
        if (depth === 0) {
          if (char !== '{') continue;
          start = at;
          depth = 1;
        } else if (inString) {
          inString = escaped || char !== '"';
          escaped = !escaped && char === '\\';
        } else if (char === '"') {
          inString = true;
        } else if (OPENERS.includes(char)) {
          depth++;
        } else if (CLOSERS.includes(char) && --depth === 0) {
          onObject(pending + text.slice(start, at + 1));
          pending = '';
        }
      }
      if (depth > 0) pending += text.slice(start);
    },
  };
}
