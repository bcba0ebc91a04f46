/** The X-ray panel on a plain page, over a daemon of its own. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { closeDaemons, joinHome } from './daemon-rig.ts';
import type { Size } from './editor-window.ts';
import { tempDir } from './home.ts';
import { startPlainPage } from './plain-page.ts';

export async function startPanelPage(size?: Size) {
  const { client } = await joinHome(tempDir('home'), 'test');
  const plain = await startPlainPage('xray', client, { size });
  const panel = plain.page.locator('body');
  await panel.getByRole('button', { name: 'Open a recording' }).waitFor();

  return {
    page: plain.page,
    /** Imports a file of this name and content, and gives the panel once it shows that. */
    async open(name: string, content: string | Uint8Array): Promise<Locator> {
      const path = join(tempDir('files'), name);
      writeFileSync(path, content);
      const { sessionId } = await client.act('session.import', { path });
      plain.tell('view.focus', { sessionId, selection: null });
      await panel.locator(`.header .badge[title$="${name}"]`).waitFor();
      return panel;
    },
    async dispose(): Promise<void> {
      await plain.dispose();
      await closeDaemons();
    },
  };
}
