/** The agent's own files as a web site: which address means which file. No path here ever reaches the disk. */
import { posix } from 'node:path';
import { isOwnUrl, OWN_ORIGIN } from '../../core/protocol/own-url.ts';
import { percentDecoded } from '../../core/text/file-links.ts';
import { quote, refuse } from './guards.ts';

export interface OwnFile {
  /** A binary's. A text file has none. */
  mimeType?: string;
  read(): Uint8Array;
}

export type OwnFiles = Map<string, OwnFile>;

const PAGE = /\.html?$/i;
const MAX_LISTED_PAGES = 10;

/** The file at `path`, or the index page of the folder there. */
export function findFile(files: OwnFiles, path: string): string | undefined {
  return [path, posix.join(path, 'index.html')].find((each) => files.has(each));
}

export function explainMissing(files: OwnFiles, path: string): string {
  const pages = [...files.keys()].filter((each) => PAGE.test(each)).sort();
  const more = pages.length > MAX_LISTED_PAGES ? ` and ${pages.length - MAX_LISTED_PAGES} more` : '';
  const offer =
    pages.length === 0
      ? 'The session has no HTML file yet.'
      : `The session's pages are ${pages.slice(0, MAX_LISTED_PAGES).join(', ')}${more}.`;
  return `There is no file ${quote(path)} to open. The browser opens the session's own files, never the computer's. ${offer}`;
}

/** The path that `text` can only mean, with any query and fragment. */
function plainPath(text: string): string | undefined {
  const own = text.replace(/^(https?:\/\/)?/i, 'https://');
  if (isOwnUrl(own)) return own.slice(OWN_ORIGIN.length);
  // With two slashes, as in file://site/index.html, the first name is meant as a folder.
  if (/^file:/i.test(text)) return text.replace(/^file:(\/\/localhost(?=\/))?/i, '');
  return /^(\/(?!\/)|\.\.?\/|[^/:?#]+\.html?([?#]|$))/i.test(text) ? text : undefined;
}

/** The address of the file that `text` names, which must exist. A text that names no file comes back as it is. */
export async function resolveAddress(text: string, readFiles: () => Promise<OwnFiles>): Promise<string> {
  const plain = plainPath(text.trim());
  if (plain === undefined && /^(\/\/|[^/]*:)/.test(text.trim())) return text;
  const files = await readFiles();
  const written = `/${(plain ?? text.trim()).replace(/^[/\\]+/, '')}`;
  // A file's name may hold what an address reads as a query, a fragment or an escape.
  const url = new URL(OWN_ORIGIN + (files.has(written) ? written.replace(/[%?#]/g, encodeURIComponent) : written));
  const path = percentDecoded(url.pathname);
  if (plain === undefined && !files.has(path) && !isInOwnFolder(files, path)) return text;
  return findFile(files, path) ? url.href : refuse(explainMissing(files, path));
}

/** Tells site/about.html from a host and a path. A folder that is named like a domain does not hide that domain. */
function isInOwnFolder(files: OwnFiles, path: string): boolean {
  const [folder] = /^\/[^/.]+\//.exec(path) ?? [];
  return folder !== undefined && [...files.keys()].some((each) => each.startsWith(folder));
}
