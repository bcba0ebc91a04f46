/** Works the editor's debugger as a user would. */
import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import type { Editor } from './editor.ts';
import { eventually } from './eventually.ts';

export class DebugDriver {
  readonly #editor: Editor;
  readonly toolbar: Locator;
  readonly terminal: Locator;

  constructor(editor: Editor) {
    this.#editor = editor;
    this.toolbar = editor.page.locator('.debug-toolbar');
    this.terminal = editor.page.locator('.terminal-wrapper.active .xterm-rows');
  }

  tab(name: string | RegExp): Locator {
    return this.#editor.page.locator('.tabs-container .tab', { hasText: name });
  }

  document(name: string): Locator {
    return this.#editor.page.locator(`.editor-instance .monaco-editor[data-uri$="${name}"]`);
  }

  /** A row of the view with this class: `debug-breakpoints`, `debug-call-stack` or `debug-variables`. */
  row(view: string, text: string | RegExp): Locator {
    return this.#editor.page.locator(`.${view} .monaco-list-row`, { hasText: text }).first();
  }

  async openFile(name: string): Promise<void> {
    await this.#editor.runCommand('Go to File...');
    await this.#editor.quickInput.locator('input').first().fill(name);
    await this.#editor.pick(name);
    await this.document(name).waitFor();
  }

  async addBreakpoint(form: string, value: string): Promise<void> {
    await this.#editor.runCommand('Add Agent Breakpoint…');
    await this.#editor.pick(form);
    await this.#editor.answer(`Add Agent Breakpoint: ${form}`, value);
    await this.row('debug-breakpoints', value).waitFor();
  }

  /** The editor has marked the line, so it has done all that a stop makes it do. */
  async pausedAt(call: number, side = 'request'): Promise<Locator> {
    const document = this.document(`call-${call}.${side}.json`);
    await document.locator('.debug-top-stack-frame-line').first().waitFor({ state: 'attached' });
    await this.#button('Continue').waitFor();
    return document;
  }

  /** Types at the end of the JSON string that ends the line with this text, and does not save. */
  async append(document: Locator, line: string, text: string): Promise<void> {
    const { keyboard } = this.#editor.page;
    const row = document.locator('.view-line', { hasText: line }).first();
    await row.click();
    await keyboard.press('End');
    if ((await row.innerText()).endsWith(',')) await keyboard.press('ArrowLeft');
    await keyboard.press('ArrowLeft');
    await keyboard.insertText(text);
    await this.tab(/^call-/)
      .and(this.#editor.page.locator('.dirty'))
      .waitFor();
  }

  /** A button of the debug toolbar. */
  async press(label: string): Promise<void> {
    await this.#editor.page.mouse.move(0, 0);
    await this.#button(label).click();
  }

  /** Waits for the program to have printed this last, or since. */
  printed(text: RegExp): Promise<void> {
    return eventually(async () => assert.match((await this.terminal.innerText()).replaceAll('\u00a0', ' '), text));
  }

  async ended(): Promise<void> {
    await this.toolbar.waitFor({ state: 'hidden' });
    await this.tab(/^call-/).waitFor({ state: 'detached' });
  }

  /** Pages back from the call that the X-ray panel shows, and presses the button in the panel's title bar. */
  async restartFrom(call: number, shown: number): Promise<void> {
    await this.tab('X-ray').click();
    const panel = await this.#editor.webview('xray');
    for (let at = shown; at >= call; at--) {
      await panel.locator('.pager-place b').getByText(`${at}`, { exact: true }).waitFor();
      if (at > call) await panel.getByRole('button', { name: 'Previous call' }).click();
    }
    await this.#editor.page.locator('.editor-actions').getByRole('button', { name: 'Restart from This Call' }).click();
  }

  #button(label: string): Locator {
    return this.toolbar.locator(`.action-label[aria-label^="${label}"]:not(.disabled)`);
  }
}
