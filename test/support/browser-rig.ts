/** The real agent-browser CLI and real Chromium, with pages of our own on loopback. */
import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
// @ts-expect-error -- the set-up scripts are plain JavaScript
import { findChromium, findHeadlessShell } from '../../scripts/lib/locations.mjs';
import { type BrowserInput, type BrowserSettings, BUILT_IN_BROWSER_SETTINGS } from '../../src/core/protocol/browser.ts';
import type { CliPlace } from '../../src/runtime/browser/cli.ts';
import type { BrowserSetup } from '../../src/runtime/browser/install.ts';
import type { ArgsOf, BrowserCall, BrowserTool } from '../../src/runtime/browser/schemas.ts';
import { SessionBrowser } from '../../src/runtime/browser/session-browser.ts';
import { installDir } from '../../src/runtime/paths.ts';
import { scrubbedEnv, tempDir } from './home.ts';

export const CLI_LAUNCHER = join(installDir(), 'node_modules', 'agent-browser', 'bin', 'agent-browser.js');

/** Everything has a fixed place, so that tests can aim at it. */
const FORM = `<!doctype html><title>Sign up</title>
<style>body { font: 20px sans-serif } body > *, form > * { position: absolute; left: 100px; margin: 0; width: 300px; height: 40px; box-sizing: border-box } form { left: 0; top: 0 }</style>
<h1 style="top: 30px">Sign up</h1>
<form action="/done">
  <input id="name" name="name" aria-label="Name" placeholder="Name" style="top: 100px">
  <input id="secret" name="secret" type="password" aria-label="Password" placeholder="Password" style="top: 160px">
  <select id="plan" aria-label="Plan" style="top: 220px"><option>Free<option>Team<option>--session</select>
  <button id="send" style="top: 280px">Send</button>
</form>
<button id="count" style="top: 340px" onclick="this.textContent = 'Count ' + ++clicks">Count 0</button>
<button id="ask" style="top: 400px" onclick="out.textContent = 'Answer: ' + prompt('Who?')">Ask</button>
<a id="popup" href="/other" target="_blank" style="top: 460px" onmouseover="out.textContent = 'Hovered'">Other</a>
<p id="out" style="top: 520px"></p>
<p style="top: 6000px" id="end">The end</p>
<script>let clicks = 0; console.warn('careful'); addEventListener('mousedown', (e) => document.body.dataset.at = e.clientX + ',' + e.clientY)</script>
<script>missing()</script>`;

export const SPOTS = {
  name: { x: 250, y: 120 },
  secret: { x: 250, y: 180 },
  count: { x: 250, y: 360 },
  ask: { x: 250, y: 420 },
};

/** `/` is the form and `/hang` never answers. Any other path has its page in `pages`, or else shows its own address. */
export async function servePages(pages: Record<string, string> = {}) {
  const requests: string[] = [];
  const server = await serveOnLoopback(async ({ url = '' }, response) => {
    requests.push(url);
    if (url === '/hang') return;
    const plain = `<title>Other</title><p>You asked for ${url.replaceAll('<', '&lt;')}</p>`;
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end({ '/': FORM, ...pages }[url] ?? plain);
  });
  return { ...server, requests };
}

/** Chromium draws parts of its own toolbar as web pages, even headless. The last list wins, so this repeats the CLI's. */
const NO_TOOLBAR =
  '--disable-features=Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,WebUIReloadButton,PreloadTopChromeWebUI';

/** Chromium behind a script that keeps it to loopback. `firstRule` may give a loopback server a name. */
export function loopbackChrome(
  firstRule = 'EXCLUDE localhost',
  flags = '',
  chromium: string | undefined = findChromium(),
): string {
  if (!chromium) throw new Error('Chromium is not installed: `npm test` sets it up.');
  if (process.platform === 'win32') return chromium;
  const path = join(tempDir('chrome'), 'chrome');
  const rules = `--host-resolver-rules=${firstRule}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`;
  writeFileSync(
    path,
    `#!/bin/sh\necho $$ > "$TMPDIR/chrome.pid"\nexec "${chromium}" "${rules}" --disable-gpu ${flags} "$@" ${NO_TOOLBAR}\n`,
    {
      mode: 0o755,
    },
  );
  return path;
}

export function browserEnv(chrome = loopbackChrome()): Record<string, string> {
  return scrubbedEnv(undefined, { AGENT_XRAY_BROWSER_CLI: CLI_LAUNCHER, AGENT_XRAY_CHROMIUM: chrome });
}

/** With the headless shell, which starts far more cheaply, for a test of the session around a browser. */
export function lightBrowserEnv(): Record<string, string> {
  return browserEnv(loopbackChrome(undefined, undefined, findHeadlessShell()));
}

export function chromePid(folder: string): number {
  return Number(readFileSync(join(folder, 'chrome.pid'), 'utf8'));
}

export function click({ x, y }: { x: number; y: number }): BrowserInput[] {
  return (['down', 'up'] as const).map((type) => ({ type, x, y, button: 'left', clicks: 1, modifiers: 0 }));
}

export function keys(...names: string[]): BrowserInput[] {
  const codes: Record<string, number> = { Enter: 13, Tab: 9, Backspace: 8 };
  return names.flatMap((key) =>
    (['keyDown', 'keyUp'] as const).map((type) => ({ type, key, code: '', keyCode: codes[key] ?? 0, modifiers: 0 })),
  );
}

/** A session's browser with no session around it. */
export class BrowserRig {
  readonly setup: BrowserSetup;
  readonly browser: SessionBrowser;
  readonly userActions: string[] = [];
  /** The agent's text files, by path. */
  readonly files: Record<string, string> = {};
  place?: CliPlace;

  constructor(settings: Partial<BrowserSettings> = {}, sessionId = 'one') {
    const all = { ...BUILT_IN_BROWSER_SETTINGS, ...settings };
    this.setup = { settings: all, env: browserEnv() };
    this.browser = new SessionBrowser({
      sessionId,
      setup: () => this.setup,
      files: async () =>
        new Map(Object.entries(this.files).map(([path, text]) => [path, { read: () => Buffer.from(text) }])),
      onUserAction: (_, text) => void this.userActions.push(text),
      onPlace: async (place) => void (this.place = place ?? this.place),
    });
  }

  call<Tool extends BrowserTool>(tool: Tool, args: ArgsOf<Tool>, signal = new AbortController().signal) {
    return this.browser.call({ tool, args } as BrowserCall, signal);
  }

  /** The text of a call that must succeed. */
  async ok<Tool extends BrowserTool>(tool: Tool, args: ArgsOf<Tool>): Promise<string> {
    const { text, isError } = await this.call(tool, args);
    assert.ok(!isError, text);
    return text;
  }

  async fails<Tool extends BrowserTool>(tool: Tool, args: ArgsOf<Tool>, message: RegExp): Promise<void> {
    const { text, isError } = await this.call(tool, args);
    assert.match(text, message);
    assert.ok(isError, text);
  }

  async evaluate(script: string): Promise<unknown> {
    const text = await this.ok('browser_run', { command: ['eval', script] });
    return JSON.parse(text.slice(text.indexOf('{\n'))).result;
  }
}
