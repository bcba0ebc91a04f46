import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { RESULTS_DIR } from './editor-failures.ts';
import { SHORTCUTS } from './editor-server.ts';
import { eventually } from './eventually.ts';

export interface Size {
  width: number;
  height: number;
}

/** How long one try at the command palette may take before it is opened afresh. */
const PALETTE_TRY_MS = 5000;

/** One workbench window, worked as a user would. Every method waits for what it needs. */
export class EditorWindow {
  readonly page: Page;
  /** Uncaught errors and console errors, from the workbench and from webviews. */
  readonly errors: string[] = [];
  /** The quick pick or input box that is open. */
  readonly quickInput: Locator;

  constructor(page: Page) {
    this.page = page;
    this.quickInput = page.locator('.quick-input-widget:visible');
    page.on('pageerror', (error) => this.errors.push(error.stack ?? error.message));
    page.on('console', (message) => message.type() === 'error' && this.errors.push(message.text()));
  }

  async open(url: string): Promise<void> {
    await this.page.goto(url, { waitUntil: 'commit' });
    await this.#restored();
  }

  /** Reloads the window, which also restarts its extension host. */
  async reload(): Promise<void> {
    const navigated = this.page.waitForEvent('domcontentloaded');
    // Leaving the page can cut short the click that chose the command.
    await Promise.all([navigated, this.runCommand('Developer: Reload Window').catch(() => {})]);
    await this.#restored();
  }

