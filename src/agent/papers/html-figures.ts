import { inlineText } from './html-text.ts';
import type { Figure } from './paper.ts';

const GRAPHICS = 'img.ltx_graphics, object[data], svg.ltx_picture';
const NUMBERED = /^(?:Figure|Fig\.?)\s*([A-Z]?\.?\d+(?:\.\d+)*)\s*[:.|]?\s*/i;

/** Splits `Figure 3: Loss.` into its number and its words. */
export function parseCaption(text: string): Pick<Figure, 'number' | 'caption'> | undefined {
  const [head, number] = NUMBERED.exec(text) ?? [];
  return head && number ? { number, caption: text.slice(head.length) } : undefined;
}

/** Not `querySelector`, which would find a panel's caption first. */
function ownCaption(figure: Element): string {
  const captions = [...figure.querySelectorAll('figcaption')].filter((caption) => caption.closest('figure') === figure);
  const texts = captions.map(inlineText);
  return texts.find((text) => parseCaption(text)) ?? texts.at(-1) ?? '';
}

/** The nearest numbered figure around a graphic; failing that, the outermost. */
function ownerOf(graphic: Element): Element | undefined {
  let owner: Element | undefined;
  for (let figure = graphic.closest('figure'); figure; figure = figure.parentElement?.closest('figure') ?? null) {
    owner = figure;
    if (parseCaption(ownCaption(figure))) break;
  }
  return owner?.matches('.ltx_table') ? undefined : owner;
}

function sourceOf(graphic: Element): Figure['images'][number]['source'] {
  if (graphic.localName !== 'svg') return graphic.getAttribute('src') ?? graphic.getAttribute('data') ?? '';
  graphic.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  // As a file of its own it is XML, where case matters and HTML needs its namespace.
  for (const html of graphic.querySelectorAll('foreignObject > *, foreignobject > *')) {
    html.setAttribute('xmlns', 'http://www.w3.org/1999/xhtml');
  }
  const svg = graphic.outerHTML
    .replace(/(<\/?)foreignobject\b/gi, '$1foreignObject')
    .replace(/(<\/?)clippath\b/gi, '$1clipPath')
    .replace(/ viewbox=/gi, ' viewBox=')
    .replaceAll('&nbsp;', '&#160;');
  return { bytes: Buffer.from(svg), mimeType: 'image/svg+xml' };
}

export function articleFigures(article: Element): Figure[] {
  const figures = new Map<Element, Figure>();
  for (const graphic of article.querySelectorAll(GRAPHICS)) {
    const owner = ownerOf(graphic);
    if (!owner || graphic.parentElement?.closest('figcaption, svg, object')) continue;
    const caption = ownCaption(owner);
    const figure = figures.get(owner) ?? {
      ...(parseCaption(caption) ?? { number: `u${figures.size + 1}`, caption }),
      images: [],
    };
    figures.set(owner, figure);
    const panel = graphic.closest('figure');
    const panelCaption = panel && panel !== owner ? ownCaption(panel) : '';
    figure.images.push({ source: sourceOf(graphic), ...(panelCaption && { caption: panelCaption }) });
  }
  return [...figures.values()];
}
