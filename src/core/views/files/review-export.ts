/** What an exported review's folder holds: the review, every file that it links to, and links that work on disk. */
import { UserError } from '../../log/user-error.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { linkedPath } from '../../text/file-links.ts';
import { createNamer } from './disk-names.ts';
import { fileTypeOf } from './file-types.ts';
import { filesAt, type PresentFile } from './files.ts';
import { textOfVersion } from './versions.ts';

/** `name` is relative, with forward slashes. `blob` is the hash of a binary. */
export type ExportEntry = { name: string } & ({ text: string } | { blob: string });

export interface ReviewExport {
  /** The review comes first. */
  entries: ExportEntry[];
  /** Paths that are linked to, but are not among the session's own files. */
  missing: string[];
}

/** The target of an inline link or image, of a reference definition, or of an HTML image. */
const LINK_TARGET =
  /(?<=\]\( ?|^ {0,3}\[(?!\^)[^\]\n]{1,200}\]: ?)(?:<[^<>\n]{1,1000}>|(?:[^\s()<>]|\([^\s()]{0,200}\)){1,1000})|(?<=<img [^<>]{0,200}src=")[^"\n]{1,1000}/gm;

/** What looks like a link in these is not one. */
const FENCED_CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|(?![\s\S]))/gm;
const CODE_OR_MATHS = /`[^`\n]+`|\$\$[^$]{1,2000}\$\$|(?<![\\$])\$(?![\s\d])[^$\n]{1,300}(?<!\s)\$/g;

function hrefBetween(fromName: string, toName: string): string {
  const [from, to] = [fromName.split('/').slice(0, -1), toName.split('/')];
  const shared = to.findIndex((name, at) => name !== from[at]);
  const names = [...from.slice(shared).fill('..'), ...to.slice(shared)];
  return names.map(encodeURIComponent).join('/').replaceAll('(', '%28').replaceAll(')', '%29');
}

function rewriteLinks(markdown: string, rewrite: (href: string) => string | undefined): string {
  const blank = (text: string) => ' '.repeat(text.length);
  const prose = markdown.replace(FENCED_CODE, blank).replace(CODE_OR_MATHS, blank);
  let result = '';
  let copiedTo = 0;
  for (const { index: start, 0: target } of prose.matchAll(LINK_TARGET)) {
    const end = start + target.length;
    const href = rewrite(markdown.slice(start, end).replace(/^<(.*)>$/, '$1'));
    if (href === undefined) continue;
    result += markdown.slice(copiedTo, start) + href;
    copiedTo = end;
  }
  return result + markdown.slice(copiedTo);
}

export function planReviewExport(index: SessionIndex, path: string, seq?: number): ReviewExport {
  const files = filesAt(index, seq);
  const review = files.get(path);
  if (!review) throw new UserError('not-found', `There is no file ${path}.`);
  const nameOf = createNamer();
  const wanted = new Set([review]);
  const missing = new Set<string>();

  function relink(from: PresentFile, href: string): string | undefined {
    const linked = linkedPath(from.path, href);
    if (linked === undefined) return undefined;
    const file = files.get(linked);
    // Memory is private, and a link that a model wrote must not publish it.
    if (file?.layer !== 'session') return void missing.add(linked);
    wanted.add(file);
    return hrefBetween(nameOf(from.path), nameOf(linked)) + (/#[^\s()]*$/.exec(href)?.[0] ?? '');
  }

  function entryOf(file: PresentFile): ExportEntry {
    const name = nameOf(file.path);
    if (file.content.mimeType !== undefined) return { name, blob: file.content.hash };
    const text = textOfVersion(index, file);
    const isMarkdown = fileTypeOf(file.path, undefined) === 'markdown';
    return { name, text: isMarkdown ? rewriteLinks(text, (href) => relink(file, href)) : text };
  }

  const entries: ExportEntry[] = [];
  // The set grows as links are found.
  for (const file of wanted) entries.push(entryOf(file));
  return { entries, missing: [...missing] };
}
