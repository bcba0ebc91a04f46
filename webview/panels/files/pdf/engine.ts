/** What the separate `pdf.js` bundle offers. It is large, so a page loads it when it first shows a PDF. */
export interface PdfDocument {
  pageCount: number;
  /** Draws a page, counted from 1, `width` pixels wide on a new canvas that holds the page's text as its fallback. */
  draw(page: number, width: number): Promise<HTMLCanvasElement>;
}

export type OpenPdf = (bytes: Uint8Array, signal: AbortSignal) => Promise<PdfDocument>;

declare global {
  interface Window {
    openPdf?: OpenPdf;
  }
}

let loading: Promise<OpenPdf> | undefined;

export function loadPdfEngine(): Promise<OpenPdf> {
  // The HTML page brings its own way to load it.
  if (window.openPdf) return Promise.resolve(window.openPdf);
  loading ??= new Promise((resolve, reject) => {
    const own = document.querySelector<HTMLScriptElement>('script[nonce][src]');
    const script = document.createElement('script');
    const settle = () => {
      if (window.openPdf) return resolve(window.openPdf);
      loading = undefined;
      reject(new Error('The PDF reader could not be loaded.'));
    };
    script.addEventListener('load', settle);
    script.addEventListener('error', settle);
    Object.assign(script, { nonce: own?.nonce, src: new URL('pdf.js', own?.src).href });
    document.head.append(script);
  });
  return loading;
}
