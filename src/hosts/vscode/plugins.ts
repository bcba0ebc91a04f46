import * as vscode from 'vscode';
import type { PluginView } from '../../core/protocol/queries.ts';
import { plainText } from '../../core/text/plain-text.ts';
import type { Extension } from './extension.ts';
import { isConfirmed, type MenuItem, showMenu, withProgress } from './quick-input.ts';

export function registerPlugins(ext: Extension): void {
  ext.command('agentXray.installPlugin', (source?: unknown) => install(ext, source));

  ext.command('agentXray.managePlugins', async () => {
    const plugins = await ext.client.query('plugins.list', {});
    await showMenu('Plugins', 'Pick a plugin to see what it adds', [
      ...plugins.map((plugin) => ({ ...pluginItem(plugin), run: () => manage(ext, plugin) })),
      { label: '$(add) Install Plugin…', run: () => install(ext) },
    ]);
  });
}

function pluginItem({ name, version, builtIn, enabled, description, problems }: PluginView): vscode.QuickPickItem {
  const state = builtIn ? 'built in' : enabled ? 'enabled' : 'disabled';
  const icon = problems.length > 0 ? 'warning' : enabled ? 'pass' : 'circle-large-outline';
  return {
    label: `$(${icon}) ${plainText(name)}`,
    description: plainText([state, version].filter(Boolean).join(' · ')),
    detail: plainText(description),
  };
}

async function install(ext: Extension, given?: unknown): Promise<void> {
  const source = typeof given === 'string' ? given : await askSource();
  if (!source) return;
  const { name } = await withProgress('Installing the plugin', () => ext.client.act('plugin.install', { source }));
  const said = vscode.window.showInformationMessage(
    plainText(`Installed ${name}. It is off until you enable it.`),
    'Enable',
  );
  said
    .then((picked) => (picked ? ext.client.act('plugin.enable', { name, enabled: true }) : undefined))
    .then(undefined, (error: unknown) => ext.showError(error));
}

async function askSource(): Promise<string | undefined> {
  const title = 'Install Plugin';
  const folder = { label: '$(folder) From a Folder…' };
  const picked = await vscode.window.showQuickPick([folder, { label: '$(repo) From a Git URL…' }], {
    title,
    placeHolder: 'A plugin holds commands and skills. No code in it ever runs.',
  });
  if (!picked) return undefined;
  if (picked !== folder) return (await vscode.window.showInputBox({ title, prompt: 'The repository’s URL' }))?.trim();
  const options = { title, canSelectFiles: false, canSelectFolders: true, openLabel: 'Install' };
  return (await vscode.window.showOpenDialog(options))?.[0]?.fsPath;
}

async function manage(ext: Extension, plugin: PluginView): Promise<void> {
  const { name, enabled } = plugin;
  const section = (label: string, icon: string, entries: { name: string; description?: string }[]): MenuItem[] => [
    { label, kind: vscode.QuickPickItemKind.Separator, run() {} },
    ...entries.map((entry) => ({
      label: `$(${icon}) ${plainText(entry.name)}`,
      description: plainText(entry.description ?? ''),
      run() {},
    })),
  ];
  async function remove() {
    if (await isConfirmed(`Remove ${plainText(name)}?`, 'Remove')) await ext.client.act('plugin.remove', { name });
  }
  const actions: MenuItem[] = [
    {
      label: enabled ? '$(circle-slash) Disable' : '$(pass) Enable',
      run: () => ext.client.act('plugin.enable', { name, enabled: !enabled }),
    },
    { label: '$(trash) Remove', run: remove },
  ];
  await showMenu(plainText(name), plainText(plugin.source ?? plugin.description), [
    ...(plugin.builtIn ? [] : actions),
    ...section(
      'Commands',
      'terminal',
      plugin.commands.map((command) => ({ ...command, name: `/${command.name}` })),
    ),
    ...section('Skills', 'book', plugin.skills),
    ...section(
      'Problems',
      'warning',
      plugin.problems.map((problem) => ({ name: problem })),
    ),
  ]);
}
