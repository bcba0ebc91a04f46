import MarkdownIt, { type StateBlock, type StateInline, type Token } from 'markdown-it';

/** Bounds the search for a closing delimiter, so that a text full of dollar signs stays linear. */
const MAX_MATH_CHARS = 2000;
const MAX_MATH_LINES = 60;

/** As in Pandoc, `$` hugs its formula and no digit follows it, which leaves "$5 and $10" alone. */
const INLINE_MATH = /^(?:\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|\$(?!\s)((?:\\.|[^\\$`\n])+?)(?<!\s)\$(?!\d))/s;

function inlineMath(state: StateInline, silent: boolean): boolean {
  const first = state.src[state.pos];
  if (first !== '$' && first !== '\\') return false;
  const match = INLINE_MATH.exec(state.src.slice(state.pos, Math.min(state.posMax, state.pos + MAX_MATH_CHARS)));
  if (!match) return false;
  const display = match[1] ?? match[2];
  if (!silent)
    state.push(display ? 'math_block' : 'math_inline', '', 0).content = display ?? match[3] ?? match[4] ?? '';
  state.pos += match[0].length;
  return true;
}

function blockMath(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const lineAt = (line: number) => state.getLines(line, line + 1, state.blkIndent, false).trim();
  const opener = lineAt(start);
  if (opener !== '$$' && opener !== '\\[') return false;
  for (let line = start + 1; line < Math.min(end, start + MAX_MATH_LINES); line++) {
    if (lineAt(line) !== (opener === '$$' ? '$$' : '\\]')) continue;
    if (silent) return true;
    state.push('math_block', '', 0).content = state.getLines(start + 1, line, state.blkIndent, false);
    state.line = line + 1;
    return true;
  }
  return false;
}

const parser = new MarkdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.inline.ruler.before('escape', 'math', inlineMath);
parser.block.ruler.before('fence', 'math', blockMath, { alt: ['paragraph', 'list', 'blockquote'] });

export interface MarkdownNode {
  token: Token;
  children: MarkdownNode[];
}

function nest(tokens: Token[]): MarkdownNode[] {
  const root: MarkdownNode[] = [];
  const open = [root];
  for (const token of tokens) {
    if (token.nesting === -1) {
      open.pop();
      continue;
    }
    const node = { token, children: nest(token.children ?? []) };
    open.at(-1)?.push(node);
    if (token.nesting === 1) open.push(node.children);
  }
  return root;
}

/** A tree of tokens, never HTML, so there is nothing to sanitise. */
export function parseMarkdown(text: string): MarkdownNode[] {
  return nest(parser.parse(text, {}));
}
