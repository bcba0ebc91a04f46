import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BrowserContext, Page } from 'playwright-core';
import { launchChromium } from './editor-browser.ts';
import { type Evidence, saveEvidence, witnesses } from './editor-failures.ts';
import { type EditorServer, prepareExtensions, type Settings, startEditorServer, writeFiles } from './editor-server.ts';
import { EditorWindow, type Size } from './editor-window.ts';
import { eventually, PATIENCE_MS } from './eventually.ts';
import { scrubbedEnv, tempDir } from './home.ts';

const THEMES = {
  dark: { id: 'Dark Modern', selector: '.vs-dark' },
  light: { id: 'Light Modern', selector: '.vs' },
  'high-contrast': { id: 'Default High Contrast', selector: '.hc-black' },
  'high-contrast-light': { id: 'Default High Contrast Light', selector: '.hc-light' },
};

type Theme = keyof typeof THEMES;

interface EditorOptions {
  settings?: Settings;
  /** Added to the scrubbed environment of the extension host and its terminals. */
  env?: NodeJS.ProcessEnv;
  /** The files of the folder that is opened, by relative path. */
  files?: Record<string, string | Uint8Array>;
  /** AGENT_XRAY_HOME. Give it to share a store with the CLI or with an earlier editor. */
  home?: string;
  theme?: Theme;
  size?: Size;
  /** Leaves workspace trust on, so that the folder opens untrusted. */
  workspaceTrust?: boolean;
  /** The folder of a built extension to run in place of ours. */
  extension?: string;
  /** Keeps the whole browser, as a user has it. For taking times. */
  stock?: boolean;
}

/** The first window of an editor, which also owns the editor's processes. */
export class Editor extends EditorWindow {
  readonly home: string;
  readonly workspace: string;
  readonly #server: EditorServer;
  readonly #context: BrowserContext;
  readonly #windows: EditorWindow[] = [this];
  readonly #witness = { isOpen: true, collect: () => this.evidence() };
  #lastEvidence: Evidence | undefined;

  constructor(page: Page, server: EditorServer, home: string, workspace: string) {
    super(page);
    this.home = home;
    this.workspace = workspace;
    this.#server = server;
    this.#context = page.context();
    witnesses.add(this.#witness);
  }

  urlOf(folder: string): string {
    return `${this.#server.origin}/?folder=${encodeURIComponent(folder)}`;
  }

  /** Another window, with an extension host of its own and the same home, settings and secrets. */
  async openWindow(folder = tempDir('workspace')): Promise<EditorWindow> {
    const window = new EditorWindow(await this.#context.newPage());
    this.#windows.push(window);
    await window.open(this.urlOf(folder));
    return window;
  }

  /** Changes settings from outside. The editor notices a moment later. */
  updateSettings(changes: Settings): void {
    this.#server.updateSettings(changes);
  }

  /** The editor backs unsaved text up a second after the last key, and a reload before that loses it. */
  backedUp(text: string): Promise<void> {
    return eventually(() => {
      const entries = readdirSync(this.#server.backupsDir, { recursive: true, withFileTypes: true });
      const files = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
      assert.ok(files.some((file) => readFileSync(file, 'utf8').endsWith(text)));
    });
  }

  async setTheme(theme: Theme): Promise<void> {
    this.updateSettings({ 'workbench.colorTheme': THEMES[theme].id });
    await this.page.locator(`.monaco-workbench${THEMES[theme].selector}`).waitFor();
    // Webviews hear of it later, by message.
    for (const frame of this.page.frames()) {
      const body = frame.locator('body[data-view]');
      if ((await body.count()) > 0)
        await frame.locator(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor({ state: 'attached' });
    }
  }

  async evidence(): Promise<Evidence> {
    if (this.#lastEvidence) return this.#lastEvidence;
    const shots = await Promise.allSettled(this.#windows.map(({ page }) => page.screenshot({ timeout: 10_000 })));
    return {
      pictures: shots.flatMap((shot) => (shot.status === 'fulfilled' ? [shot.value] : [])),
      errors: this.#windows.flatMap(({ errors }) => errors),
      logsDir: this.#server.logsDir,
    };
  }

  async dispose(): Promise<void> {
    // A test may close its editor before Mocha knows that it failed.
    this.#lastEvidence = await this.evidence();
    this.#witness.isOpen = false;
    await Promise.all([this.#context.browser()?.close(), this.#server.dispose()]);
  }
}

/** Starts an editor on a blank page. Only the runner of extension host tests needs this step alone. */
export async function launchEditor(options: EditorOptions & { extensionsDir: string }): Promise<Editor> {
  const { home = tempDir('home'), theme = 'dark', size = { width: 1440, height: 900 } } = options;
  const workspace = tempDir('workspace');
  writeFiles(workspace, options.files ?? {});
  const env = scrubbedEnv(home, options.env);
  // A long prompt wraps while the terminal's panel is opening. The editor then loses its place on the screen, from
  // which it reads the line of the first command.
  writeFiles(env.HOME, { '.bashrc': "PS1='$ '\n" });
  const server = await startEditorServer({
    extensionsDir: options.extensionsDir,
    env,
    settings: { 'workbench.colorTheme': THEMES[theme].id, ...options.settings },
    workspaceTrust: options.workspaceTrust,
  });
  try {
    const browser = await launchChromium({ stock: options.stock });
    const context = await browser.newContext({
      viewport: size,
      locale: 'en-US',
      // Or code-server would compress the workbench's 16 MB for each window.
      extraHTTPHeaders: options.stock ? {} : { 'accept-encoding': 'identity' },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    context.setDefaultTimeout(PATIENCE_MS);
    return new Editor(await context.newPage(), server, home, workspace);
  } catch (error) {
    await server.dispose();
    throw error;
  }
}

/** Starts the real editor with the extension installed and a new folder open. Call `dispose` when done. */
export async function startEditor(options: EditorOptions = {}): Promise<Editor> {
  const editor = await launchEditor({ ...options, extensionsDir: await prepareExtensions(options.extension) });
  try {
    await editor.open(editor.urlOf(editor.workspace));
    return editor;
  } catch (error) {
    const dir = saveEvidence('editor did not start', await editor.evidence());
    await editor.dispose();
    throw new Error(`The editor did not start: see ${dir}`, { cause: error });
  }
}
