/** The entry of the `pdf.js` bundle. Each PDF is parsed in a worker of its own, which is given no address to fetch. */
import { getDocument, type PDFDocumentProxy, PDFWorker } from 'pdfjs-dist/legacy/build/pdf.mjs';
// oxlint-disable-next-line import/default -- imported as text
import workerSource from 'pdfjs-dist/legacy/build/pdf.worker.min.mjs' with { type: 'text' };
import type { OpenPdf } from './engine.ts';

const MAX_CANVAS_PIXELS = 16_000_000;
const MAX_IMAGE_PIXELS = 50_000_000;

// A webview may start a worker only from a blob.
const workerUrl = URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));

async function draw(pdf: PDFDocumentProxy, pageNumber: number, width: number): Promise<HTMLCanvasElement> {
  const page = await pdf.getPage(pageNumber);
  const natural = page.getViewport({ scale: 1 });
  const scale = Math.min(width / natural.width, Math.sqrt(MAX_CANVAS_PIXELS / (natural.width * natural.height)));
  const viewport = page.getViewport({ scale });
  const canvas = document.createElement('canvas');
  canvas.width = Math.ceil(viewport.width);
  canvas.height = Math.ceil(viewport.height);
  const [{ items }] = await Promise.all([page.getTextContent(), page.render({ canvas, viewport }).promise]);
  canvas.textContent = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('');
  page.cleanup();
  return canvas;
}

const openPdf: OpenPdf = async (data, signal) => {
  signal.throwIfAborted();
  const port = new Worker(workerUrl);
  const failed = new Promise<never>((_, reject) => {
    port.addEventListener('error', () => reject(new Error('The PDF reader could not be started.')));
  });
  const worker = PDFWorker.create({ port });
  const task = getDocument({ data, worker, useWasm: false, useWorkerFetch: false, maxImageSize: MAX_IMAGE_PIXELS });
  signal.addEventListener('abort', () => {
    // A worker that is stuck in a page would never answer a request to stop.
    task.destroy().catch(() => {});
    port.terminate();
  });
  const pdf = await Promise.race([task.promise, failed]);
  return { pageCount: pdf.numPages, draw: (page, width) => draw(pdf, page, width) };
};

window.openPdf = openPdf;
