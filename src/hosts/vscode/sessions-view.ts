/** The Sessions list in the side bar, and the commands that make, open, rename and delete sessions. */
import * as vscode from 'vscode';
import type { SessionSource } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { SessionRecord } from '../../core/protocol/queries.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import { plainText } from '../../core/text/plain-text.ts';
import type { SessionStatus } from '../../core/views/status/queries.ts';
import { showChat } from './chat-view.ts';
import type { Extension } from './extension.ts';
import { LogRows } from './logs/log-rows.ts';
import { isConfirmed } from './quick-input.ts';
import { LOG_ICON, logChoices, whenOf } from './session-labels.ts';

const SOURCES: Record<SessionSource, { icon: string; label?: string }> = {
  live: { icon: 'comment-discussion' },
  replay: { icon: 'play-circle', label: 'replay' },
  capture: { icon: 'record', label: 'captured' },
  import: { icon: 'file', label: 'imported' },
  server: { icon: 'server', label: 'server' },
  log: { icon: LOG_ICON, label: 'log' },
};

const OUTCOME_STATES = { done: undefined, failed: 'failed', cancelled: 'stopped', cut: 'cut off' } as const;
const STATE_ICONS: Record<string, [icon: string, color?: string]> = {
  running: ['loading~spin'],
  waiting: ['bell-dot', 'notificationsWarningIcon.foreground'],
  failed: ['error', 'notificationsErrorIcon.foreground'],
  'cut off': ['debug-disconnect', 'notificationsWarningIcon.foreground'],
};

export function registerSessions(ext: Extension): void {
  registerTree(ext);

  async function recordOf(id: unknown): Promise<SessionRecord | undefined> {
    const sessionId = ext.requireSession(id);
    if (isLogId(sessionId))
      throw new UserError('invalid', 'This log belongs to its coding agent, and is only read here.');
    return (await ext.client.query('sessions.list', {})).find((record) => record.id === sessionId);
  }

  ext.command('agentXray.newSession', async () => {
    const { sessionId } = await ext.client.act('session.create', {});
    ext.focus.set({ sessionId });
    await showChat();
    return sessionId;
  });

  ext.command('agentXray.openSession', async (id?: unknown) => {
    const sessionId = typeof id === 'string' ? id : await pickSession(ext);
    if (sessionId === undefined) return;
    ext.focus.set({ sessionId });
    await showChat({ preserveFocus: typeof id === 'string' });
  });

  ext.command('agentXray.showSessionInPanel', (sessionId: string) =>
    vscode.commands.executeCommand('agentXray.openPanel', { sessionId }),
  );

  ext.command('agentXray.renameSession', async (id?: unknown) => {
    const record = await recordOf(id);
    if (!record) return;
    const title = await vscode.window.showInputBox({
      title: 'Rename Session',
      value: record.title,
      validateInput: (value) => (/^.{1,200}$/.test(value.trim()) ? undefined : 'A title has 1 to 200 characters.'),
    });
    if (title !== undefined) await ext.client.act('session.rename', { sessionId: record.id, title: title.trim() });
  });

  ext.command('agentXray.deleteSession', async (id?: unknown) => {
    const record = await recordOf(id);
    if (!record) return;
    const detail = 'Its conversation, files and events go for good. Long-term memory stays.';
    const question = `Delete “${plainText(record.title, 80)}”?`;
    if (await isConfirmed(question, 'Delete', detail)) await ext.client.act('session.delete', { sessionId: record.id });
  });
}

function registerTree(ext: Extension): void {
  const changed = new vscode.EventEmitter<string | undefined>();
  const logs = new LogRows(ext, (parent) => changed.fire(parent));
  let records = new Map<string, SessionRecord>();

  const tree = vscode.window.createTreeView<string>('agentXray.sessions', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      async getChildren(parent) {
        if (parent !== undefined) return logs.childrenOf(parent);
        records = new Map((await ext.client.query('sessions.list', {})).map((record) => [record.id, record]));
        return [...records.keys(), ...(await logs.childrenOf())];
      },
      getParent: (id) => logs.parentOf(id),
      getTreeItem(id) {
        const record = ext.sessions.recordOf(id) ?? records.get(id);
        return logs.itemOf(id) ?? (record ? treeItem(record, ext.sessions.statusOf(id)) : new vscode.TreeItem(id));
      },
    },
  });

  // A running turn changes its session many times a second, and a redraw closes the tree's hovers and menus.
  let drawn = '';
  function redraw(): void {
    const rows = ext.sessions.list.map(({ id, title }) => [id, title, stateOf(ext.sessions.statusOf(id))]);
    if (JSON.stringify(rows) !== drawn) changed.fire(undefined);
    drawn = JSON.stringify(rows);
    ext.background(revealShown());
    const waiting = ext.sessions.gates.length;
    tree.badge = waiting > 0 ? { value: waiting, tooltip: `${waiting} waiting for you` } : undefined;
  }

  // Once for each session that is shown, since the user may be scrolling through logs when the next change comes.
  let revealed: string | null = null;
  async function revealShown(): Promise<void> {
    const { sessionId } = ext.focus.current;
    if (!tree.visible || sessionId === null || sessionId === revealed || !ext.sessions.recordOf(sessionId)) return;
    if (isLogId(sessionId) && !(await logs.lists(sessionId))) return;
    revealed = sessionId;
    if (tree.selection[0] !== sessionId) await tree.reveal(sessionId);
  }

  ext.keep(
    tree,
    changed,
    logs,
    ext.sessions.onChange(redraw),
    tree.onDidChangeVisibility(({ visible }) => {
      logs.setVisible(visible);
      redraw();
    }),
  );
  logs.setVisible(tree.visible);
}

function stateOf(status: SessionStatus | undefined): string | undefined {
  if (status && status.state !== 'idle') return status.state;
  if (status?.turn?.failure?.code === 'departed') return 'left its recording';
  return status?.turn?.outcome && OUTCOME_STATES[status.turn.outcome];
}

function describe(record: SessionRecord, state?: string): string {
  const when = whenOf(record.createdAt);
  return [state, record.scripted && 'scripted', SOURCES[record.source].label, when].filter(Boolean).join(' · ');
}

function treeItem(record: SessionRecord, status: SessionStatus | undefined): vscode.TreeItem {
  const state = stateOf(status);
  const [icon, color] = STATE_ICONS[state ?? ''] ?? [SOURCES[record.source].icon];
  const label = plainText(record.title);
  const description = describe(record, state);
  return {
    id: record.id,
    label,
    description,
    tooltip: `${label}\n${description}`,
    contextValue: `session-${record.source}`,
    iconPath: new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color)),
    accessibilityInformation: { label: `${label}, ${description}` },
    command: { command: 'agentXray.openSession', title: 'Open Session', arguments: [record.id] },
  };
}

async function pickSession(ext: Extension): Promise<string | undefined> {
  const stored = (await ext.client.query('sessions.list', {})).map((record) => ({
    id: record.id,
    label: `$(${SOURCES[record.source].icon}) ${plainText(record.title)}`,
    description: describe(record, stateOf(ext.sessions.statusOf(record.id))),
  }));
  const items = [...stored, ...(await logChoices(ext))];
  const placeHolder = items.length > 0 ? 'Pick a session' : 'There are no sessions yet';
  return (await vscode.window.showQuickPick(items, { title: 'Open Session', placeHolder, matchOnDescription: true }))
    ?.id;
}
