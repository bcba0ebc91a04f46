import { z } from 'zod';
import type { Services } from '../options.ts';
import { joinUrl, oneLine, type Paper, parseArxivId, type SearchQuery, type SearchResults } from './paper.ts';
import { textOf, type Web } from './web.ts';

const optionalText = z.string().optional().catch(undefined);
const optionalNumber = z.number().optional().catch(undefined);
const workSchema = z.object({
  id: z.string(),
  doi: optionalText,
  title: optionalText,
  publication_year: optionalNumber,
  cited_by_count: optionalNumber,
  authorships: z.array(z.object({ author: z.object({ display_name: optionalText }) })).catch([]),
  locations: z.array(z.object({ landing_page_url: optionalText, pdf_url: optionalText })).catch([]),
  // Not a record schema, which would trip over words such as "constructor".
  abstract_inverted_index: z.unknown().optional(),
});
const replySchema = z.object({ meta: z.object({ count: z.number() }), results: z.array(workSchema) });
const errorSchema = z.object({ message: z.string() });

function abstractOf(index: unknown): string {
  const placed = Object.entries(index ?? {}).flatMap(([word, positions]) =>
    Array.isArray(positions) ? positions.map((position) => ({ word, position: Number(position) })) : [],
  );
  return placed
    .sort((a, b) => a.position - b.position)
    .map(({ word }) => word)
    .join(' ');
}

function paperOf(work: z.infer<typeof workSchema>, arxivUrl: string): Paper {
  const links = [work.doi, ...work.locations.flatMap((location) => [location.landing_page_url, location.pdf_url])];
  const arxivId = links.map((link) => (link && /arxiv/i.test(link) ? parseArxivId(link)?.id : undefined)).find(Boolean);
  return {
    id: arxivId ?? work.id.slice(work.id.lastIndexOf('/') + 1),
    title: oneLine(work.title ?? 'Untitled'),
    authors: work.authorships.flatMap(({ author }) => author.display_name ?? []),
    year: work.publication_year,
    url: arxivId ? joinUrl(arxivUrl, `abs/${arxivId}`) : (work.doi ?? work.id),
    doi: work.doi?.replace(/^https?:\/\/doi\.org\//, ''),
    abstract: abstractOf(work.abstract_inverted_index),
    citedBy: work.cited_by_count,
  };
}

function parseJson(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function parseOpenAlexWorks(json: string, arxivUrl: string): SearchResults {
  const body = parseJson(json);
  const reply = replySchema.safeParse(body).data;
  if (reply) return { total: reply.meta.count, papers: reply.results.map((work) => paperOf(work, arxivUrl)) };
  const message = errorSchema.safeParse(body).data?.message;
  if (message) throw new Error(`OpenAlex refused the request: ${message}`);
  throw new Error('OpenAlex answered with something other than a list of works. Try again later, or use arXiv.');
}

const SORTS = { relevance: 'relevance_score:desc', newest: 'publication_date:desc', most_cited: 'cited_by_count:desc' };

export async function searchOpenAlex(web: Web, services: Services, search: SearchQuery, signal?: AbortSignal) {
  const parameters = new URLSearchParams({
    // Wildcards are a 400 here.
    search: oneLine(search.query.replace(/[*?]/g, ' ')),
    select: Object.keys(workSchema.shape).join(','),
    per_page: String(search.limit),
    sort: SORTS[search.sort],
    ...(search.fromYear && { filter: `publication_year:>${search.fromYear - 1}` }),
  });
  const url = joinUrl(services.openAlexUrl, `works?${parameters.toString()}`);
  const headers = services.openAlexKey ? { authorization: `Bearer ${services.openAlexKey}` } : undefined;
  const page = await web({ url, headers, limit: 'openAlexMs', service: 'OpenAlex', signal });
  return parseOpenAlexWorks(textOf(page), services.arxivUrl);
}
