/** How references are written, and how to find those that `cite` never issued. Pure, for the editor's diagnostics too. */
import { ARXIV_ID, parseArxivId } from '../papers/paper.ts';
import type { Source, Sources } from '../state.ts';

export interface UnissuedReference {
  /** Offsets into the Markdown in UTF-16 units, as `TextDocument.positionAt` takes them. `end` is exclusive. */
  start: number;
  end: number;
  text: string;
  reason: string;
}

function escapeMarkdown(text: string): string {
  return text.replace(/[\\[\]<>*`]/g, '\\$&');
}

/** A collective author, such as a "Sample Team", has no surname and is named in full. */
const COLLECTIVE = /\b(Collaboration|Committee|Consortium|Group|Project|Team)\b/;

function surnameOf(name: string): string {
  if (COLLECTIVE.test(name)) return name;
  const words = name.replace(/,? (Jr|Sr|II|III|IV)\.?$/, '').split(' ');
  return name.includes(', ') && words[0]?.endsWith(',') ? words[0].slice(0, -1) : (words.at(-1) ?? name);
}

/** It depends on the paper alone, so subagents that never meet issue the same one. */
export function referenceTo({ id, authors, year, url }: Source): string {
  const surnames = authors.map(surnameOf);
  const names = surnames.length > 2 ? `${surnames[0]} et al.` : surnames.join(' and ') || id;
  return `[${escapeMarkdown(names)}, ${year ?? 'n.d.'}](${url})`;
}

export function bibliographyEntry({ id, authors, year, title, url, text }: Source): string {
  const names = authors.length > 6 ? `${authors.slice(0, 6).join(', ')} et al.` : authors.join(', ');
  const link = `[arXiv:${text?.versionedId ?? id}](${url})`;
  return `- ${escapeMarkdown(names)} (${year ?? 'n.d.'}). *${escapeMarkdown(title)}*. ${link}`;
}

/** Finds a source by any of its names: an id of any version, a link or a DOI. */
export function findSource(sources: Sources, name: string): Source | undefined {
  const id = parseArxivId(name)?.id ?? name.trim();
  const doi = /10\.\d{4,9}\/\S+/.exec(name)?.[0].toLowerCase();
  return Object.values(sources).find(
    (source) => source.id === id || source.url === id || (doi !== undefined && source.doi?.toLowerCase() === doi),
  );
}

const FENCED_CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))/gm;
const CODE_OR_MATHS = /`[^`\n]+`|\$\$[^$]{1,2000}\$\$|(?<![\\$])\$(?![\s\d])[^$\n]{1,300}(?<!\s)\$/g;
const LINK = /(?<!!)\[((?:[^[\]\\\n]|\\.){0,300})\]\(<?((?:[^\s()<>]|\([^\s()]*\)){1,500})>?(?: "[^"\n]*")?\)/g;
const PAPER_NAME = new RegExp(
  String.raw`(?:https?://[^\s/]{1,100}|\barxiv\.org)/(?:abs|pdf|html)/${ARXIV_ID}|\barxiv: ?${ARXIV_ID}|(?:https?://(?:dx\.)?doi\.org/|\bdoi: ?)10\.\d{4,9}/[^\s<>\]]*[^\s<>\]).,;]|https?://openalex\.org/W\d+`,
  'gi',
);
const NAME = String.raw`\p{Lu}[\p{L}'’-]{1,40}`;
const AUTHOR_YEAR = new RegExp(
  String.raw`(?<!\p{L})(${NAME})(?: et al\.?,? \(?| (?:and|&) ${NAME}(?:, | \()|(?<=[(;[] ?${NAME}), )((?:19|20)\d\d)(?!\d)`,
  'gu',
);
const MONTH = /^(January|February|March|April|May|June|July|August|September|October|November|December)$/;
const KEYED = /(?<![\w\]\\!])\[(?:@[^\]\n]{1,100}|[1-9]\d{0,2}(?: ?[,–-] ?[1-9]\d{0,2}){0,20})\](?![(:[])/g;

function whyUnissued(source: Source | undefined): string | undefined {
  if (!source) return 'This paper was never found or read in this session.';
  if (source.status === 'seen') return 'This paper was seen in a search, but never read.';
  return source.quotes.length === 0 ? 'This paper was read, but cite never issued a reference to it.' : undefined;
}

function blank(text: string): string {
  return ' '.repeat(text.length);
}

/** The Markdown with its code and maths blanked out, and every offset as it was. */
export function proseOf(markdown: string): string {
  return markdown.replace(FENCED_CODE, blank).replace(CODE_OR_MATHS, blank);
}

function isIssued(source: Source): boolean {
  return source.quotes.length > 0;
}

/** The sources with an issued reference that a text mentions, by first author. */
export function citedSources(markdown: string, sources: Sources): Source[] {
  const named = new Set((proseOf(markdown).match(PAPER_NAME) ?? []).map((name) => findSource(sources, name)));
  const order = (source: Source) => referenceTo(source).normalize('NFKD').toLowerCase();
  return Object.values(sources)
    .filter((source) => isIssued(source) && (named.has(source) || markdown.includes(referenceTo(source))))
    .sort((a, b) => (order(a) < order(b) ? -1 : 1));
}

export function findUnissuedReferences(markdown: string, sources: Sources): UnissuedReference[] {
  const issued = Object.values(sources).filter(isIssued);
  const found: UnissuedReference[] = [];
  let rest = markdown;
  for (const source of issued)
    rest = rest.replaceAll(bibliographyEntry(source), blank).replaceAll(referenceTo(source), blank);
  rest = proseOf(rest);

  /** Flags the matches that `judge` gives a reason for, and blanks them so that no later pattern flags them again. */
  function flag(pattern: RegExp, judge: (text: string, first: string, second: string) => string | undefined): void {
    rest = rest.replace(pattern, (text: string, ...more: unknown[]) => {
      const reason = judge(text, String(more[0]), String(more[1]));
      if (reason === undefined) return text;
      const start = Number(more.find((value) => typeof value === 'number'));
      const end = start + text.length;
      found.push({ start, end, text: markdown.slice(start, end), reason });
      return blank(text);
    });
  }

  flag(LINK, (_, label, url) => {
    const source = findSource(sources, url);
    const scholarly = source || url.search(PAPER_NAME) >= 0 || `[${label}`.search(AUTHOR_YEAR) >= 0;
    return scholarly ? whyUnissued(source) : undefined;
  });
  flag(PAPER_NAME, (name) => whyUnissued(findSource(sources, name)));
  flag(AUTHOR_YEAR, (_, surname, year) => {
    const matches = (source: Source) =>
      String(source.year) === year &&
      surnameOf(source.authors[0] ?? '')
        .split(' ')
        .includes(surname);
    return MONTH.test(surname) || issued.some(matches)
      ? undefined
      : 'cite issued no reference with this author and year.';
  });
  flag(KEYED, () => 'cite issues links, so this reference was typed by hand and is unchecked.');
  return found.sort((a, b) => a.start - b.start);
}
