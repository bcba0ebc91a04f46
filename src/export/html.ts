/** One HTML file that holds the panels, the core and, unless it is the viewer, a session. See docs/reference/page.md. */
import { createHash } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { chargesOf } from '../core/accounting/bill/cost.ts';
import { bedrockModel, findOverride } from '../core/accounting/prices/price-table.ts';
import { modelOf } from '../core/accounting/prices/prices.ts';
import type { PriceOverrides } from '../core/log/price-overrides.ts';
import { MAX_FILE_BYTES } from '../core/log/recording-format.ts';
import { UserError } from '../core/log/user-error.ts';
import { type PagePart, partId } from '../core/protocol/page.ts';
import type { SessionIndex } from '../core/session/session-index.ts';

/** Base64 is a third longer, and a browser holds it as one string. */
const MAX_ZIPPED_BYTES = MAX_FILE_BYTES / 2;

/** What the build made for a browser. */
export interface PageCode {
  /** The only script that is not packed. It unpacks and starts the others. */
  loader: string;
  panel: string;
  style: string;
  worker: string;
  /** The tokenizer's vocabulary, as JSON. */
  tokens: string;
  pdf?: string;
}

export type PageContent = { title: string; recording: Uint8Array; prices: PriceOverrides } | { demo: Uint8Array };

/** All that shows until the panels' own style sheet is unpacked. */
const FIRST_STYLE = ':root{color-scheme:light dark}.page-notice{margin:2em;max-width:60ch;font:15px/1.5 system-ui}';

export function htmlParts(code: PageCode, content: PageContent): string[] {
  const isViewer = 'demo' in content;
  const title = isViewer ? 'Agent X-ray viewer' : `${escapeText(content.title)} · Agent X-ray`;
  const purpose = isViewer
    ? "It shows the calls, tokens and cost in a HAR file, a cassette, a trace or a coding agent's log."
    : 'It holds one run of an AI agent, with its calls, tokens and cost. The command <code>agent-xray inspect</code> reads this file too.';
  const packed = (...names: (keyof PageCode & PagePart)[]) =>
    names.flatMap((name) => (code[name] === undefined ? [] : part(name, gzipSync(code[name]))));
  return [
    `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policyFor(code)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta name="generator" content="Agent X-ray">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${FIRST_STYLE}</style>
</head>
<body data-view="page">
<noscript><main class="page-notice"><h1>${title}</h1>
<p>This page was made by Agent X-ray. ${purpose}</p>
<p>Open it in a browser with JavaScript turned on. It loads nothing and sends nothing.</p></main></noscript>
<div id="root"></div>
<script>${code.loader}</script>
`,
    // In the order in which they are needed, since the loader begins while the rest is still being parsed.
    ...packed('worker', 'panel', 'style'),
    ...(isViewer
      ? [part('demo', content.demo)]
      : [part('recording', inOneMember(content.recording)), part('prices', gzipSync(JSON.stringify(content.prices)))]),
    ...packed('tokens', 'pdf'),
    '</body>\n</html>\n',
  ];
}

/** The user's other overrides would name models that have nothing to do with the session. */
export function pricesUsedBy(index: SessionIndex): PriceOverrides {
  if (Object.keys(index.prices).length === 0) return {};
  const models = new Set([
    ...chargesOf(index).flatMap(({ model, exchange }) => [model, bedrockModel(exchange.url) ?? model]),
    ...index.calls.flatMap((call) => [
      modelOf(index, call),
      ...(call.response.advisors ?? []).map(({ model }) => model),
    ]),
  ]);
  const used = new Set([...models].map((model) => findOverride(model, index.prices)));
  return Object.fromEntries(Object.entries(index.prices).filter(([, override]) => used.has(override)));
}

/** A recording is many gzip streams joined, and a browser unzips only one. */
function inOneMember(recording: Uint8Array): Uint8Array {
  try {
    if (recording.length <= MAX_ZIPPED_BYTES)
      return gzipSync(gunzipSync(recording, { maxOutputLength: MAX_FILE_BYTES }));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_BUFFER_TOO_LARGE') throw error;
  }
  throw new UserError('invalid', 'The session is too large for a browser to open. Export it as a recording.');
}

function part(name: PagePart, zipped: Uint8Array): string {
  return `<script type="application/gzip" id="${partId(name)}">${Buffer.from(zipped).toString('base64')}</script>\n`;
}

/** No source names a place, so nothing can be fetched or sent. A worker from a blob is under the same policy. */
function policyFor({ loader, panel, pdf }: PageCode): string {
  const hashes = (...texts: (string | undefined)[]) =>
    texts.flatMap((text) =>
      text === undefined ? [] : `'sha256-${createHash('sha256').update(text).digest('base64')}'`,
    );
  return [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    // Brotli's decoder is WebAssembly.
    `script-src ${hashes(loader, panel, pdf).join(' ')} 'wasm-unsafe-eval'`,
    'worker-src blob:',
    // The toolkit adds one empty `<style>` when it registers.
    `style-src ${hashes(FIRST_STYLE, '').join(' ')}`,
    'font-src data:',
    'img-src blob: data:',
  ].join('; ');
}

function escapeText(text: string): string {
  return text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
