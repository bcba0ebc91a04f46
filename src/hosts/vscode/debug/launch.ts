/** Debug Agent, and what F5 needs. The debugger names no language, so it never takes F5 from that language's own. */
import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { UserError } from '../../../core/log/user-error.ts';
import { DEBUG_TYPE, type LaunchArguments } from '../../../core/protocol/debugger.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import type { Extension } from '../extension.ts';
import { CALL_FILE } from './call-documents.ts';
import { findPython, languageOf, nodeCommand, problemOfLine, splitLine } from './program.ts';

export type Configuration = vscode.DebugConfiguration & LaunchArguments;

/** As much as we use of the API of ms-python.python. */
interface PythonExtension {
  environments: { getActiveEnvironmentPath(resource?: vscode.Uri): object; resolveEnvironment(path: object): Resolved };
}
type Resolved = Promise<{ executable: { uri?: vscode.Uri } } | undefined>;

const PICK_FILE = { title: 'Pick the File That Starts Your Agent', openLabel: 'Debug' };

export function registerLaunch(ext: Extension): void {
  /** By file. A typed line may hold a key, so it is not stored. */
  const typedLines = new Map<string, string>();

  async function askCommand(file: string, cwd: string): Promise<string[] | undefined> {
    const line = await vscode.window.showInputBox({
      title: plainText(`Debug Agent: ${basename(file)}`),
      prompt: plainText(`Type the command that starts your agent. It runs in ${basename(cwd)}.`),
      placeHolder: 'go run .',
      value: typedLines.get(file),
      ignoreFocusOut: true,
      validateInput: problemOfLine,
    });
    if (line === undefined) return undefined;
    typedLines.set(file, line);
    return splitLine(line);
  }

  async function configurationFor(named?: vscode.Uri) {
    const document = await savedDocument(named);
    if (!document) return undefined;
    const file = document.uri.fsPath;
    const folder = vscode.workspace.getWorkspaceFolder(document.uri);
    const cwd = folder?.uri.fsPath ?? dirname(file);
    const language = languageOf(file, document.languageId);
    let command: string[] | undefined;
    if (language === 'python') command = [await choosePython(ext, dirname(file), cwd), file];
    else command = language ? nodeCommand(file, language, cwd) : await askCommand(file, cwd);
    const about = { type: DEBUG_TYPE, request: 'launch', name: `Agent: ${basename(file)}` };
    return command && { folder, configuration: { ...about, command, cwd, stopOnEntry: 'auto' } };
  }

  // The editor asks for the workspace's trust before it starts any debugger.
  ext.command('agentXray.debugAgent', async (uri?: unknown) => {
    // The start screen has no file beside it.
    const picked = uri === 'pick' ? await vscode.window.showOpenDialog(PICK_FILE) : [uri];
    const made = picked && (await configurationFor(picked[0] instanceof vscode.Uri ? picked[0] : undefined));
    return made && vscode.debug.startDebugging(made.folder, made.configuration);
  });

  // This is `${command:python}` in a launch.json. The editor passes the configuration, with its variables still in it.
  ext.command('agentXray.debug.python', () => {
    const uri = vscode.window.activeTextEditor?.document.uri;
    const folder = (uri && vscode.workspace.getWorkspaceFolder(uri)) ?? vscode.workspace.workspaceFolders?.[0];
    const root = folder?.uri.fsPath ?? process.cwd();
    return choosePython(ext, uri && vscode.workspace.getWorkspaceFolder(uri) ? dirname(uri.fsPath) : root, root);
  });

  ext.keep(
    vscode.debug.registerDebugConfigurationProvider(DEBUG_TYPE, {
      async resolveDebugConfiguration(folder, given) {
        // It is empty where the user picked this debugger for F5, with no launch.json.
        const chosen = given.request ? given : (await configurationFor())?.configuration;
        // The Debug Console would open over the program's terminal.
        return chosen && { cwd: folder?.uri.fsPath, internalConsoleOptions: 'neverOpen', ...chosen };
      },
    }),
  );
}

/** Starts a debug session like an earlier one. */
export function launchAgain(session: vscode.DebugSession, changes: Partial<Configuration>): Thenable<boolean> {
  // The editor keeps its own notes in a configuration, under names that begin with two underscores.
  const own = Object.entries(session.configuration).filter(([name]) => !name.startsWith('__'));
  return vscode.debug.startDebugging(session.workspaceFolder, {
    ...(Object.fromEntries(own) as Configuration),
    ...changes,
  });
}

async function savedDocument(named?: vscode.Uri): Promise<vscode.TextDocument | undefined> {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  // After a look at the X-ray panel, the file beside it is still the one that is meant.
  const shown = activeTextEditor ?? visibleTextEditors.find(({ viewColumn }) => viewColumn !== undefined);
  const document = named ? await vscode.workspace.openTextDocument(named) : shown?.document;
  if (!document || CALL_FILE.test(document.uri.path))
    throw new UserError('not-found', 'Open the file that starts your agent, and then run Debug Agent.');
  if (document.isUntitled) {
    const saved = await vscode.workspace.save(document.uri);
    return saved && vscode.workspace.openTextDocument(saved);
  }
  if (document.uri.scheme !== 'file') throw new UserError('invalid', 'Debug Agent runs only a file that is on disk.');
  if (document.isDirty && !(await document.save()))
    throw new UserError('unavailable', `${basename(document.fileName)} could not be saved, so it was not run.`);
  return document;
}

async function choosePython(ext: Extension, folder: string, root: string): Promise<string> {
  try {
    const python = await vscode.extensions.getExtension<PythonExtension>('ms-python.python')?.activate();
    const active = python?.environments.getActiveEnvironmentPath(vscode.Uri.file(folder));
    const chosen = active && (await python?.environments.resolveEnvironment(active))?.executable.uri;
    if (chosen) return chosen.fsPath;
  } catch (error) {
    ext.log.warn('The Python extension named no interpreter.', error);
  }
  return findPython(folder, root);
}
