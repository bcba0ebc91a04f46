import { setImmediate as yieldToEvents } from 'node:timers/promises';
import type { PDFDocumentProxy, PDFPageProxy } from 'pdfjs-dist';
import { parseCaption } from './html-figures.ts';
import { type Figure, oneLine } from './paper.ts';
import { type Bitmap, encodePng } from './png.ts';

const MAX_IMAGE_PIXELS = 25_000_000;
/** Anything smaller on the page, in points, is an icon or a rule. */
const MIN_FIGURE_POINTS = 36;
/** A step down of more than this many lines starts a paragraph. */
const PARAGRAPH_GAP = 1.5;
const BITMAP_FORMATS: Record<number, Bitmap['format']> = { 1: 'one-bit', 2: 'rgb', 3: 'rgba' };

type Matrix = number[];

/** In points, with y running up the page. */
interface Box {
  left: number;
  right: number;
  y: number;
}

interface Paragraph extends Box {
  text: string;
}

/** The worker's module registers itself globally, so pdf.js runs it in this thread and looks for no file beside the bundle. */
async function importPdfJs() {
  await import('pdfjs-dist/legacy/build/pdf.worker.mjs');
  // As it loads, it warns on the user's terminal that it has no native canvas. Nothing here draws.
  const { warn } = console;
  console.warn = (...words: unknown[]) => {
    if (!/^Warning: Cannot (load|polyfill)/.test(String(words[0]))) warn(...words);
  };
  try {
    return await import('pdfjs-dist/legacy/build/pdf.mjs');
  } finally {
    console.warn = warn;
  }
}

let pdfJs: ReturnType<typeof importPdfJs> | undefined;

function loadPdfJs() {
  pdfJs ??= importPdfJs();
  return pdfJs;
}

async function mapPages<Result>(
  bytes: Uint8Array,
  signal: AbortSignal | undefined,
  read: (page: PDFPageProxy) => Promise<Result>,
): Promise<Result[]> {
  const { getDocument, VerbosityLevel } = await loadPdfJs();
  const loading = getDocument({
    // pdf.js takes the buffer away from its caller.
    data: new Uint8Array(bytes),
    verbosity: VerbosityLevel.ERRORS,
    maxImageSize: MAX_IMAGE_PIXELS,
    // An editor's Node looks like a browser to pdf.js, which would then reach for the DOM and the network.
    disableFontFace: true,
    useSystemFonts: false,
    useWorkerFetch: false,
    isOffscreenCanvasSupported: false,
    isImageDecoderSupported: false,
  });
  try {
    const document: PDFDocumentProxy = await loading.promise;
    const results: Result[] = [];
    for (let number = 1; number <= document.numPages; number++) {
      await yieldToEvents(undefined, { signal });
      results.push(await read(await document.getPage(number)));
    }
    return results;
  } finally {
    await loading.destroy();
  }
}

async function paragraphsOf(page: PDFPageProxy): Promise<Paragraph[]> {
  const paragraphs: Paragraph[] = [];
  let lastY = Number.NaN;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    const [, skew = 0, , , left = 0, y = 0] = item.transform as Matrix;
    // Sideways text is arXiv's stamp in the margin, or the label of an axis.
    if (Math.abs(skew) > item.height / 2 && item.height > 0) continue;
    const current = paragraphs.at(-1);
    const text = item.str + (item.hasEOL ? '\n' : '');
    if (item.str.trim() === '') {
      if (current) current.text += text;
      continue;
    }
    const step = Math.abs(lastY - y);
    if (current && step <= item.height * PARAGRAPH_GAP) {
      const newLine = step > item.height * 0.8 && !current.text.endsWith('\n');
      current.text += newLine ? `\n${text}` : text;
      current.left = Math.min(current.left, left);
      current.right = Math.max(current.right, left + item.width);
    } else {
      paragraphs.push({ text, left, right: left + item.width, y });
    }
    lastY = y;
  }
  return paragraphs.map((paragraph) => ({ ...paragraph, text: oneLine(paragraph.text.replace(/(\p{L}-)\n/gu, '$1')) }));
}

/** The text of a PDF under a heading for each page. It is empty for a scan. */
export async function pdfText(bytes: Uint8Array, signal?: AbortSignal): Promise<string> {
  const pages = await mapPages(bytes, signal, paragraphsOf);
  return pages
    .flatMap((page, index) => (page.length > 0 ? [`## Page ${index + 1}`, ...page.map(({ text }) => text)] : []))
    .join('\n\n');
}

async function picturesOf(page: PDFPageProxy): Promise<(Box & { png: Uint8Array })[]> {
  const { OPS, Util } = await loadPdfJs();
  const { fnArray, argsArray } = await page.getOperatorList();
  const pictures: (Box & { png: Uint8Array })[] = [];
  const saved: Matrix[] = [];
  let matrix: Matrix = [1, 0, 0, 1, 0, 0];
  for (const [index, operator] of fnArray.entries()) {
    const args = argsArray[index] as unknown[];
    if (operator === OPS.save || operator === OPS.paintFormXObjectBegin) saved.push(matrix);
    if (operator === OPS.restore || operator === OPS.paintFormXObjectEnd) matrix = saved.pop() ?? matrix;
    if (operator === OPS.transform) matrix = Util.transform(matrix, args);
    if (operator === OPS.paintFormXObjectBegin && args[0]) matrix = Util.transform(matrix, args[0]);
    const [width = 0, , , height = 0, x = 0, y = 0] = matrix;
    if (operator !== OPS.paintImageXObject || Math.min(Math.abs(width), Math.abs(height)) < MIN_FIGURE_POINTS) continue;
    const name = String(args[0]);
    const objects = name.startsWith('g_') ? page.commonObjs : page.objs;
    const image = await new Promise<(Omit<Bitmap, 'format'> & { kind: number }) | null>((resolve) => {
      objects.get(name, resolve);
    });
    const format = image && BITMAP_FORMATS[image.kind];
    if (!image || !format) continue;
    const box = { left: Math.min(x, x + width), right: Math.max(x, x + width), y: Math.min(y, y + height) };
    pictures.push({ ...box, png: encodePng({ ...image, format }) });
  }
  return pictures;
}

async function figuresOf(page: PDFPageProxy): Promise<Figure[]> {
  const captions = (await paragraphsOf(page)).flatMap((paragraph) => {
    // The mark after the number tells a caption from a sentence that starts "Figure 2 shows".
    const parsed = /^\S+ ?\S*\d ?[:.|](\s|$)/.test(paragraph.text) ? parseCaption(paragraph.text) : undefined;
    const images: Figure['images'] = [];
    return parsed ? [{ box: paragraph, figure: { ...parsed, page: page.pageNumber, images } }] : [];
  });
  if (captions.length === 0) return [];
  for (const picture of await picturesOf(page)) {
    const below = captions.filter(
      ({ box }) => box.y < picture.y && box.left < picture.right && box.right > picture.left,
    );
    const [nearest] = below.sort((a, b) => b.box.y - a.box.y);
    nearest?.figure.images.push({ source: { bytes: picture.png, mimeType: 'image/png' } });
  }
  return captions.map(({ figure }) => figure);
}

/** Each caption with the bitmaps that stand above it. A figure drawn with lines and text has no images. */
export async function pdfFigures(bytes: Uint8Array, signal?: AbortSignal): Promise<Figure[]> {
  return (await mapPages(bytes, signal, figuresOf)).flat();
}
