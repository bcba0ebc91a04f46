import { z } from 'zod';
import { findSource } from '../citations/references.ts';
import type { AgentOptions } from '../options.ts';
import type { Arxiv } from '../papers/arxiv.ts';
import { type Figure, fileNameOf, recognizePicture } from '../papers/paper.ts';
import { readPaperHere } from '../papers/read-paper.ts';
import type { AssetEntry, Source } from '../state.ts';
import { clip, defineTool } from './define-tool.ts';
import { pdfPath } from './fetch-paper.ts';

const UNASKED_FIGURES = 3;
const MAX_PANELS = 12;

export function extractFiguresTool(arxiv: Arxiv, { assets, readPaper = readPaperHere }: AgentOptions) {
  async function figuresOf({ edition, versionedId }: NonNullable<Source['text']>, signal?: AbortSignal) {
    const kept = edition === 'pdf' ? await assets.get(pdfPath(versionedId)) : undefined;
    if (kept) return readPaper('pdfFigures', kept, signal);
    const page = await arxiv.edition(edition, versionedId, signal);
    if (page.status !== 200) throw new Error(`arXiv answered ${page.status} for the paper. Go on without its figures.`);
    return readPaper(edition === 'pdf' ? 'pdfFigures' : 'htmlFigures', page.bytes, signal);
  }

  async function lift(figure: Figure, versionedId: string, saved: Record<string, AssetEntry>, signal?: AbortSignal) {
    const lines = [`Figure ${figure.number}: ${clip(figure.caption, 1200)}`];
    for (const [index, { source, caption }] of figure.images.slice(0, MAX_PANELS).entries()) {
      const bytes = typeof source === 'string' ? await arxiv.picture(source, versionedId, signal) : source.bytes;
      const picture = bytes && recognizePicture(bytes);
      if (!picture) {
        lines.push(`Image ${index + 1} could not be downloaded.`);
        continue;
      }
      const panel = figure.images.length > 1 ? `-${index + 1}` : '';
      const path = `/figures/${fileNameOf(versionedId)}/figure-${figure.number}${panel}.${picture.extension}`;
      await assets.put(path, picture.bytes, picture.mimeType);
      saved[path] = { mimeType: picture.mimeType, sizeBytes: picture.bytes.length };
      lines.push(`![Figure ${figure.number}](${path})${caption ? ` ${caption}` : ''}`);
    }
    if (figure.images.length > MAX_PANELS) lines.push(`Only the first ${MAX_PANELS} images were saved.`);
    if (figure.page && figure.images.length > 0) {
      lines.push('These are the bitmaps above the caption in the PDF; any labels drawn over them are missing.');
    } else if (figure.page) {
      lines.push(
        `It is drawn in the PDF, and cannot be lifted. Point to page ${figure.page} of ${pdfPath(versionedId)}.`,
      );
    }
    return lines.join('\n');
  }

  return defineTool(
    {
      name: 'extract_figures',
      description:
        'Saves figures of a paper that has been read, and returns their captions and the Markdown that embeds them. It lists the other figures too. Credit a figure with the reference from cite.',
      schema: z.object({
        id: z.string().describe("The paper's id."),
        figures: z
          .array(z.union([z.number(), z.string()]))
          .max(8)
          .optional()
          .describe('Figure numbers, such as [2]. Default: the first three.'),
      }),
    },
    async ({ id, figures: numbers }, { sources, signal }) => {
      const text = findSource(sources, id)?.text;
      if (!text) throw new Error(`${id} has not been read. Call fetch_paper first.`);
      const figures = await figuresOf(text, signal);
      if (figures.length === 0) return { text: `No figure was found in ${id}.` };

      const wanted = numbers?.map((number) => String(number).replace(/^fig(ure|\.)? */i, ''));
      const saved: Record<string, AssetEntry> = {};
      const report: string[] = [];
      const lifted: Figure[] = [];
      for (const number of new Set(wanted ?? figures.slice(0, UNASKED_FIGURES).map((figure) => figure.number))) {
        const figure = figures.find((candidate) => candidate.number === number);
        if (figure) lifted.push(figure);
        report.push(figure ? await lift(figure, text.versionedId, saved, signal) : `There is no figure ${number}.`);
      }
      const others = figures.filter((figure) => !lifted.includes(figure));
      const listing = others.map(({ number, caption }) => `Figure ${number}: ${clip(caption, 120)}`);
      if (others.length > 0) report.push(['Not saved:', ...listing].join('\n'));
      return { text: report.join('\n\n'), assets: saved };
    },
  );
}
