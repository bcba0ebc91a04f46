/** Works the X-ray panel as a user would. */
import axe from 'axe-core';
import type { Locator } from 'playwright-core';
import type { Editor } from './editor.ts';

/** `name` is a file of the workspace. */
export async function openRecording(editor: Editor, name: string): Promise<Locator> {
  await editor.runCommand('Open Recording…');
  await editor.pick(name);
  const panel = await editor.webview('xray');
  await panel.locator(`.header .badge[title$="${name}"]`).waitFor();
  return panel;
}

/** Closes the editor tab that is showing, with less work than the palette. */
export async function closeTab(editor: Editor): Promise<void> {
  await editor.page.locator('.editor-group-container.active .tab.active .codicon-close').click();
}

export function rowsOf(panel: Locator, list: string): Locator {
  return panel.getByRole('treegrid', { name: list }).locator('.list-body > .list-row');
}

export function eventRow(panel: Locator, text: string | RegExp): Locator {
  return rowsOf(panel, 'Events').filter({ hasText: text }).first();
}

export function seeInTab(panel: Locator, text: string | RegExp): Promise<void> {
  return panel.getByRole('tabpanel').getByText(text).first().waitFor();
}

const VIEWS = {
  Cost: ['Breakdown', 'Treemap', 'Ledger', 'Findings', 'What if'],
  Agent: ['Plan', 'Files', 'Graph', 'Skills', 'Memory', 'Jobs'],
};

const titlesIn = (panel: Locator, list: string) =>
  panel.getByRole('tablist', { name: list, exact: true }).getByRole('tab').allTextContents();

/** Shows each tab in turn, and each of its views, and gives the title once that has loaded. */
export async function* eachView(panel: Locator): AsyncGenerator<string> {
  await panel.getByRole('tablist', { name: 'Panels' }).waitFor();
  for (const tab of await titlesIn(panel, 'Panels')) {
    await showTab(panel, tab);
    for (const name of tab in VIEWS ? await titlesIn(panel, `Views of ${tab}`) : [tab]) {
      await showTab(panel, name);
      await panel.getByRole('tabpanel', { name, exact: true }).locator('> *').first().waitFor();
      await panel.locator('.state-busy').first().waitFor({ state: 'detached' });
      yield name;
    }
  }
}

/** Shows a tab, or a view of one. */
export async function showTab(panel: Locator, name: string): Promise<void> {
  const tab = Object.keys(VIEWS).find((title) => VIEWS[title].includes(name));
  if (tab) await showTab(panel, tab);
  await panel.getByRole('tab', { name, exact: true }).click();
  await panel.getByRole('tab', { name, exact: true, selected: true }).waitFor();
}

/** A list's drawn rows, each as its cells by column title. */
export async function readTable(panel: Locator, list: string): Promise<Record<string, string>[]> {
  const titles = await panel.getByRole('treegrid', { name: list }).getByRole('columnheader').allTextContents();
  const rows = await rowsOf(panel, list).evaluateAll((all) =>
    all.map((row) => [...row.children].map((cell) => cell.textContent)),
  );
  return rows.map((cells) => Object.fromEntries(titles.map((title, at) => [title.trim(), cells[at]])));
}

/** The number in a text such as "$1,204.50"; 0 where there is none. */
export function numberIn(text: string): number {
  return Number(text.replace(/[^\d.]/g, ''));
}

export function sumOf(rows: Record<string, string>[], column: string): number {
  return rows.reduce((total, row) => total + numberIn(row[column]), 0);
}

/** The first sum of money in a part of the panel. */
export async function amountIn(part: Locator): Promise<number> {
  return numberIn(/\$[\d.,]+/.exec(await part.first().textContent())[0]);
}

export function selectedRow(panel: Locator, list: string, text: string | RegExp): Locator {
  return rowsOf(panel, list).and(panel.locator('[aria-selected="true"]')).filter({ hasText: text });
}

/** What axe-core finds serious, one line for each element. `rules` limits it to those. */
export async function seriousViolations(panel: Locator, within = 'body', rules?: string[]): Promise<string[]> {
  const frame = await (await panel.elementHandle()).ownerFrame();
  if (await frame.evaluate(() => !window.axe)) await frame.evaluate(axe.source);
  const violations = await frame.evaluate(
    async ([selector, runOnly]) =>
      (await window.axe.run(selector, { runOnly, resultTypes: ['violations'] })).violations,
    [within, rules],
  );
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html, any }) => `${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ''}`));
}
