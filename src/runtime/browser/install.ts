/** Finds the agent-browser CLI, which the user installs. */
import { accessSync, chmodSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { type BrowserSettings, BUILT_IN_BROWSER_SETTINGS } from '../../core/protocol/browser.ts';
import type { Env } from '../paths.ts';

/** Read anew for each call, so a change of settings needs no restart. */
export interface BrowserSetup {
  settings: BrowserSettings;
  env: Env;
}

export const INSTALL_CLI = 'Install it with: npm install --global agent-browser';
export const INSTALL_CHROME =
  'Install Chrome or Chromium, run `agent-browser install`, or correct the setting agentXray.browser.chromePath.';

const IS_WINDOWS = process.platform === 'win32';

function cliName({ settings, env }: BrowserSetup): string {
  const isDefault = settings.executable === BUILT_IN_BROWSER_SETTINGS.executable;
  return (isDefault && env.AGENT_XRAY_BROWSER_CLI) || settings.executable;
}

export function missingCli(setup: BrowserSetup): string {
  return `The CLI "${cliName(setup)}" was not found. ${INSTALL_CLI}`;
}

/** Relative paths are passed over, since they would name a program in whichever folder is open. */
export function findCli(setup: BrowserSetup): string | undefined {
  const name = cliName(setup);
  const folders = (setup.env.PATH ?? setup.env.Path ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  const paths = isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name));
  const endings = IS_WINDOWS ? ['.exe', '.cmd', ''] : [''];
  const found = paths.flatMap((path) => endings.map((ending) => path + ending)).find(isFile);
  return found && (nativeBinary(found) ?? found);
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** npm's launcher starts Node only to start this, which makes each call ten times slower. */
function nativeBinary(launcher: string): string | undefined {
  const real = realpathSync(launcher);
  if (!/^agent-browser\.(js|cmd)$/.test(basename(real))) return undefined;
  const isMusl = process.platform === 'linux' && existsSync('/etc/alpine-release');
  const name = `agent-browser-${process.platform}${isMusl ? '-musl' : ''}-${process.arch}${IS_WINDOWS ? '.exe' : ''}`;
  const binary = ['.', 'node_modules/agent-browser/bin', '../agent-browser/bin']
    .map((folder) => join(dirname(real), folder, name))
    .find(isFile);
  return binary && makeRunnable(binary) ? binary : undefined;
}

/** An install without scripts leaves the binary without its execute bit, which the launcher too would set. */
function makeRunnable(binary: string): boolean {
  try {
    if ((statSync(binary).mode & 0o100) === 0) chmodSync(binary, 0o755);
    accessSync(binary, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
