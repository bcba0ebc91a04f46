import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { client } from '../../bridge/index.ts';
import { IconButton, Loaded, stepTo, useSize } from '../../ui/index.ts';
import { loadPdfEngine, type PdfDocument } from './pdf/engine.ts';
import { useLoaded } from './use-loaded.ts';

const ZOOMS = [0.5, 0.75, 1, 1.5, 2, 3];
const WIDEST_FIT_PX = 900;
const MARGINS_PX = 24;
/** Dragging the panel's edge draws the page again only this often. */
const REDRAW_STEP_PX = 100;

export function PdfPages({ hash }: { hash: string }) {
  const pdf = useLoaded(hash, async (signal) => {
    const [open, bytes] = await Promise.all([loadPdfEngine(), client.readBlob(hash)]);
    return open(bytes, signal);
  });
  return <Loaded query={pdf}>{(value) => <Pages pdf={value} />}</Loaded>;
}

function Pages({ pdf }: { pdf: PdfDocument }) {
  const [page, setPage] = useState(1);
  const [zoom, setZoom] = useState(1);
  const scroller = useRef<HTMLDivElement>(null);
  const fitPx = Math.min(WIDEST_FIT_PX, useSize(scroller).width - MARGINS_PX);
  const [smaller, larger] = [ZOOMS.findLast((step) => step < zoom), ZOOMS.find((step) => step > zoom)];

  function turnTo(next: number): void {
    setPage(next);
    scroller.current?.scrollTo(0, 0);
  }

  function handleKey(event: KeyboardEvent): void {
    // A page that is wider than the panel needs these keys for scrolling.
    if (zoom > 1 && event.key.startsWith('Arrow')) return;
    const next = stepTo(event, page - 1, pdf.pageCount, { back: 'ArrowLeft', forward: 'ArrowRight', page: 1 });
    if (next !== undefined) turnTo(next + 1);
  }

  return (
    <>
      <div class="toolbar pdf-controls">
        <IconButton icon="chevron-left" label="Previous page" disabled={page === 1} onClick={() => turnTo(page - 1)} />
        <span role="status">
          Page {page} of {pdf.pageCount}
        </span>
        <IconButton
          icon="chevron-right"
          label="Next page"
          disabled={page === pdf.pageCount}
          onClick={() => turnTo(page + 1)}
        />
        <span class="spacer" />
        <IconButton icon="zoom-out" label="Zoom out" disabled={!smaller} onClick={() => setZoom(smaller ?? zoom)} />
        <IconButton icon="zoom-in" label="Zoom in" disabled={!larger} onClick={() => setZoom(larger ?? zoom)} />
      </div>
      <div ref={scroller} class="file-body pdf-desk" role="group" aria-label="Page" tabIndex={0} onKeyDown={handleKey}>
        {fitPx > 0 && <Page pdf={pdf} page={page} widthPx={Math.floor(fitPx * zoom)} />}
      </div>
    </>
  );
}

function Page({ pdf, page, widthPx }: { pdf: PdfDocument; page: number; widthPx: number }) {
  const pixels = Math.ceil(widthPx / REDRAW_STEP_PX) * REDRAW_STEP_PX * Math.max(1.5, window.devicePixelRatio);
  const drawn = useLoaded(`${page} ${pixels}`, () => pdf.draw(page, pixels));
  return <Loaded query={drawn}>{(canvas) => <Sheet canvas={canvas} widthPx={widthPx} busy={drawn.busy} />}</Loaded>;
}

function Sheet({ canvas, widthPx, busy }: { canvas: HTMLCanvasElement; widthPx: number; busy: boolean }) {
  const sheet = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => sheet.current?.replaceChildren(canvas), [canvas]);
  return <div ref={sheet} class="pdf-sheet" aria-busy={busy} style={{ width: `${widthPx}px` }} />;
}
