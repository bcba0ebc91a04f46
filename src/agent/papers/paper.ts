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

const KINDS = [
  { mimeType: 'image/png', extension: 'png', start: /^\x89PNG/ },
  { mimeType: 'image/jpeg', extension: 'jpg', start: /^\xff\xd8\xff/ },
  { mimeType: 'image/gif', extension: 'gif', start: /^GIF8/ },
  { mimeType: 'image/webp', extension: 'webp', start: /^RIFF.{4}WEBP/s },
  { mimeType: 'image/svg+xml', extension: 'svg', start: /^(?!.*<html\b.*<svg).*<svg[\s>]/is },
];

/** Goes by the bytes, since a server can answer an image's address with an error page. */
export function recognizePicture(bytes: Uint8Array): (Picture & { extension: string }) | undefined {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString('latin1');
  const kind = KINDS.find(({ start }) => start.test(head));
  return kind && { bytes, mimeType: kind.mimeType, extension: kind.extension };
}

/** A new id (`2401.12345`) or an old one (`hep-th/9901001`, `math.CA/0611800`), then an optional version. */
export const ARXIV_ID = String.raw`(?:\d{4}\.\d{4,5}|[a-z]+(?:-[a-z]+)?(?:\.[a-z]{2})?/\d{7})(?:v\d+)?`;

const WRAPPED_ID = new RegExp(
  String.raw`^(?:arxiv: ?|\S*/(?:abs|pdf|html)/|(?:\S*/|doi:)?10\.48550/arxiv\.)?(${ARXIV_ID})(?:\.pdf)?/?(?:[?#]\S*)?$`,
  'i',
);

/** Reads an id out of an id, a link or arXiv's DOI. `id` has no version, since all versions are one paper. */
export function parseArxivId(text: string): { id: string; versionedId: string } | undefined {
  const found = WRAPPED_ID.exec(text.trim())?.[1];
  if (found === undefined) return undefined;
  const versionedId = found.toLowerCase().replace(/\.[a-z]{2}\//, '/');
  return { id: versionedId.replace(/v\d+$/, ''), versionedId };
}

/** An id as a file name: old ones hold a slash. */
export function fileNameOf(id: string): string {
  return id.replaceAll('/', '_');
}
