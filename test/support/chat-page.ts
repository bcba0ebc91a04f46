/** The chat on a plain page, over a daemon of its own that talks to the scripted model. */
import type { Script } from '../../fixtures/scripted-model/index.ts';
import type { ConfigPatch } from '../../src/core/protocol/actions.ts';
import { ChatDriver } from './chat.ts';
import { closeDaemons, joinHome, startModel } from './daemon-rig.ts';
import { scrubbedEnv, tempDir } from './home.ts';
import { startPlainPage } from './plain-page.ts';

const SIDE_BAR = { width: 300, height: 700 };

export async function startChatPage(script: Script) {
  const home = tempDir('home');
  const model = await startModel(script);
  const env = scrubbedEnv(home, { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' });
  const { client } = await joinHome(home, 'editor', { env });
  const plain = await startPlainPage('chat', client, SIDE_BAR);
  const chat = new ChatDriver(plain.page.locator('body'));
  await chat.composer.waitFor();

  /** Goes by way of no session, since two sessions can look alike. */
  async function show(sessionId: string): Promise<void> {
    const conversation = chat.body.locator('.chat-column');
    plain.tell('view.focus', { sessionId: null });
    await conversation.waitFor({ state: 'detached' });
    plain.tell('view.focus', { sessionId });
    await conversation.locator('.welcome, .turn').first().waitFor();
  }

  return {
    home,
    model,
    client,
    chat,
    show,
    /** Makes a session and shows it. */
    async newSession(config?: ConfigPatch): Promise<string> {
      const { sessionId } = await client.act('session.create', { config });
      await show(sessionId);
      return sessionId;
    },
    async dispose(): Promise<void> {
      await plain.dispose();
      await closeDaemons();
    },
  };
}
