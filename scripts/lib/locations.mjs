// Where the programs that we run are found. Nothing here installs anything.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';

/** The first Node with both node:sqlite and zstd. */
export const MINIMUM_NODE = '22.15';

/** Holds what set-up installs, one conda prefix per program, shared by every checkout. */
export function cacheDir() {
  return process.env.AGENT_XRAY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'agent-xray');
}

function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function findIn(dirs, names) {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  const files = names.flatMap((name) => dirs.flatMap((dir) => endings.map((ending) => join(dir, name + ending))));
  return files.find(isProgram);
}

/** The first of these programs that is on PATH. */
export function findOnPath(...names) {
  return findIn((process.env.PATH ?? '').split(delimiter).filter(Boolean), names);
}

/** A program in one of the prefixes that set-up made. */
function findInstalled(prefix, name = prefix) {
  return findIn([join(cacheDir(), prefix, 'bin'), join(cacheDir(), prefix)], [name]);
}

function isAtLeast(version, minimum) {
  // Not `localeCompare`, which takes a noticeable part of a short command's time to set up.
  const padded = (text) => text.replace(/^v/, '').replace(/\d+/g, (digits) => digits.padStart(4, '0'));
  return padded(version) >= padded(minimum);
}

/** This Node if it is new enough, else one that set-up installed. */
export function findNode(minimum = MINIMUM_NODE) {
  if (isAtLeast(process.versions.node, minimum)) return process.execPath;
  return [findInstalled('code-server', 'node'), findInstalled('nodejs', 'node')].find(
    (node) => node && isAtLeast(spawnSync(node, ['--version'], { encoding: 'utf8' }).stdout ?? '', minimum),
  );
}

/** The command that starts code-server, as a list of words. */
export function findCodeServer() {
  if (process.env.AGENT_XRAY_CODE_SERVER) return [process.env.AGENT_XRAY_CODE_SERVER];
  // conda-forge's launcher takes whichever Node is on PATH and splits arguments at spaces, so go around it.
  const node = findInstalled('code-server', 'node');
  const entry = join(cacheDir(), 'code-server', 'share', 'code-server', 'out', 'node', 'entry.js');
  if (node && existsSync(entry)) return [node, entry];
  const onPath = findOnPath('code-server');
  return onPath && [onPath];
}

export function findChromium() {
  const usualPlaces = [
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    join(process.env.ProgramFiles ?? 'C:\\Program Files', 'Google', 'Chrome', 'Application', 'chrome.exe'),
  ];
  return (
    process.env.AGENT_XRAY_CHROMIUM ||
    findOnPath('chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable') ||
    usualPlaces.find(isProgram)
  );
}

/** Chromium's build with no browser around the page, unless the user named another. */
export function findHeadlessShell() {
  return process.env.AGENT_XRAY_CHROMIUM || findOnPath('chromium-headless-shell', 'chrome-headless-shell');
}
