// A throwaway code-server: the real workbench and extension host, on loopback, with a profile of its own.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { findCodeServer } from '../../scripts/lib/locations.mjs';
import { readJson, stageExtension } from '../../scripts/lib/project.mjs';
import { scrubbedEnv, tempDir } from './home.ts';

export type Settings = Record<string, unknown>;

export interface EditorServer {
  origin: string;
  /** The editor's logs, output channels included. */
  logsDir: string;
  /** Where it keeps unsaved text. */
  backupsDir: string;
  updateSettings(changes: Settings): void;
  dispose(): Promise<void>;
}

/** No welcome page, no background work, and nothing that moves or takes the focus by itself. */
const CLEAR_STAGE: Settings = {
  // A title would take a reply from a script that answers in order.
  'agentXray.tutor.titles': false,
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.commandPalette.history': 0,
  'workbench.commandPalette.experimental.enableNaturalLanguageSearch': false,
  'workbench.enableExperiments': false,
  'workbench.reduceMotion': 'on',
  'workbench.tips.enabled': false,
  'window.confirmBeforeClose': 'never',
  'chat.disableAIFeatures': true,
  'editor.cursorBlinking': 'solid',
  'editor.minimap.enabled': false,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  // A script that is opened as one starts TypeScript's server, which is slow and asks npm for types.
  'files.associations': { '*.{js,mjs,ts}': 'plaintext' },
  'git.enabled': false,
  'json.schemaDownload.enable': false,
  'remote.autoForwardPorts': false,
  'telemetry.telemetryLevel': 'off',
  'terminal.integrated.gpuAcceleration': 'off',
};

/** Keys for the commands that tests run only to set the stage, since the palette takes most of a second to open. */
export const SHORTCUTS = {
  'agentXray.chat.focus': 'F6',
  'agentXray.newSession': 'F7',
  'notifications.clearAll': 'F8',
};

function codeServer(dataDir: string, extensionsDir: string, args: string[]): [string, string[]] {
  const [command, ...entry] = findCodeServer() ?? [];
  if (!command) throw new Error('code-server is not installed: `npm test` sets it up.');
  return [command, [...entry, '--user-data-dir', dataDir, '--extensions-dir', extensionsDir, ...args]];
}

let installed: Promise<string> | undefined;

async function install(vsix: string): Promise<string> {
  const dir = tempDir('extensions');
  const env = scrubbedEnv(undefined, { EXTENSIONS_GALLERY: '{}' });
  await promisify(execFile)(...codeServer(tempDir('data'), dir, ['--install-extension', vsix]), { env });
  return dir;
}

/** An extensions folder with ours in it: the .vsix that `npm test` names, installed once, or else a copy of the build. */
export async function prepareExtensions(from?: string): Promise<string> {
  const vsix = process.env.AGENT_XRAY_TEST_VSIX;
  if (vsix && !from) return (installed ??= install(vsix));
  const dir = tempDir('extensions');
  stageExtension(dir, from);
  return dir;
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content);
  }
}

/** A remote window, which code-server's is, reads machine-scoped settings from a file of their own. */
function writeSettings(dataDir: string, settings: Settings): void {
  const sections = [readJson('package.json').contributes.configuration ?? []].flat();
  const isMachineScoped = (key: string) =>
    sections.some(({ properties }) => properties?.[key]?.scope?.startsWith('machine'));
  const part = (machine: boolean) =>
    JSON.stringify(Object.fromEntries(Object.entries(settings).filter(([key]) => isMachineScoped(key) === machine)));
  writeFiles(dataDir, { 'User/settings.json': part(false), 'Machine/settings.json': part(true) });
}

/** Only the remote settings file is watched for changes from outside. It overrides the user's. */
function updateSettings(dataDir: string, changes: Settings): void {
  const current = readJson(dataDir, 'Machine', 'settings.json');
  writeFiles(dataDir, { 'Machine/settings.json': JSON.stringify({ ...current, ...changes }) });
}

const processGroups = new Set<number>();

function endProcessGroup(id: number): void {
  if (!processGroups.delete(id)) return;
  try {
    process.kill(-id, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

// Before the temporary folders go, so that nothing is still writing to them.
process.prependOnceListener('exit', () => processGroups.forEach(endProcessGroup));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(1));

export async function startEditorServer(options: {
  extensionsDir: string;
  env: Record<string, string>;
  settings?: Settings;
  workspaceTrust?: boolean;
}): Promise<EditorServer> {
  const dataDir = tempDir('data');
  writeSettings(dataDir, { ...CLEAR_STAGE, ...options.settings });
  const keybindings = Object.entries(SHORTCUTS).map(([command, key]) => ({ command, key: `ctrl+shift+alt+${key}` }));
  writeFiles(dataDir, { 'User/keybindings.json': JSON.stringify(keybindings) });
  const args = [
    '--auth',
    'none',
    '--bind-addr',
    '127.0.0.1:0',
    '--disable-telemetry',
    '--disable-update-check',
    '--disable-proxy',
  ];
  if (!options.workspaceTrust) args.push('--disable-workspace-trust');
  const child = spawn(...codeServer(dataDir, options.extensionsDir, args), {
    env: { ...options.env, EXTENSIONS_GALLERY: '{}' },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  await once(child, 'spawn');
  const group = child.pid!;
  processGroups.add(group);
  const exited = once(child, 'exit');

  let output = '';
  const origin = await new Promise<string>((resolve, reject) => {
    const read = (text: Buffer) => {
      output += text.toString();
      const address = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server ended before it listened:\n${output}`)), reject);
  });

  return {
    origin,
    logsDir: join(dataDir, 'logs'),
    backupsDir: join(dataDir, 'User', 'Backups'),
    updateSettings: (changes) => updateSettings(dataDir, changes),
    async dispose() {
      endProcessGroup(group);
      await exited;
      child.stdout.destroy();
      child.stderr.destroy();
    },
  };
}
