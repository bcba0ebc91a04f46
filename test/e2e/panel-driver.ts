/** Works the X-ray panel as a user would. */
import type { Locator } from 'playwright-core';
import type { Editor } from '../support/editor.ts';

export async function openRecording(editor: Editor, path: string): Promise<Locator> {
  await editor.runCommand('Open Recording…');
  const input = editor.quickInput.locator('.quick-input-box input');
  await editor.quickInput.getByText('Open Recording', { exact: true }).waitFor();
  await editor.quickInput.locator('.monaco-list-row').first().waitFor();
  await input.fill(path);
  await input.press('Enter');
  const panel = await editor.webview('xray');
  await panel.locator('.header').waitFor();
  return panel;
}

export function rowsOf(panel: Locator, list: string): Locator {
  return panel.getByRole('treegrid', { name: list }).locator('.list-body > .list-row');
}

export async function showTab(panel: Locator, name: string): Promise<void> {
  await panel.getByRole('tab', { name, exact: true }).click();
  await panel.getByRole('tab', { name, exact: true, selected: true }).waitFor();
}
