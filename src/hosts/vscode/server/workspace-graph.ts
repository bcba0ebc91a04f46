/** Starts the workspace's own graph behind the capture proxy, and attaches to it. */
import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { DevServer } from '../../../runtime/langgraph/dev-server.ts';
import type { Extension } from '../extension.ts';
import { showMenu } from '../quick-input.ts';
import { pickAndAttach } from './pickers.ts';

const CONFIG_GLOB = '**/langgraph.json';
const MAX_PROJECTS = 20;
const OFFERED = 'offeredWorkspaceGraph';
const AGREED = 'devServerFolders';
const START = 'Start and Attach';
const WRITES =
  'The dev server runs this folder’s code, writes .langgraph_api/ into it and may add that to its .gitignore.';

export function registerWorkspaceGraph(ext: Extension): void {
  const graphs = new WorkspaceGraphs(ext);
  ext.keep(
    graphs,
    vscode.workspace.onDidGrantWorkspaceTrust(() => ext.background(graphs.offer())),
  );
  ext.command('agentXray.startWorkspaceGraph', () => graphs.pickAndStart());
  ext.command('agentXray.stopWorkspaceGraph', () => graphs.stopAll());
  ext.command('agentXray.showDevServer', () => graphs.showMenu());
  ext.background(graphs.offer());
}

class WorkspaceGraphs {
  private readonly ext: Extension;
  private readonly status = vscode.window.createStatusBarItem('agentXray.devServer', vscode.StatusBarAlignment.Right);
  private channel?: vscode.OutputChannel;

  constructor(ext: Extension) {
    this.ext = ext;
    this.status.name = 'LangGraph Dev Server';
    this.status.text = '$(server-process) Dev server';
    this.status.command = 'agentXray.showDevServer';
  }

  /** Once to a workspace, and only for a project at the top of a folder, which takes no search. */
  async offer(): Promise<void> {
    const { workspaceState } = this.ext.context;
    const folder = await findTopProject();
    await vscode.commands.executeCommand('setContext', 'agentXray.hasWorkspaceGraph', folder !== undefined);
    if (folder === undefined || !vscode.workspace.isTrusted || workspaceState.get(OFFERED, false)) return;
    await workspaceState.update(OFFERED, true);
    const message = plainText(`X-ray the LangGraph project in ${basename(folder)}? ${WRITES}`);
    if ((await vscode.window.showInformationMessage(message, START, 'Not Now')) !== START) return;
    await this.start(folder).catch((error: unknown) => this.ext.showError(error));
  }

  async pickAndStart(): Promise<string | undefined> {
    if (!vscode.workspace.isTrusted) {
      throw new UserError('unavailable', 'Starting the graph runs this workspace’s code. Trust the workspace first.');
    }
    const folder = await pickProject();
    if (folder === undefined) return undefined;
    if (!this.agreedFolders.includes(folder)) {
      const question = `Start the LangGraph dev server in ${plainText(basename(folder), 80)}?`;
      const detail = `${WRITES} It listens only on this machine, with analytics and tracing off, and stops when the window closes.`;
      if ((await vscode.window.showInformationMessage(question, { modal: true, detail }, START)) !== START)
        return undefined;
    }
    return this.start(folder);
  }

  async stopAll(): Promise<void> {
    const { devServers } = this.ext;
    await Promise.all(devServers.folders.map((folder) => devServers.stop(folder)));
    this.showStatus();
  }

  async showMenu(): Promise<void> {
    await showMenu('LangGraph Dev Server', this.ext.devServers.folders.map((folder) => basename(folder)).join(', '), [
      { label: '$(plug) Attach', description: 'another graph or thread', run: () => this.pickAndStart() },
      { label: '$(debug-restart) Restart', description: 'to load changed code', run: () => this.restart() },
      { label: '$(output) Show Output', run: () => this.output.show() },
      { label: '$(debug-stop) Stop', run: () => this.stopAll() },
    ]);
  }

  dispose(): void {
    this.status.dispose();
    this.channel?.dispose();
  }

  private get output(): vscode.OutputChannel {
    this.channel ??= vscode.window.createOutputChannel('LangGraph Dev Server');
    return this.channel;
  }

  private get agreedFolders(): string[] {
    return this.ext.context.workspaceState.get<string[]>(AGREED, []);
  }

  private async start(folder: string): Promise<string | undefined> {
    await this.ext.context.workspaceState.update(AGREED, [...new Set([...this.agreedFolders, folder])]);
    const server = this.ext.devServers.get(folder) ?? (await this.launch(folder));
    return server && pickAndAttach(this.ext, server, { folder });
  }

  private async restart(): Promise<void> {
    const { folders } = this.ext.devServers;
    await this.stopAll();
    for (const folder of folders) await this.launch(folder);
  }

  /** Gives nothing where it was cancelled, or failed and has said why. */
  private async launch(folder: string): Promise<DevServer | undefined> {
    const stopper = new AbortController();
    const title = plainText(`Starting the dev server in ${basename(folder)}`);
    const onOutput = (text: string) => this.output.append(text);
    try {
      const server = await vscode.window.withProgress(
        { location: vscode.ProgressLocation.Notification, title, cancellable: true },
        (_, token) => {
          token.onCancellationRequested(() => stopper.abort());
          const observe = this.ext.client.observer({ folder });
          return this.ext.devServers.start({ folder, env: process.env, observe, signal: stopper.signal, onOutput });
        },
      );
      this.showStatus();
      this.ext.background(this.watch(folder, server));
      return server;
    } catch (error) {
      if (!stopper.signal.aborted) this.ext.background(this.complain(messageOf(error)));
      return undefined;
    }
  }

  private async watch(folder: string, server: DevServer): Promise<void> {
    const { devServers } = this.ext;
    await server.ended;
    if (devServers.get(folder) !== server) return;
    await devServers.stop(folder);
    this.showStatus();
    await this.complain(`The dev server in ${basename(folder)} has stopped.`);
  }

  private async complain(message: string): Promise<void> {
    if (await vscode.window.showErrorMessage(plainText(message), 'Show Output')) this.output.show();
  }

  private showStatus(): void {
    const { devServers } = this.ext;
    const lines = devServers.folders.map((folder) => `${basename(folder)}: ${devServers.get(folder)?.url}`);
    this.status.tooltip = lines.join('\n');
    if (lines.length > 0) this.status.show();
    else this.status.hide();
    void vscode.commands.executeCommand('setContext', 'agentXray.devServerRuns', lines.length > 0);
  }
}

async function findTopProject(): Promise<string | undefined> {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    if (uri.scheme !== 'file') continue;
    const stat = await vscode.workspace.fs
      .stat(vscode.Uri.joinPath(uri, 'langgraph.json'))
      .then(undefined, () => undefined);
    if (stat) return uri.fsPath;
  }
  return undefined;
}

async function pickProject(): Promise<string | undefined> {
  const found = await vscode.workspace.findFiles(CONFIG_GLOB, '**/{node_modules,.venv,venv}/**', MAX_PROJECTS);
  const items = found
    .filter(({ scheme }) => scheme === 'file')
    .map((uri) => ({ label: plainText(vscode.workspace.asRelativePath(uri)), folder: dirname(uri.fsPath) }))
    .toSorted((a, b) => a.folder.localeCompare(b.folder));
  if (items.length === 0) throw new UserError('not-found', 'This workspace has no langgraph.json.');
  const picked =
    items.length === 1 ? items[0] : await vscode.window.showQuickPick(items, { placeHolder: 'Pick a project' });
  return picked?.folder;
}
