import stringWidth from 'string-width';

const TAB_COLUMNS = 8;
const graphemes = new Intl.Segmenter();

/** How much of a line fits in `columns`, up to a space where there is one. Never less than one character. */
function fittingLength(line: string, columns: number): number {
  let width = 0;
  // Segmenting costs in proportion to the whole string, and a line may be of any length.
  for (const { segment, index } of graphemes.segment(line.slice(0, columns * 16))) {
    width += segment === '\t' ? TAB_COLUMNS - (width % TAB_COLUMNS) : stringWidth(segment);
    if (width > columns && index > 0) return line.lastIndexOf(' ', index - 1) + 1 || index;
  }
  return Math.min(line.length, columns * 16);
}

/** The rows of a text, by the columns that its characters take. The last is empty if the text ends a line. */
export function wrap(text: string, columns: number): string[] {
  return text.split('\n').flatMap((line) => {
    const rows: string[] = [];
    let rest = line;
    do {
      const length = fittingLength(rest, columns);
      rows.push(rest.slice(0, length));
      rest = rest.slice(length);
    } while (rest !== '');
    return rows;
  });
}
