/** The slow part of reading a paper, as jobs from bytes to plain data, so that a host may run them on another thread. */
import type { Figure } from './paper.ts';

export interface Readings {
  /** Empty where the page holds no paper, or the PDF is a scan. */
  htmlText: string;
  pdfText: string;
  htmlFigures: Figure[];
  pdfFigures: Figure[];
}

export type ReadPaper = <Job extends keyof Readings>(
  job: Job,
  bytes: Uint8Array,
  signal?: AbortSignal,
) => Promise<Readings[Job]>;

const jobs: { [Job in keyof Readings]: (bytes: Uint8Array, signal?: AbortSignal) => Promise<Readings[Job]> } = {
  async htmlText(bytes) {
    const { articleText, parseArticle } = await import('./html-text.ts');
    const article = parseArticle(new TextDecoder().decode(bytes));
    return article?.querySelector('.ltx_para') ? articleText(article) : '';
  },
  async htmlFigures(bytes) {
    const { parseArticle } = await import('./html-text.ts');
    const { articleFigures } = await import('./html-figures.ts');
    const article = parseArticle(new TextDecoder().decode(bytes));
    return article ? articleFigures(article) : [];
  },
  pdfText: async (bytes, signal) => (await import('./pdf.ts')).pdfText(bytes, signal),
  pdfFigures: async (bytes, signal) => (await import('./pdf.ts')).pdfFigures(bytes, signal),
};

export const readPaperHere: ReadPaper = (job, bytes, signal) => jobs[job](bytes, signal);
