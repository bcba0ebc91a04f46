/**
 * One named session of the agent-browser CLI, in a private folder. The CLI takes its global flags from anywhere in an
 * argument list, even after `--`, so no value ever goes there: commands travel as rows of a batch, on stdin.
 */
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseJson } from '../../core/calls/json.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';
import { OWN_HOST } from '../../core/protocol/own-url.ts';
import { type BrowserSetup, findCli, missingCli } from './install.ts';

export type Row = string[];

export interface Answer {
  result: Record<string, unknown>;
  error?: string;
}

/** All that it takes to close a session, also from a later process. */
export type CliPlace = { binary: string; folder: string; name: string };

/** The CLI's daemon outlives ours if ours is killed. */
const IDLE_MS = 3_600_000;
const CLOSE_TIMEOUT_MS = 15_000;
/** Socket paths have a limit of 103 bytes, and Chrome puts a long one in here. */
const MAX_TEMP_PATH_CHARS = 49;
/** What Chrome needs of the user's environment. Any `AGENT_BROWSER_*` variable would change the session. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LANG|LC_\w+|TZ|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|(HTTPS?|ALL|NO)_PROXY|USERPROFILE|(LOCAL)?APPDATA|SystemRoot|SystemDrive|ComSpec|ProgramFiles.*)$/i;

export async function runProgram(
  binary: string,
  args: string[],
  options: { env: Record<string, string>; input?: string; timeout: number },
) {
  const { execa } = await import('execa');
  return execa(binary, args, { ...options, extendEnv: false, reject: false });
}

export function inheritedEnv({ env }: BrowserSetup): Record<string, string> {
  const kept = Object.entries(env).filter(([name, value]) => value !== undefined && INHERITED.test(name));
  return Object.fromEntries(kept) as Record<string, string>;
}

function placeEnv(folder: string): Record<string, string> {
  return { AGENT_BROWSER_SOCKET_DIR: folder, AGENT_BROWSER_CONFIG: join(folder, 'config.json') };
}

/** A call with other values of these restarts the daemon or Chrome, and the page is lost. */
function launchEnv({ settings, env }: BrowserSetup, folder: string): Record<string, string> {
  const values = {
    NO_VERSION_CHECK: 1,
    IDLE_TIMEOUT_MS: IDLE_MS,
    DOWNLOAD_PATH: join(folder, 'downloads'),
    SCREENSHOT_FORMAT: 'jpeg',
    SCREENSHOT_QUALITY: 75,
    STREAM_QUALITY: settings.streamQuality,
    STREAM_MAX_WIDTH: settings.streamMaxWidth,
    STREAM_MAX_HEIGHT: settings.streamMaxHeight,
    EXECUTABLE_PATH: settings.chromePath || (env.AGENT_XRAY_CHROMIUM ?? ''),
    PROFILE: settings.chromeProfile,
    ALLOWED_DOMAINS: settings.allowedDomains.length > 0 && [...settings.allowedDomains, OWN_HOST].join(','),
    HEADED: settings.headed && 1,
    ARGS: process.getuid?.() === 0 && '--no-sandbox',
  };
  const set = Object.entries(values).filter(([, value]) => value !== '' && value !== false);
  return Object.fromEntries(set.map(([name, value]) => [`AGENT_BROWSER_${name}`, String(value)]));
}

