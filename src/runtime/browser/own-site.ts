/**
 * Answers one Chrome's requests for the agent's own files, over DevTools, so that no port serves them.
 *
 * Chrome does not say who made a request that it has paused, and does not apply Cross-Origin-Resource-Policy to our
 * answer. It does decide which cookies go along, and sends a SameSite=Strict one only from the site's own pages and
 * from the address bar. That cookie is how another site's script tag, frame or link is told apart and refused.
 */
import { posix } from 'node:path';
import { messageOf } from '../../core/log/user-error.ts';
import { isOwnUrl, OWN_ORIGIN } from '../../core/protocol/own-url.ts';
import { percentDecoded } from '../../core/text/file-links.ts';
import type { Devtools } from './devtools.ts';
import { quote } from './guards.ts';
import { explainMissing, findFile, type OwnFile, type OwnFiles } from './own-files.ts';

interface Paused {
  requestId: string;
  request: { url: string; headers: Record<string, string> };
}

interface Reply {
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
}

const COOKIE = { name: 'same-site', value: 'yes', url: OWN_ORIGIN, httpOnly: true, secure: true, sameSite: 'Strict' };
const MAX_TOLD = 10;

/** Chrome shows any other text as it is, and would download some under their own types. */
const TYPES: Record<string, string> = {
  '.css': 'text/css',
  '.htm': 'text/html',
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.mjs': 'text/javascript',
  '.svg': 'image/svg+xml',
  '.vtt': 'text/vtt',
  '.wasm': 'application/wasm',
  '.webmanifest': 'application/manifest+json',
  '.xhtml': 'application/xhtml+xml',
  '.xml': 'application/xml',
};

function typeOf(path: string, { mimeType }: OwnFile): string {
  const named = TYPES[posix.extname(path).toLowerCase()];
  return mimeType === undefined ? `${named ?? 'text/plain'}; charset=utf-8` : (named ?? mimeType);
}

function plain(status: number, text: string): Reply {
  return { status, headers: { 'content-type': 'text/plain; charset=utf-8' }, body: Buffer.from(text) };
}

export class OwnSite {
  private readonly devtools: Devtools;
  private readonly readFiles: () => Promise<OwnFiles>;
  private readonly missing = new Set<string>();

  constructor(devtools: Devtools, readFiles: () => Promise<OwnFiles>) {
    this.devtools = devtools;
    this.readFiles = readFiles;
  }

  /** Asked of the browser and not of a page, it covers every tab, frame and worker from its first request. */
  async start(): Promise<void> {
    this.devtools.on('event', ({ method, params }) => {
      // The page may have gone by the time that it is answered.
      if (method === 'Fetch.requestPaused') this.answer(params as Paused).catch(() => {});
    });
    await this.devtools.send('Fetch.enable', { patterns: [{ urlPattern: `${OWN_ORIGIN}/*` }] });
  }

  /** Before each command, since the one before may have cleared the cookies. */
  async admit(): Promise<void> {
    await this.devtools.send('Storage.setCookies', { cookies: [COOKIE] });
  }

  /** Names, once, the files that pages have asked for in vain. */
  takeNews(): string[] {
    const paths = [...this.missing].sort();
    this.missing.clear();
    if (paths.length === 0) return [];
    const listed = paths.slice(0, MAX_TOLD).map((path) => quote(path));
    const more = paths.length > MAX_TOLD ? ` and ${paths.length - MAX_TOLD} more` : '';
    return [`The page asked for files that you do not have: ${listed.join(', ')}${more}.`];
  }

  private async answer({ requestId, request }: Paused): Promise<void> {
    const { status, headers, body } = await this.reply(request).catch((error: unknown) =>
      plain(500, `The file could not be read: ${messageOf(error)}`),
    );
    const all = { ...headers, 'cache-control': 'no-store' };
    await this.devtools.send('Fetch.fulfillRequest', {
      requestId,
      responseCode: status,
      responseHeaders: Object.entries(all).map(([name, value]) => ({ name, value })),
      body: Buffer.from(body).toString('base64'),
    });
  }

  private async reply(request: Paused['request']): Promise<Reply> {
    const header = (name: string) => Object.entries(request.headers).find(([key]) => key.toLowerCase() === name)?.[1];
    // A page may leave its cookies out of a request, but none can name another site as the referrer.
    const hasCookie = header('cookie')?.split('; ').includes(`${COOKIE.name}=${COOKIE.value}`);
    if (!hasCookie && !isOwnUrl(header('referer') ?? '')) {
      return plain(403, "Another site cannot open the session's files. Open the file by its path instead.");
    }
    // It would answer in our place, with old files and to anyone.
    if (header('service-worker')) return plain(403, "The session's files cannot be service workers.");

    const url = new URL(request.url);
    const asked = percentDecoded(url.pathname);
    const files = await this.readFiles();
    const path = findFile(files, asked) ?? '';
    const file = files.get(path);
    if (!file) {
      // Chrome asks for that one by itself.
      if (asked !== '/favicon.ico') this.missing.add(asked);
      return plain(404, explainMissing(files, asked));
    }
    // Without the slash, a folder's page would look for its neighbours one level up.
    if (path !== asked && !asked.endsWith('/')) {
      return { ...plain(302, ''), headers: { location: `${url.origin}${url.pathname}/${url.search}` } };
    }
    return { status: 200, headers: { 'content-type': typeOf(path, file) }, body: file.read() };
  }
}
