import { XMLParser } from 'fast-xml-parser';
import { z } from 'zod';
import type { Services } from '../options.ts';
import { joinUrl, oneLine, type Paper, parseArxivId, type SearchQuery, type SearchResults } from './paper.ts';
import { textOf, type Web } from './web.ts';

const text = z.string().catch('').transform(oneLine);
const feedSchema = z.object({
  feed: z.object({
    totalResults: z.coerce.number().catch(0),
    entry: z
      .array(
        z.object({
          id: text,
          title: text,
          summary: text,
          published: text,
          doi: text,
          author: z.array(z.object({ name: text })).catch([]),
        }),
      )
      .default([]),
  }),
});

function parseXml(xml: string): unknown {
  const parser = new XMLParser({
    removeNSPrefix: true,
    // One real title is "0".
    parseTagValue: false,
    htmlEntities: true,
    isArray: (name) => name === 'entry' || name === 'author',
  });
  try {
    return parser.parse(xml);
  } catch {
    return undefined;
  }
}

/** Reads the API's Atom feed. arXiv reports an error as a feed of one entry, and that is thrown. */
export function parseArxivFeed(xml: string, arxivUrl: string): SearchResults {
  const feed = feedSchema.safeParse(parseXml(xml)).data?.feed;
  if (!feed) throw new Error('arXiv answered with something other than a feed. Try again later, or use OpenAlex.');
  const error = feed.entry.find((entry) => entry.id.includes('/api/errors'));
  if (error) throw new Error(`arXiv refused the request: ${error.summary}. Mend it and try again.`);
  const papers = feed.entry.flatMap((entry): Paper[] => {
    const ids = parseArxivId(entry.id);
    if (!ids) return [];
    const paper = {
      ...ids,
      title: entry.title,
      authors: entry.author.map((author) => author.name).filter(Boolean),
      year: Number(entry.published.slice(0, 4)) || undefined,
      url: joinUrl(arxivUrl, `abs/${ids.id}`),
      doi: entry.doi.split(' ')[0] || undefined,
      abstract: entry.summary,
    };
    return [paper];
  });
  return { total: feed.totalResults, papers };
}

const FIELD = /\b(ti|au|abs|co|jr|cat|rn|all|submittedDate):/;
const OPERATOR = /^(AND|OR|ANDNOT)$/;
const STOP_WORD = /^(an?|and|are|for|in|is|of|on|or|the|to|with)$/;

/** arXiv joins bare words with OR, which buries the match, so plain words are all required. */
export function arxivSearchQuery({ query, fromYear }: Pick<SearchQuery, 'query' | 'fromYear'>): string {
  const terms = (query.match(/"[^"]+"|[\p{L}\p{N}][\p{L}\p{N}.'-]*/gu) ?? []).filter((term) => !STOP_WORD.test(term));
  const written = FIELD.test(query) || terms.length === 0 || terms.some((term) => OPERATOR.test(term));
  const search = written ? query : terms.map((term) => `all:${term}`).join(' AND ');
  return fromYear ? `(${search}) AND submittedDate:[${fromYear}01010000 TO 299912312359]` : search;
}

export function createArxiv(web: Web, services: Services) {
  async function query(parameters: Record<string, string>, signal?: AbortSignal): Promise<SearchResults> {
    const url = new URL(services.arxivApiUrl);
    for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
    const page = await web({ url: url.href, limit: 'arxivApiMs', service: 'arXiv', signal });
    return parseArxivFeed(textOf(page), services.arxivUrl);
  }

  return {
    search(search: SearchQuery, signal?: AbortSignal): Promise<SearchResults> {
      const sortBy = search.sort === 'newest' ? 'submittedDate' : 'relevance';
      const parameters = { search_query: arxivSearchQuery(search), max_results: String(search.limit) };
      return query({ ...parameters, sortBy, sortOrder: 'descending' }, signal);
    },

    async lookUp(versionedId: string, signal?: AbortSignal): Promise<Paper | undefined> {
      return (await query({ id_list: versionedId }, signal)).papers[0];
    },

    edition(kind: 'html' | 'pdf', versionedId: string, signal?: AbortSignal) {
      const url = joinUrl(services.arxivUrl, `${kind}/${versionedId}`);
      return web({ url, limit: 'arxivPaperMs', service: 'arXiv', signal });
    },

    /** A page names a picture from `/html/` or, if it is older, from its own folder. One on another site is not fetched. */
    async picture(source: string, versionedId: string, signal?: AbortSignal): Promise<Uint8Array | undefined> {
      const fromRoot = source.startsWith(versionedId.replace(/v\d+$/, ''));
      const base = new URL(joinUrl(services.arxivUrl, fromRoot ? 'html/' : `html/${versionedId}/`));
      const url = URL.parse(source, base);
      if (url?.origin !== base.origin) return undefined;
      const page = await web({ url: url.href, limit: 'arxivFigureMs', service: 'arXiv', signal });
      return page.status === 200 ? page.bytes : undefined;
    },
  };
}

export type Arxiv = ReturnType<typeof createArxiv>;
