/** The X-ray panel on a plain page, over a real daemon. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import type { Client } from '../../src/core/protocol/client.ts';
import { type Focus, withJump } from '../../src/core/protocol/view.ts';
import { closeDaemons, joinHome } from './daemon-rig.ts';
import type { Size } from './editor-window.ts';
import { tempDir } from './home.ts';
import { startPlainPage } from './plain-page.ts';

/** Without `given` it starts a daemon of its own. Disposing of it closes every daemon. */
export async function startPanelPage(size?: Size, given?: Client) {
  const client = given ?? (await joinHome(tempDir('home'), 'test')).client;
  const plain = await startPlainPage('xray', client, size);
  const panel = plain.page.locator('body');
  await panel.getByRole('button', { name: 'Open a recording' }).waitFor();

  /** Moves the panel, as another view of the editor would. */
  function focus(change: Partial<Focus>): Locator {
    plain.tell('view.focus', { selection: null, ...withJump(change) });
    return panel;
  }

  return {
    client,
    page: plain.page,
    focused: plain.focused,
    focus,
    /** Imports a file of this name and content, and gives the panel once it shows that. */
    async open(name: string, content: string | Uint8Array): Promise<Locator> {
      const path = join(tempDir('files'), name);
      writeFileSync(path, content);
      const { sessionId } = await client.act('session.import', { path });
      focus({ sessionId });
      await panel.locator(`.header .badge[title$="${name}"]`).waitFor();
      return panel;
    },
    async dispose(): Promise<void> {
      await plain.dispose();
      await closeDaemons();
    },
  };
}