/** A script that runs the CLI on this session with the values that it needs. Returns the command that runs it. */
function writeShellScript({ binary, folder, name }: CliPlace, env: Record<string, string>): string {
  const variables = Object.entries(env);
  if (process.platform === 'win32') {
    const path = join(folder, 'browser.cmd');
    const lines = [...variables.map((pair) => `set "${pair.join('=')}"`), `"${binary}" --session ${name}`];
    writeFileSync(path, `@echo off\r\nsetlocal\r\n${lines.join('\r\n').replaceAll('%', '%%')} %*\r\n`);
    return `cmd /c "${path}"`;
  }
  const quote = (text: string) => (/^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`);
  const path = join(folder, 'browser.sh');
  const exports = variables.map(([variable, value]) => `export ${variable}=${quote(value)}\n`);
  writeFileSync(path, `${exports.join('')}exec ${quote(binary)} --session ${name} "$@"\n`);
  return `sh ${quote(path)}`;
}

export class BrowserCli {
  readonly place: CliPlace;
  readonly shellCommand: string;
  private readonly setup: BrowserSetup;
  private readonly env: Record<string, string>;
  private readonly running = new Set<Promise<unknown>>();
  private closing?: Promise<void>;

  constructor(setup: BrowserSetup, name: string) {
    const binary = findCli(setup);
    if (!binary) throw new UserError('unavailable', missingCli(setup));
    if (setup.settings.chromeProfile !== '' && setup.settings.allowedDomains.length > 0) {
      throw new UserError(
        'invalid',
        'The settings agentXray.browser.chromeProfile and allowedDomains cannot be used together, because a profile could get round the list. Clear one of them.',
      );
    }
    const isTooLong = process.platform !== 'win32' && tmpdir().length > MAX_TEMP_PATH_CHARS;
    const folder = mkdtempSync(join(isTooLong ? '/tmp' : tmpdir(), 'xb-'));
    writeFileSync(join(folder, 'config.json'), '{}');
    this.place = { binary, folder, name };
    this.setup = setup;
    const ownEnv = { ...placeEnv(folder), ...launchEnv(setup, folder) };
    this.shellCommand = `${writeShellScript(this.place, ownEnv)} snapshot`;
    this.env = { ...inheritedEnv(setup), ...ownEnv, TMPDIR: folder, TEMP: folder, TMP: folder };
  }

  get isBusy(): boolean {
    return this.running.size > 0;
  }

  /** One answer for each row. A row that fails does not stop the next. */
  async batch(rows: Row[], timeoutMs: number): Promise<Answer[]> {
    // A command after `close` would start a new daemon that nobody owns.
    if (this.closing) throw new UserError('unavailable', 'The browser was closed.');
    const args = ['--session', this.place.name, '--json', 'batch', '--omit-command'];
    const run = runProgram(this.place.binary, args, { env: this.env, input: JSON.stringify(rows), timeout: timeoutMs });
    this.running.add(run);
    const { stdout, stderr, shortMessage } = await run.finally(() => this.running.delete(run));
    const output = parseJson(stdout ?? '');
    if (Array.isArray(output) && output.length === rows.length) return output.map(toAnswer);
    const cause = isRecord(output) && typeof output.error === 'string' ? output.error : stderr || shortMessage;
    throw new UserError('unavailable', cause || 'The CLI gave an answer that this version cannot read.');
  }

  close(): Promise<void> {
    this.closing ??= Promise.allSettled(this.running).then(() => closePlace(this.place, this.setup));
    return this.closing;
  }
}

/** Without the launch variables, since with them `close` first starts Chrome. */
export async function closePlace({ binary, folder, name }: CliPlace, setup: BrowserSetup): Promise<void> {
  const pidFile = join(folder, `${name}.pid`);
  if (existsSync(pidFile)) {
    const env = { ...inheritedEnv(setup), ...placeEnv(folder) };
    const { timedOut } = await runProgram(binary, ['--session', name, 'close'], { env, timeout: CLOSE_TIMEOUT_MS });
    if (timedOut) endProcess(() => Number(readFileSync(pidFile, 'utf8')));
  }
  await rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
}

export function endProcess(readPid: () => number): void {
  try {
    const pid = readPid();
    if (pid > 1) process.kill(pid);
  } catch {
    // It has ended by itself.
  }
}

function toAnswer(row: unknown): Answer {
  const { success, result, error } = isRecord(row) ? row : {};
  const { lifecycle: _, ...fields } = isRecord(result) ? result : {};
  if (success === true) return { result: fields };
  return { result: fields, error: typeof error === 'string' ? error : 'The command failed.' };
}
