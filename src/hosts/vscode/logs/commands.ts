/** The Spend page, and the commands about coding agents' logs. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { formatCount } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { SinglePanel } from '../webview-host.ts';

const PROGRESS_MS = 300;

export function registerLogs(ext: Extension): void {
  const panel = new SinglePanel(ext, { type: 'agentXray.spend', view: 'spend', title: 'Spend' });
  ext.command('agentXray.openSpend', () => {
    if (panel.current) panel.current.reveal();
    else panel.create(vscode.ViewColumn.Active, false);
  });

  ext.command('agentXray.readLogs', async () => {
    const { agents } = await ext.client.query('logs.state', {});
    const items = agents.map(({ id, name, allowed, folders }) => ({
      id,
      label: name,
      detail: plainText(folders.join(', ')),
      picked: allowed,
    }));
    const picked = await vscode.window.showQuickPick(items, {
      title: 'Read Coding Agents’ Logs',
      placeHolder: 'Tick the agents whose folders may be read',
      canPickMany: true,
    });
    if (!picked) return;
    for (const item of items) {
      const allowed = picked.includes(item);
      if (allowed !== item.picked) await ext.client.act('logs.allow', { agent: item.id, allowed });
    }
    if (picked.some((item) => !item.picked)) await showCounting(ext);
  });

  async function pathOf(id: unknown): Promise<string> {
    const [log] = await ext.client.query('logs.list', { id: ext.requireSession(id) });
    if (!log) throw new UserError('not-found', 'This session is not a coding agent’s log.');
    return log.path;
  }
  ext.command('agentXray.copyLogPath', async (id?: unknown) => vscode.env.clipboard.writeText(await pathOf(id)));
  ext.command('agentXray.openLogFile', async (id?: unknown) =>
    vscode.commands.executeCommand('vscode.open', vscode.Uri.file(await pathOf(id))),
  );
}

/** The first count may be long, and the Sessions view lists nothing until it ends. */
function showCounting(ext: Extension): Thenable<void> {
  const options = { location: vscode.ProgressLocation.Notification, title: 'Reading the logs', cancellable: true };
  return vscode.window.withProgress(options, async (shown, token) => {
    while (!token.isCancellationRequested) {
      const { progress, outcome, error } = await ext.client.query('logs.state', {});
      if (outcome === 'failed') throw new UserError('invalid', `The logs could not be read. ${error}`);
      if (outcome || progress?.step === 'taking-apart') return;
      if (progress) shown.report({ message: `${formatCount(progress.done)} of ${formatCount(progress.total)}` });
      await sleep(PROGRESS_MS);
    }
    await ext.client.act('spend.cancel', {});
  });
}
