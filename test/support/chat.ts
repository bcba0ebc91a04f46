import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import type { EditorWindow } from './editor-window.ts';
import { eventually } from './eventually.ts';

/** The chat, worked as a user would, in the editor or on a plain page. */
export class ChatDriver {
  readonly body: Locator;
  readonly composer: Locator;
  readonly turns: Locator;

  constructor(body: Locator) {
    this.body = body;
    this.composer = body.getByRole('textbox', { name: 'Message', exact: true });
    this.turns = body.locator('.turn');
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press('Enter');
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

  /** Sends a prompt that fails, and gives the heading of its card. */
  async failureOf(text: string): Promise<string> {
    const turn = await this.ask(text, 'failed');
    return (await turn.locator('[role="alert"] h2').innerText()).trim();
  }

  sees(text: string | RegExp): Promise<void> {
    return this.body.getByText(text).first().waitFor();
  }

  button(name: string): Locator {
    return this.body.getByRole('button', { name, exact: true });
  }

  press(button: string): Promise<void> {
    return this.button(button).last().click();
  }
}

/** The editor's Chat view. Open it again after a reload. */
export class ChatView extends ChatDriver {
  readonly #editor: EditorWindow;

  private constructor(editor: EditorWindow, body: Locator) {
    super(body);
    this.#editor = editor;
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
  override async send(text: string): Promise<void> {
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
}

/** Clears the notifications, so that a test's own are the only ones. */
export async function clearNotifications(editor: EditorWindow): Promise<void> {
  await editor.runShortcut('notifications.clearAll');
}
