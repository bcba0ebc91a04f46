import type { Source } from '../state.ts';

/** What a search service knows about a paper. */
export interface Paper extends Pick<Source, 'id' | 'title' | 'authors' | 'year' | 'url' | 'doi'> {
  /** With its version, where the paper is on arXiv and the version is known. */
  versionedId?: string;
  abstract: string;
  citedBy?: number;
}

export interface SearchQuery {
  query: string;
  limit: number;
  sort: 'relevance' | 'newest' | 'most_cited';
  fromYear?: number;
}

export interface SearchResults {
  total: number;
  papers: Paper[];
}

export interface Picture {
  bytes: Uint8Array;
  mimeType: string;
}

export interface Figure {
  /** As printed: `3`, `A.1`. */
  number: string;
  caption: string;
  /** Where a PDF has it. */
  page?: number;
  /** One for each panel: an address as the page gives it, or the picture itself. */
  images: { source: string | Picture; caption?: string }[];
}

export function sourceOf({ id, title, authors, year, url, doi }: Paper): Source {
  return { id, title, authors, url, ...(year && { year }), ...(doi && { doi }), status: 'seen', quotes: [] };
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function joinUrl(base: string, path: string): string {
  return `${base.replace(/\/+$/, '')}/${path}`;
}
