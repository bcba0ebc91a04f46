import { constants, copyFile, mkdir, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { Extension } from '../extension.ts';
import { markDone } from './book.ts';

const NAME = 'my-agent';

/** Chapter 10's project. It always goes into a folder that this makes, so nothing can be overwritten. */
export function registerProject(ext: Extension): void {
  ext.command('agentXray.book.writeProject', async () => {
    const parent = await chooseParent();
    if (!parent) return;
    const source = ext.context.asAbsolutePath(join('media', 'book', NAME));
    const folder = await makeNewFolder(parent.fsPath);
    for (const file of await readdir(source))
      await copyFile(join(source, file), join(folder, file), constants.COPYFILE_EXCL);
    await vscode.window.showTextDocument(vscode.Uri.file(join(folder, 'agent.mjs')));
    await markDone(ext, 'project');
    const message = `The project is in ${basename(folder)}. To run it you need Node 22, its packages and a model; its README has the commands.`;
    ext.offer(message, 'Open X-ray Terminal', 'agentXray.openTerminal');
  });
}

async function chooseParent(): Promise<vscode.Uri | undefined> {
  const [only, ...others] = vscode.workspace.workspaceFolders?.filter(({ uri }) => uri.scheme === 'file') ?? [];
  if (only && others.length === 0) return only.uri;
  const picked = await vscode.window.showOpenDialog({
    title: `Choose where to make ${NAME}`,
    openLabel: 'Write the Project Here',
    defaultUri: only?.uri,
    canSelectFiles: false,
    canSelectFolders: true,
  });
  return picked?.[0];
}

async function makeNewFolder(parent: string): Promise<string> {
  for (let number = 1; ; number++) {
    const folder = join(parent, number === 1 ? NAME : `${NAME}-${number}`);
    try {
      await mkdir(folder);
      return folder;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}
