import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import type { EditorWindow } from './editor-window.ts';
import { eventually } from './eventually.ts';

/** The Chat view, worked as a user would. Open it again after a reload. */
export class ChatView {
  readonly body: Locator;
  readonly composer: Locator;
  readonly turns: Locator;
  readonly #editor: EditorWindow;

  private constructor(editor: EditorWindow, body: Locator) {
    this.#editor = editor;
    this.body = body;
    this.composer = body.getByRole('textbox', { name: 'Message', exact: true });
    this.turns = body.locator('.turn');
  }

  static async open(editor: EditorWindow): Promise<ChatView> {
    // The view's command is registered with its container.
    await editor.page.locator('.activitybar [aria-label^="Agent X-ray"]').first().waitFor({ state: 'attached' });
    await editor.runShortcut('agentXray.chat.focus');
    return new ChatView(editor, await editor.webview('chat'));
  }

  async newSession(): Promise<void> {
    const rows = this.#editor.page.locator('.part.sidebar .monaco-list-row').first();
    const count = async () => ((await rows.count()) > 0 ? rows.getAttribute('aria-setsize') : '0');
    const before = await count();
    await this.#editor.runShortcut('agentXray.newSession');
    await eventually(async () => {
      if ((await count()) === before) throw new Error('The new session is not listed.');
    });
    await this.body.locator('.chat-column .welcome').waitFor();
  }

  /** A view takes the focus some 50 ms after the command that opened it, so keys that went astray are pressed again. */
  async send(text: string): Promise<void> {
    const keys = await this.body.evaluateHandle((body) => {
      const heard: string[] = [];
      body.addEventListener('keydown', ({ key }: KeyboardEvent) => heard.push(key), { capture: true });
      return heard;
    });
    await eventually(async () => {
      await this.composer.fill(text);
      assert.equal(await this.composer.inputValue(), text);
      await this.composer.press('Enter');
      assert.ok((await keys.jsonValue()).includes('Enter'), 'Enter did not reach the chat.');
    });
  }

  /** Sends a prompt and waits for its turn to end in `state`. */
  async ask(text: string, state = 'done'): Promise<Locator> {
    await this.send(text);
    return this.turn(text, state);
  }

  async turn(prompt: string, state = 'done'): Promise<Locator> {
    const turn = this.body.locator(`.turn[data-state="${state}"]`, { hasText: prompt }).last();
    await turn.waitFor();
    return turn;
  }

  sees(text: string | RegExp): Promise<void> {
    return this.body.getByText(text).first().waitFor();
  }

  press(button: string): Promise<void> {
    return this.body.getByRole('button', { name: button, exact: true }).last().click();
  }
}

/** Clears the notifications, so that a test's own are the only ones. */
export async function clearNotifications(editor: EditorWindow): Promise<void> {
  await editor.runShortcut('notifications.clearAll');
}