  async #restored(): Promise<void> {
    await this.page.waitForFunction(
      () =>
        ['code/didStartWorkbench', 'code/didLoadExtensions'].every(
          (mark) => performance.getEntriesByName(mark).length > 0,
        ),
      undefined,
      { polling: 100, timeout: 180_000 },
    );
  }

  /** Runs a command from the palette by its title, with or without its category: "Agent X-ray: New Session". */
  async runCommand(title: string): Promise<void> {
    const quick = { timeout: PALETTE_TRY_MS };
    const label = new RegExp(`(^|: )${title.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')}$`);
    const row = this.quickInput.locator('.monaco-list-row .label-name', { hasText: label }).first();
    // The palette lists what was registered when it opened, so a command that comes late needs a new one.
    await eventually(async () => {
      if (await this.quickInput.isVisible()) await this.#input().press('Escape', quick);
      await this.page.keyboard.press('F1');
      // In one step, since `fill` would type into an editor that opened and took the focus meanwhile.
      const enter = (input, text) => Object.assign(input, { value: text }).dispatchEvent(new Event('input'));
      await this.#input().evaluate(enter, `>${title}`, quick);
      await row
        .waitFor(quick)
        .catch(async () => assert.fail(`No command "${title}" among: ${(await this.choices()).join(' | ')}`));
    });
    await row.click();
  }

  /** Runs a command by its key. The key goes to the workbench itself, since a terminal with the focus would keep it. */
  async runShortcut(command: keyof typeof SHORTCUTS): Promise<void> {
    await this.page.evaluate((code) => {
      const keyCode = 111 + Number(code.slice(1));
      const keys = { code, keyCode, ctrlKey: true, shiftKey: true, altKey: true, bubbles: true };
      for (const type of ['keydown', 'keyup']) document.body.dispatchEvent(new KeyboardEvent(type, keys));
    }, SHORTCUTS[command]);
  }

  /** The labels that the open quick pick shows now. */
  choices(): Promise<string[]> {
    return this.quickInput.locator('.monaco-list-row:visible .label-name').allInnerTexts();
  }

  /** Chooses a quick pick's item. An exact label wins over a row that only holds the text. */
  async pick(label: string | RegExp): Promise<void> {
    const rows = this.quickInput.locator('.monaco-list-row:visible', { hasText: label });
    await rows.first().waitFor();
    // The last click may have left the pointer on the input box, whose tooltip then covers the first row.
    await this.page.mouse.move(0, 0);
    const exact = rows.filter({ has: this.page.getByText(label, { exact: true }) });
    await ((await exact.count()) > 0 ? exact : rows).first().click();
  }

  /** Waits for the input box whose title, prompt or placeholder matches, types `text` and presses Enter. */
  async answer(prompt: string | RegExp, text: string): Promise<void> {
    const byText = this.quickInput.filter({ has: this.page.getByText(prompt).filter({ visible: true }) });
    await byText.or(this.quickInput.filter({ has: this.page.getByPlaceholder(prompt) })).waitFor();
    await this.#input().fill(text);
    await this.#input().press('Enter');
  }

  #input(): Locator {
    return this.quickInput.locator('.quick-input-box input');
  }

  /** The `<body data-view=NAME>` of a visible webview. Ask again after a reload, or once its tab was closed. */
  webview(name: string): Promise<Locator> {
    return eventually(async () => {
      const ids = await this.page
        .locator('iframe.webview.ready:visible')
        .evaluateAll((frames) => frames.map((frame) => frame.getAttribute('name')));
      for (const id of ids) {
        const content = this.page.frameLocator(`iframe.webview[name="${id}"]`).frameLocator('#active-frame');
        const body = content.locator(`body[data-view="${name}"]`);
        if ((await body.count()) > 0) return body;
      }
      return assert.fail(`No "${name}" webview is showing (${ids.length} others are).`);
    });
  }

  /** A notification, as a toast or in the open notification centre. */
  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-list-item:visible', { hasText: text }).first();
  }

  /** Presses a notification's button or link, opening the notification centre if the toast has already gone there. */
  async clickNotification(text: string | RegExp, button: string): Promise<void> {
    const notification = this.notification(text);
    await eventually(async () => {
      const isCentreOpen = await this.page.locator('.notifications-center.visible').isVisible();
      if (!isCentreOpen && !(await notification.isVisible()))
        await this.page.locator('[id="status.notifications"]').click();
      const named = (role: 'button' | 'link') => notification.getByRole(role, { name: button, exact: true });
      const choice = named('button').or(named('link'));
      // A toast jumps when the one below it closes. Between the press and the release, that would lose the click.
      await choice.click({ trial: true, timeout: PALETTE_TRY_MS });
      await choice.dispatchEvent('click', {}, { timeout: PALETTE_TRY_MS });
    });
    if (await this.page.locator('.notifications-center.visible').isVisible()) {
      await this.page.locator('[id="status.notifications"]').click();
    }
  }

  /** Presses a button of a modal dialog. */
  async clickDialog(button: string): Promise<void> {
    await this.page.locator('.monaco-dialog-box').getByRole('button', { name: button, exact: true }).click();
  }

  sideBarRow(text: string | RegExp): Locator {
    return this.page.locator('.part.sidebar .monaco-list-row', { hasText: text });
  }

  /** Chooses an item of the context menu of `target`. */
  async fromMenu(target: Locator, item: string): Promise<void> {
    // The tooltip of what was clicked last may cover the target, and stays while the mouse does.
    await this.page.mouse.move(0, 0);
    await target.click({ button: 'right' });
    await this.page.getByRole('menuitem', { name: item }).hover();
    await this.page.keyboard.press('Enter');
  }

  statusItem(text: string | RegExp): Locator {
    return this.page.locator('.statusbar-item:visible', { hasText: text }).first();
  }

  /** Waits for a status bar item that matches, and gives its whole text. */
  async statusText(text: string | RegExp): Promise<string> {
    return (await this.statusItem(text).innerText()).trim();
  }

  async resize(size: Size): Promise<void> {
    await this.page.setViewportSize(size);
    await this.page.waitForFunction(
      (width) => document.querySelector('.part.statusbar')?.clientWidth === width,
      size.width,
    );
  }

  /** Drags the side bar's edge. */
  async resizeSideBar(width: number): Promise<void> {
    const box = await this.page.locator('.part.sidebar').boundingBox();
    assert.ok(box, 'The side bar is closed.');
    const middle = box.y + box.height / 2;
    await this.page.mouse.move(box.x + box.width, middle);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, middle, { steps: 2 });
    await this.page.mouse.up();
  }

  /** Saves test-results/NAME.png and gives its path. */
  async screenshot(name: string): Promise<string> {
    const path = join(RESULTS_DIR, `${name}.png`);
    await this.page.screenshot({ path });
    return path;
  }
}
