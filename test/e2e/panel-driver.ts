/** Works the X-ray panel as a user would. */
import type { Locator } from 'playwright-core';
import type { Editor } from '../support/editor.ts';

/** `name` is a file of the workspace. */
export async function openRecording(editor: Editor, name: string): Promise<Locator> {
  await editor.runCommand('Open Recording…');
  await editor.pick(name);
  const panel = await editor.webview('xray');
  await panel.locator(`.header .badge[title$="${name}"]`).waitFor();
  return panel;
}

export function rowsOf(panel: Locator, list: string): Locator {
  return panel.getByRole('treegrid', { name: list }).locator('.list-body > .list-row');
}

export async function showTab(panel: Locator, name: string): Promise<void> {
  await panel.getByRole('tab', { name, exact: true }).click();
  await panel.getByRole('tab', { name, exact: true, selected: true }).waitFor();
}
