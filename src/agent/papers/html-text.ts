/** arXiv's HTML edition (LaTeXML) as Markdown, a paragraph to a line, so that grep and paging both work on it. */
import { parseHTML } from 'linkedom';
import { oneLine } from './paper.ts';

const TEXT_NODE = 3;
const ELEMENT_NODE = 1;
const BLOCK_TAGS = /^(section|div|p|ul|ol|dl|dt|dd|li|figure|figcaption|blockquote|table|pre|h[1-6])$/;
/** Authors are left out because the markup holds TeX debris; the API's list is used instead. */
const SKIPPED =
  'script, style, nav, button, .ltx_authors, .ltx_dates, .ltx_note_mark, .ltx_tag_note, .ltx_ERROR, .ltx_title_document, .ltx_bib_cited';
const HEADING_DEPTHS: Record<string, number> = { subsection: 3, subsubsection: 4, paragraph: 5, theorem: 5, proof: 5 };

/** The paper within the page. A page without one, as for a failed conversion, gives undefined. */
export function parseArticle(html: string): Element | undefined {
  const { document } = parseHTML(`<html>${html}</html>`);
  const article = document.querySelector('article.ltx_document');
  for (const skipped of article?.querySelectorAll(SKIPPED) ?? []) skipped.remove();
  return article ?? undefined;
}

function isElement(node: Node): node is Element {
  return node.nodeType === ELEMENT_NODE;
}

/** The element's text holds the formula twice, so its TeX is taken from the attribute. */
function texOf(math: Element): string {
  return oneLine((math.getAttribute('alttext') ?? '').replace(/(?<!\\)%\n/g, ''));
}

function inline(node: Node): string {
  if (!isElement(node)) return node.nodeType === TEXT_NODE ? (node.textContent ?? '') : '';
  if (node.localName === 'math') return `$${texOf(node)}$`;
  if (node.localName === 'br') return ' ';
  const text = [...node.childNodes].map(inline).join('');
  if (node.classList.contains('ltx_note')) return ` [Footnote: ${text.trim()}]`;
  if (node.localName === 'sup' && text.trim()) return `^${text}`;
  const apart = BLOCK_TAGS.test(node.localName) || node.matches('td, th, .ltx_p, .ltx_td');
  return apart ? ` ${text} ` : text;
}

export function inlineText(node: Node): string {
  return oneLine(inline(node));
}

function equationLines(table: Element): string[] {
  return [...table.querySelectorAll('tr')].map((row) => {
    const tex = [...row.querySelectorAll('math')].map(texOf).join(' ');
    const number = row.querySelector('.ltx_tag_equation');
    return tex ? `$$${tex}$$ ${number ? inlineText(number) : ''}`.trim() : inlineText(row);
  });
}

/** A cell that spans rows or columns is padded out, so that each number stays under its heading. */
function tableText(table: Element): string {
  const rows = [...table.querySelectorAll('.ltx_tr, tr')].filter((row) => row.closest('.ltx_tabular, table') === table);
  const grid: string[][] = rows.map(() => []);
  const span = (cell: Element, name: string) => Math.min(Math.max(Number(cell.getAttribute(name)) || 1, 1), 100);
  for (const [rowIndex, row] of rows.entries()) {
    let column = 0;
    for (const cell of row.children) {
      while (grid[rowIndex]?.[column] !== undefined) column++;
      const width = span(cell, 'colspan');
      for (const line of grid.slice(rowIndex, rowIndex + span(cell, 'rowspan'))) {
        line.length = Math.max(line.length, column + width);
        line.fill('', column, column + width);
        line[column] = inlineText(cell).replaceAll('|', '\\|');
      }
    }
  }
  const width = Math.max(0, ...grid.map((line) => line.length));
  const lines = grid.map(
    (line) => `| ${Array.from({ length: width }, (_, column) => line[column] ?? '').join(' | ')} |`,
  );
  return lines.length === 0 ? '' : lines.toSpliced(1, 0, `|${' --- |'.repeat(width)}`).join('\n');
}

function headingOf(title: Element): string {
  const kind = /ltx_title_(\w+)/.exec(title.className)?.[1] ?? '';
  return `${'#'.repeat(Object.hasOwn(HEADING_DEPTHS, kind) ? Number(HEADING_DEPTHS[kind]) : 2)} ${inlineText(title)}`;
}

/** The element as paragraphs, or undefined when it runs on within one. */
function blocks(element: Element): string[] | undefined {
  if (element.matches('.ltx_equation, .ltx_equationgroup') && element.localName === 'table')
    return equationLines(element);
  if (element.matches('.ltx_tabular, table')) return [tableText(element)];
  if (element.matches('.ltx_title')) return [headingOf(element)];
  if (element.matches('.ltx_bibitem')) return [`- ${inlineText(element)}`];
  if (element.localName === 'pre') return [`\`\`\`\n${element.textContent?.trim()}\n\`\`\``];
  if (element.localName === 'li') {
    const [mark, first, ...rest] = paragraphs(element);
    return first && element.firstElementChild?.matches('.ltx_tag')
      ? [`${mark} ${first}`, ...rest]
      : paragraphs(element);
  }
  // A drawing's labels mean nothing without it, but LaTeXML also draws boxes around real paragraphs.
  if (element.localName === 'svg') return [...element.querySelectorAll('.ltx_p')].map(inlineText);
  const holdsTable = !element.matches('.ltx_note') && element.querySelector('.ltx_tabular, svg') !== null;
  return BLOCK_TAGS.test(element.localName) || holdsTable ? paragraphs(element) : undefined;
}

function paragraphs(parent: Element): string[] {
  const found: string[] = [];
  let run = '';
  for (const child of parent.childNodes) {
    const own = isElement(child) ? blocks(child) : undefined;
    if (own) found.push(oneLine(run), ...own);
    run = own ? '' : run + inline(child);
  }
  return [...found, oneLine(run)].filter(Boolean);
}

export function articleText(article: Element): string {
  return paragraphs(article).join('\n\n');
}
