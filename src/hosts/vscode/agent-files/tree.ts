/** The Agent Files view in the Explorer. Its elements are URIs as strings, so that they compare by value. */
import { posix } from 'node:path';
import * as vscode from 'vscode';
import { isLogId } from '../../../core/text/coding-agents.ts';
import { formatBytes } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { addressOf, uriOf } from './address.ts';
import type { ListedFile, Listing, Listings } from './listings.ts';

export const VIEW_ID = 'agentXray.files';

/** Folders that are large or seldom wanted start closed. */
const CLOSED_FOLDERS = /^\/(skills|papers|figures|conversation_history|large_tool_results)$/;
const FOLDER_NOTES: Record<string, string> = { '/memories': 'outlives the session' };

export function createTree(
  ext: Extension,
  listings: Listings,
  dragAndDropController: vscode.TreeDragAndDropController<string>,
): vscode.TreeView<string> {
  const changed = new vscode.EventEmitter<undefined>();
  let shown: { sessionId: string; listing: Listing } | undefined;

  async function readRoot(): Promise<string[]> {
    const { sessionId } = ext.focus.current;
    if (sessionId === null || isLogId(sessionId)) return [];
    const listing = await listings.read({ sessionId });
    if (sessionId !== ext.focus.current.sessionId) return readRoot();
    shown = { sessionId, listing };
    view.message = messageOf(listing);
    await setContext('writable', !listing.readOnly);
    return childrenOf('/');
  }

  function childrenOf(folder: string): string[] {
    if (!shown) return [];
    const { sessionId, listing } = shown;
    return listing.childrenOf(folder).map((path) => uriOf({ sessionId, path }).toString());
  }

  const treeDataProvider: vscode.TreeDataProvider<string> = {
    onDidChangeTreeData: changed.event,
    getChildren: (element) => (element ? childrenOf(addressOf(vscode.Uri.parse(element)).path) : readRoot()),
    getTreeItem: (element) => itemOf(vscode.Uri.parse(element), shown?.listing),
  };
  const view = vscode.window.createTreeView(VIEW_ID, {
    treeDataProvider,
    dragAndDropController,
    showCollapseAll: true,
  });

  let followed: string | null | undefined;
  function followFocus(): void {
    const { sessionId } = ext.focus.current;
    const title = ext.sessions.recordOf(sessionId)?.title;
    view.description = title && plainText(title, 60);
    if (sessionId === followed) return;
    followed = sessionId;
    ext.background(setContext('hasSession', sessionId !== null && !isLogId(sessionId)));
    changed.fire(undefined);
  }
  followFocus();

  ext.keep(
    view,
    changed,
    ext.focus.onChange(followFocus),
    ext.sessions.onChange(followFocus),
    listings.onChange(({ sessionId }) => sessionId === followed && changed.fire(undefined)),
  );
  return view;
}

function setContext(name: string, value: boolean): Thenable<unknown> {
  return vscode.commands.executeCommand('setContext', `${VIEW_ID}.${name}`, value);
}

function messageOf({ files, hasState, readOnly }: Listing): string | undefined {
  if (!hasState) return 'Only this session’s calls were seen, so its files are not known.';
  if (readOnly) return `${files.size === 0 ? 'No files' : 'Read-only'}. ${readOnly}`;
  return files.size === 0
    ? 'No files yet. What the agent writes appears here, and you can drop in your own.'
    : undefined;
}

function itemOf(uri: vscode.Uri, listing: Listing | undefined): vscode.TreeItem {
  const { path } = addressOf(uri);
  const file = listing?.files.get(path);
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const item = new vscode.TreeItem(uri, file ? None : CLOSED_FOLDERS.test(path) ? Collapsed : Expanded);
  const isFixed = listing?.readOnly ?? listing?.filesWithin(path).some(({ layer }) => layer === 'bundled');
  item.id = `${file ? 'file' : 'folder'} ${uri.toString()}`;
  item.label = plainText(posix.basename(path), 200);
  item.contextValue = [file ? `file ${file.type}` : 'folder', isFixed ? 'fixed' : 'editable'].join(' ');
  if (!file) return Object.assign(item, { description: FOLDER_NOTES[path], tooltip: path });
  item.description = file.layer === 'bundled' ? 'bundled' : bylineOf(file);
  item.tooltip = [path, `${formatBytes(file.sizeBytes)}, from ${bylineOf(file)}`, listing?.whyReadOnly(path)]
    .filter(Boolean)
    .join('\n');
  item.command = { command: 'agentXray.files.open', title: 'Open', arguments: [uri] };
  return item;
}

export function bylineOf({ author, turn }: Pick<ListedFile, 'author' | 'turn'>): string {
  return plainText(turn === undefined ? author : `${author}, turn ${turn}`, 80);
}
