/** Offers `agent-xray mcp` to the editor's assistants. It runs in a process of its own, when one of them needs it. */
import * as vscode from 'vscode';
import { kernelHome } from '../../runtime/paths.ts';
import type { Extension } from './extension.ts';

/** As in package.json. */
const PROVIDER = 'agentXray.mcp';

export function registerMcp(ext: Pick<Extension, 'context' | 'client' | 'keep' | 'background'>, lm = vscode.lm): void {
  // Some editors that are built on VS Code leave this API out.
  if (typeof lm?.registerMcpServerDefinitionProvider !== 'function') return;
  ext.keep(
    lm.registerMcpServerDefinitionProvider(PROVIDER, {
      provideMcpServerDefinitions: () => [definitionOf(ext.context)],
      async resolveMcpServerDefinition(server) {
        // The daemon stores the setting agentXray.prices as it starts, and from then on whenever that changes.
        const started = ext.client.query('defaults.get', {});
        ext.background(started);
        await Promise.allSettled([started]);
        return server;
      },
    }),
  );
}

function definitionOf(context: vscode.ExtensionContext): vscode.McpStdioServerDefinition {
  const { displayName, version } = context.extension.packageJSON as { displayName: string; version: string };
  const args = [context.asAbsolutePath('dist/cli.cjs'), 'mcp', '--editor-prices'];
  // On a desktop, the editor's Node is the editor itself.
  const env = { ELECTRON_RUN_AS_NODE: '1', AGENT_XRAY_HOME: kernelHome(process.env) };
  const definition = new vscode.McpStdioServerDefinition(displayName, process.execPath, args, env, version);
  // An assistant names files from the workspace's root.
  definition.cwd = vscode.workspace.workspaceFolders?.find(({ uri }) => uri.scheme === 'file')?.uri;
  return definition;
}
