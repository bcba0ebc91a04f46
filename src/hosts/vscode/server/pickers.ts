import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import type { ActionInput } from '../../../core/protocol/actions.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { ThreadChoice } from '../../../runtime/langgraph/server.ts';
import type { Endpoint } from '../../../runtime/langgraph/server-access.ts';
import { showChat } from '../chat-view.ts';
import type { Extension } from '../extension.ts';

export const ATTACH_TITLE = 'Attach to a LangGraph Server';

const THREAD_STATES = new Map([
  ['busy', 'running'],
  ['interrupted', 'waiting'],
  ['error', 'failed'],
]);

/** In the status bar, since a toast for each quick step would pile up. */
export function whileAsking<Result>(title: string, work: () => Promise<Result>): Thenable<Result> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plainText(title) }, work);
}

/** Asks only where there is a choice, then opens the new session. Gives nothing if the user backed out. */
export async function pickAndAttach(
  ext: Extension,
  { url, key }: Pick<Endpoint, 'url' | 'key'>,
  address: Pick<ActionInput<'server.attach'>, 'credential' | 'folder'>,
): Promise<string | undefined> {
  const server = { url, key };
  const graphs = await whileAsking(`Asking ${url} for its graphs`, () => ext.client.task('serverGraphs', server));
  if (graphs.length === 0) throw new UserError('not-found', `${url} has no graph.`);
  const items = graphs.map((choice) => ({
    ...choice,
    label: plainText(choice.name, 80),
    description: choice.name === choice.graph ? undefined : plainText(choice.graph, 80),
  }));
  const chosen = items.length === 1 ? items[0] : await pick(items, 'Pick a graph');
  if (!chosen) return undefined;

  const threads = await whileAsking('Looking for its threads', () =>
    ext.client.task('serverThreads', server, chosen.graph),
  );
  const fresh = { label: '$(add) New thread', alwaysShow: true, thread: undefined };
  const picked = threads.length === 0 ? fresh : await pick([fresh, ...threads.map(threadItem)], 'Pick a thread');
  if (!picked) return undefined;

  const { sessionId } = await whileAsking(`Attaching to ${chosen.name}`, () =>
    ext.client.act('server.attach', { ...address, url, graph: chosen.assistantId, thread: picked.thread }),
  );
  await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'overview' });
  await showChat();
  return sessionId;
}

function pick<Item extends vscode.QuickPickItem>(items: Item[], placeHolder: string): Thenable<Item | undefined> {
  return vscode.window.showQuickPick(items, {
    title: ATTACH_TITLE,
    placeHolder,
    matchOnDetail: true,
    ignoreFocusOut: true,
  });
}

function threadItem({ threadId, status, updatedAt, firstPrompt }: ThreadChoice) {
  const when = new Date(updatedAt).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return {
    thread: threadId,
    label: plainText(firstPrompt, 80) || 'No messages',
    description: THREAD_STATES.get(status),
    detail: plainText(`${when} · ${threadId}`),
  };
}
