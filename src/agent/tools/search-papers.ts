import { z } from 'zod';
import type { Services } from '../options.ts';
import type { Arxiv } from '../papers/arxiv.ts';
import { searchOpenAlex } from '../papers/openalex.ts';
import { type Paper, parseArxivId, sourceOf } from '../papers/paper.ts';
import type { Web } from '../papers/web.ts';
import { clip, defineTool } from './define-tool.ts';

const ABSTRACT_CHARS = 400;

function describe(paper: Paper): string {
  const facts = [
    paper.authors.slice(0, 3).join(', ') + (paper.authors.length > 3 ? ' et al.' : ''),
    paper.year,
    paper.citedBy !== undefined && `cited by ${paper.citedBy}`,
    !parseArxivId(paper.id) && 'not on arXiv, so it cannot be fetched',
  ];
  const lines = [`${paper.id}: ${paper.title}`, facts.filter(Boolean).join('; '), clip(paper.abstract, ABSTRACT_CHARS)];
  return lines.filter(Boolean).join('\n');
}

export function searchPapersTool(web: Web, arxiv: Arxiv, services: Services) {
  return defineTool(
    {
      name: 'search_papers',
      description:
        'Searches for papers and returns ids, titles and the start of each abstract. arXiv has the full texts; OpenAlex covers more fields and has citation counts. A result cannot be cited until it has been read with fetch_paper.',
      schema: z.object({
        query: z
          .string()
          .trim()
          .min(1)
          .max(500)
          .describe('A few keywords or "quoted phrases". arXiv also takes ti:, au:, cat:, AND, OR.'),
        source: z.enum(['arxiv', 'openalex']).optional().describe('Default: arxiv, or openalex for most_cited.'),
        sort: z.enum(['relevance', 'newest', 'most_cited']).optional(),
        from_year: z.number().int().min(1900).max(2999).optional(),
        limit: z.number().int().min(1).max(25).optional().describe('Default: 8.'),
      }),
    },
    async ({ query, source, sort = 'relevance', from_year, limit = 8 }, { signal, sources: known }) => {
      if (source === 'arxiv' && sort === 'most_cited') throw new Error('arXiv has no citation counts. Use openalex.');
      const search = { query, sort, limit, fromYear: from_year };
      const onOpenAlex = source === 'openalex' || sort === 'most_cited';
      const { total, papers } = await (onOpenAlex
        ? searchOpenAlex(web, services, search, signal)
        : arxiv.search(search, signal));
      const service = onOpenAlex ? 'OpenAlex' : 'arXiv';
      if (papers.length === 0) {
        return { text: `${service} has no match. Try fewer or broader words, or the other source.` };
      }
      const fresh = papers.filter((paper) => !Object.hasOwn(known, paper.id));
      return {
        text: [`${papers.length} of ${total} matches on ${service}.`, ...papers.map(describe)].join('\n\n'),
        sources: Object.fromEntries(fresh.map((paper) => [paper.id, sourceOf(paper)])),
      };
    },
  );
}
