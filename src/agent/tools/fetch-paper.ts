import { z } from 'zod';
import { textFile } from '../channels.ts';
import { findSource } from '../citations/references.ts';
import { sha256 } from '../hash.ts';
import type { AgentOptions } from '../options.ts';
import type { Arxiv } from '../papers/arxiv.ts';
import { fileNameOf, parseArxivId, sourceOf } from '../papers/paper.ts';
import { type ReadPaper, readPaperHere } from '../papers/read-paper.ts';
import type { Source, Workspace } from '../state.ts';
import { defineTool } from './define-tool.ts';

/** About 6,000 tokens. */
const PAGE_CHARS = 24_000;

export function pdfPath(versionedId: string): string {
  return `/papers/${fileNameOf(versionedId)}.pdf`;
}

/** The paper's text as it was fetched. A file that anyone has changed since is no evidence. */
export function savedText({ text }: Source, files: Workspace['files']): string | undefined {
  const content = text && files[text.path]?.content;
  return content !== undefined && sha256(content) === text?.sha256 ? content : undefined;
}

/** Cuts between paragraphs where it can. */
function paginate(text: string): string[] {
  const pages: string[] = [];
  let rest = text;
  while (rest.length > PAGE_CHARS) {
    const gap = rest.lastIndexOf('\n\n', PAGE_CHARS);
    const end = gap > PAGE_CHARS / 2 ? gap : PAGE_CHARS;
    pages.push(rest.slice(0, end));
    rest = rest.slice(end).trimStart();
  }
  return [...pages, rest];
}

function present({ id, text: saved }: Source, text: string, wanted: number): string {
  const pages = paginate(text);
  const page = Math.min(wanted, pages.length);
  const edition =
    saved?.edition === 'pdf' ? 'the PDF (no HTML edition; maths and tables may be garbled)' : 'the HTML edition';
  const head = `${id}, page ${page} of ${pages.length}, from ${edition}. The whole text is in ${saved?.path}.`;
  const foot = page < pages.length ? `For more, call fetch_paper with page ${page + 1}.` : 'End of the paper.';
  return `${head}\n\n${pages[page - 1]?.trimEnd()}\n\n${foot}`;
}

async function download(arxiv: Arxiv, readPaper: ReadPaper, versionedId: string, signal?: AbortSignal) {
  const html = await arxiv.edition('html', versionedId, signal);
  const body = html.status === 200 && (await readPaper('htmlText', html.bytes, signal));
  if (body) return { body };

  const pdf = await arxiv.edition('pdf', versionedId, signal);
  if (pdf.status !== 200) return { problem: `arXiv answered ${pdf.status} for its PDF` };
  try {
    const text = await readPaper('pdfText', pdf.bytes, signal);
    return text ? { body: text, pdf: pdf.bytes } : { problem: 'its PDF is a scan with no text' };
  } catch (error) {
    if (signal?.aborted) throw error;
    return { problem: `its PDF could not be read (${error instanceof Error ? error.message : String(error)})` };
  }
}

export function fetchPaperTool(arxiv: Arxiv, { assets, now, readPaper = readPaperHere }: AgentOptions) {
  return defineTool(
    {
      name: 'fetch_paper',
      description:
        'Reads an arXiv paper, a page of about 6,000 tokens at a time, with its maths as TeX. It saves the whole text in /papers/, where grep can search it, and lets you cite the paper.',
      schema: z.object({
        id: z.string().describe('An arXiv id or link, such as 2401.12345.'),
        page: z.number().int().min(1).optional().describe('Default: 1.'),
      }),
    },
    async ({ id: name, page = 1 }, { files, sources, signal }) => {
      const known = findSource(sources, name);
      const wanted = parseArxivId(name) ?? parseArxivId(known?.id ?? '');
      if (!wanted) {
        throw new Error(`"${name}" is not an arXiv id, and only arXiv papers can be read. Search arXiv for its title.`);
      }
      const sameVersion = [wanted.id, known?.text?.versionedId].includes(wanted.versionedId);
      const saved = known && sameVersion ? savedText(known, files) : undefined;
      if (known && saved) return { text: present(known, saved, page) };

      const paper = await arxiv.lookUp(wanted.versionedId, signal);
      if (!paper) throw new Error(`arXiv has no paper ${wanted.versionedId}. Find its id with search_papers.`);
      const versionedId = paper.versionedId ?? paper.id;
      const { body, pdf, problem } = await download(arxiv, readPaper, versionedId, signal);
      if (!body) {
        return {
          text: `${paper.id} has no HTML edition, and ${problem}. It does not count as read and cannot be cited: choose another paper, or tell the user. Its abstract:\n\n${paper.abstract}`,
          sources: { [paper.id]: sourceOf(paper) },
        };
      }

      const content =
        `# ${paper.title}\n\n${paper.authors.join(', ')}. arXiv:${versionedId}\n\n${body}\n`.toWellFormed();
      const path = `/papers/${fileNameOf(paper.id)}.md`;
      const source: Source = {
        ...sourceOf(paper),
        status: 'read',
        text: { path, edition: pdf ? 'pdf' : 'html', versionedId, sha256: sha256(content) },
      };
      if (pdf) await assets.put(pdfPath(versionedId), pdf, 'application/pdf');
      return {
        text: present(source, content, page),
        files: { [path]: textFile(content, now(), files[path]) },
        sources: { [paper.id]: source },
        ...(pdf && { assets: { [pdfPath(versionedId)]: { mimeType: 'application/pdf', sizeBytes: pdf.length } } }),
      };
    },
  );
}
