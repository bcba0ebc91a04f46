import type { Locator } from 'playwright-core';
import type { Editor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';

/** Works Agent Files and its editors as a user would. */
export class FilesDriver {
  readonly #editor: Editor;

  constructor(editor: Editor) {
    this.#editor = editor;
  }

  /** Opens the view and drags it taller, since a row that is out of sight is not drawn. */
  async show(): Promise<void> {
    const { page } = this.#editor;
    await this.#editor.runCommand('Show Agent Files');
    const header = page.locator('.pane-header.expanded', { hasText: 'Agent Files' });
    await header.hover();
    const { x, y, width } = await header.boundingBox();
    await page.mouse.move(x + width / 2, y);
    await page.mouse.down();
    await page.mouse.move(x + width / 2, 300, { steps: 2 });
    await page.mouse.up();
  }

  row(text: string | RegExp): Locator {
    const view = this.#editor.page.locator('.pane', {
      has: this.#editor.page.locator('.title', { hasText: 'Agent Files' }),
    });
    return view.locator('.monaco-list-row', { hasText: text }).first();
  }

  fromMenu(row: string, item: string): Promise<void> {
    return this.#editor.fromMenu(this.row(row), item);
  }

  /** The items of a row's menu. */
  async menuOf(row: string): Promise<string[]> {
    await this.row(row).click({ button: 'right' });
    const items = this.#editor.page.locator('.monaco-menu .action-label:not(.separator)');
    await items.first().waitFor();
    const labels = await items.allTextContents();
    await this.#editor.page.keyboard.press('Escape');
    await items.first().waitFor({ state: 'detached' });
    return labels;
  }

  #lines(name: string): Locator {
    return this.#editor.page.locator(`.monaco-editor[data-uri^="agent-xray:"][data-uri$="/${name}"] .view-lines`);
  }

  shows(name: string, text: string): Promise<void> {
    return this.#lines(name).getByText(text).first().waitFor();
  }

  /** Replaces the whole text of an open file. */
  async type(name: string, text: string): Promise<void> {
    await this.#lines(name).click();
    await this.#editor.page.keyboard.press('ControlOrMeta+A');
    await this.#editor.page.keyboard.insertText(text);
    await this.shows(name, text);
    await this.#editor.page.locator('.tab.dirty').waitFor();
  }

  async save(): Promise<void> {
    await this.#editor.page.keyboard.press('ControlOrMeta+S');
    await this.saved();
  }

  saved(): Promise<void> {
    return this.#editor.page.locator('.tab.dirty').waitFor({ state: 'detached' });
  }

  /** A command that ends by showing the chat may take the side bar back, so this asks until the view says `message`. */
  async showView(message: string): Promise<void> {
    await eventually(async () => {
      await this.#editor.runCommand('Show Agent Files');
      await this.#editor.page.getByText(message).waitFor({ timeout: 10_000 });
    });
  }

  async dragFromExplorer(name: string, onto: string): Promise<void> {
    const source = this.#editor.page.locator('.explorer-folders-view .monaco-list-row', { hasText: name });
    await source.dragTo(this.row(onto), { steps: 4 });
    await this.row(name).waitFor();
  }

  async dropFromDesktop(name: string, bytes: Uint8Array, onto: string): Promise<void> {
    const dataTransfer = await this.#editor.page.evaluateHandle(
      (file) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(file.bytes)], file.name));
        return transfer;
      },
      { name, bytes: [...bytes] },
    );
    for (const type of ['dragenter', 'dragover', 'drop']) await this.row(onto).dispatchEvent(type, { dataTransfer });
    await this.row(name).waitFor();
  }
}
