/** Making, renaming and deleting the agent's files. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { MEMORY_DIR, SKILLS_DIR } from '../../../agent/state.ts';
import { UserError } from '../../../core/log/user-error.ts';
import { plural } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { isConfirmed } from '../quick-input.ts';
import { type Address, addressOf, isWithin, SCHEME, uriOf } from './address.ts';
import { Edits } from './edits.ts';
import type { Listing, Listings } from './listings.ts';
import type { Targets } from './targets.ts';

function skillTemplate(name: string, description: string): string {
  return `---
name: ${name}
description: ${JSON.stringify(description)}
---

# ${name}

The model sees only the name and description above until it opens this file. Replace the rest with what it should do.

## Steps

1. Say what to do first.
2. Say how to check the result.
`;
}

function whyNotPath(listing: Listing, folder: string, typed: string): string | undefined {
  const names = typed.replace(/^\//, '').split('/');
  if (names.some((name) => ['', '.', '..'].includes(name.trim())) || /[\p{Cc}\\]/u.test(typed)) {
    return 'Give a plain name, such as idea.md or notes/idea.md.';
  }
  return listing.has(pathIn(folder, typed)) ? 'That name is taken.' : undefined;
}

function pathIn(folder: string, typed: string): string {
  return typed.startsWith('/') ? typed : posix.join(folder, typed);
}

function isUnder(uri: vscode.Uri, { sessionId, path }: Address): boolean {
  return uri.scheme === SCHEME && uri.authority === sessionId && isWithin(addressOf(uri).path, path);
}

function closeSavedTabs(deleted: Address): Thenable<unknown> {
  const { tabGroups } = vscode.window;
  const isStale = ({ input, isDirty }: vscode.Tab) =>
    !isDirty && input instanceof vscode.TabInputText && isUnder(input.uri, deleted);
  return tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isStale)));
}

/** The editor follows a file that moves, but would drop what is unsaved in it. */
export async function move(from: Address, path: string): Promise<void> {
  if (vscode.workspace.textDocuments.some(({ uri, isDirty }) => isDirty && isUnder(uri, from))) {
    throw new UserError('conflict', `${from.path} has unsaved changes. Save or revert them first.`);
  }
  await vscode.workspace.fs.rename(uriOf(from), uriOf({ ...from, path }));
}

export function registerChangeCommands(
  ext: Extension,
  listings: Listings,
  targets: Targets,
  view: vscode.TreeView<string>,
): void {
  async function askPath(title: string, folder: Address, value = ''): Promise<Address | undefined> {
    const listing = await listings.read(folder);
    const typed = await vscode.window.showInputBox({
      title,
      prompt: `A name in ${plainText(folder.path, 200)}, or a whole path.`,
      value,
      valueSelection: [0, value.length - posix.extname(value).length],
      validateInput: (text) => (text === value ? undefined : whyNotPath(listing, folder.path, text)),
    });
    return typed === undefined || typed === value ? undefined : { ...folder, path: pathIn(folder.path, typed) };
  }

  async function create(file: Address, text: string): Promise<void> {
    await new Edits(ext.client, file.sessionId).write(file.path, Buffer.from(text), undefined);
    await vscode.window.showTextDocument(uriOf(file), { preview: false });
  }

  /** A key binding names nothing, and means the row that is selected. */
  const orSelected = (given: unknown) => (given === 'selected' ? view.selection[0] : given);

  ext.command('agentXray.files.newFile', async (given?: unknown) => {
    const file = await askPath('New Agent File', await targets.writableFolder(given));
    if (file) await create(file, '');
  });

  ext.command('agentXray.files.newFolder', async (given?: unknown) => {
    const folder = await askPath('New Agent Folder', await targets.writableFolder(given));
    if (folder) await vscode.workspace.fs.createDirectory(uriOf(folder));
  });

  ext.command('agentXray.files.rename', async (given?: unknown) => {
    const from = await targets.file(orSelected(given), 'Rename', ({ layer }) => layer !== 'bundled');
    if (!from) return;
    const to = await askPath('Rename', { ...from, path: posix.dirname(from.path) }, posix.basename(from.path));
    if (to) await move(from, to.path);
  });

  ext.command('agentXray.files.delete', async (given?: unknown) => {
    const target = await targets.file(orSelected(given), 'Delete', ({ layer }) => layer !== 'bundled');
    if (!target) return;
    const listing = await listings.read(target);
    const held = listing.isFolder(target.path)
      ? ` and its ${plural(listing.filesWithin(target.path).length, 'file')}`
      : '';
    const detail = `${target.path}/`.startsWith(MEMORY_DIR)
      ? 'This is long-term memory, so every session loses it.'
      : 'The agent will no longer see it. The X-ray panel still shows it at earlier events, under Agent › Files.';
    if (await isConfirmed(`Delete ${plainText(target.path, 200)}${held}?`, 'Delete', detail)) {
      await vscode.workspace.fs.delete(uriOf(target), { recursive: true });
      await closeSavedTabs(target);
    }
  });

  ext.command('agentXray.files.editCopy', async (given: unknown) => {
    const skill = await targets.file(given, 'Edit a Copy', ({ layer }) => layer === 'bundled');
    const file = skill && (await listings.read(skill)).files.get(skill.path);
    if (!skill || !file) return;
    const edits = new Edits(ext.client, skill.sessionId);
    await edits.write(file.path, await edits.read(file), file);
    await listings.read(skill);
  });

  ext.command('agentXray.newSkill', async () => {
    const root = await targets.writableFolder(undefined);
    const listing = await listings.read(root);
    const pathOf = (name: string) => `${SKILLS_DIR}${name}/SKILL.md`;
    const name = await vscode.window.showInputBox({
      title: 'New Skill (1 of 2)',
      prompt: 'Its name, such as check-statistics.',
      validateInput(text) {
        if (!/^(?=.{1,64}$)[a-z0-9]+(-[a-z0-9]+)*$/.test(text)) return 'Use up to 64 of a-z, 0-9 and single hyphens.';
        return listing.has(pathOf(text)) ? 'There is a skill with that name.' : undefined;
      },
    });
    if (name === undefined) return;
    const description = await vscode.window.showInputBox({
      title: 'New Skill (2 of 2)',
      prompt: 'What it does and when to use it. The model reads this in every request, from the next turn on.',
      ignoreFocusOut: true,
      validateInput: (text) => (/^.{1,1024}$/.test(text.trim()) ? undefined : 'Write 1 to 1,024 characters.'),
    });
    if (description !== undefined)
      await create({ ...root, path: pathOf(name) }, skillTemplate(name, description.trim()));
  });
}
