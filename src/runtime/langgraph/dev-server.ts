/** Runs a folder's own LangGraph dev server on loopback, with its model calls going through the capture proxy. */
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseEnv, stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { asObject, asText, parseJson } from '../../core/calls/json.ts';
import type { JsonObject } from '../../core/log/events.ts';
import type { Observe } from '../../core/log/exchange.ts';
import { isRecord } from '../../core/log/json-scan.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { startProxy } from '../../sources/proxy/proxy.ts';
import { watchOver } from './watchdog.ts';

const POLL_MS = 200;
const START_TIMEOUT_MS = 180_000;
const OUTPUT_TAIL_CHARS = 4000;
const IS_WINDOWS = process.platform === 'win32';

const QUIET = {
  LANGGRAPH_CLI_NO_ANALYTICS: '1',
  LANGSMITH_TRACING: 'false',
  LANGSMITH_TRACING_V2: 'false',
  LANGCHAIN_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
  LANGGRAPH_NO_VERSION_CHECK: 'true',
  BROWSER: 'none',
  // On Windows, Python writes to a pipe in a code page that lacks the characters of the server's banner.
  PYTHONIOENCODING: 'utf-8',
};

/** Only what the project has installed is run. Nothing is downloaded. */
const SCRIPT_PROGRAM = {
  program: 'langgraphjs',
  remedy: 'Install it in the project: npm install --save-dev @langchain/langgraph-cli',
};

export interface DevServerOptions {
  /** Holds `langgraph.json`. */
  folder: string;
  env: NodeJS.ProcessEnv;
  /** Sees its model calls. */
  observe: Observe;
  signal?: AbortSignal;
  onOutput?: (text: string) => void;
}

export interface DevServer {
  url: string;
  /** Resolves once it has gone, by itself or not. */
  ended: Promise<void>;
  dispose(): Promise<void>;
}

export async function startDevServer({ folder, env, observe, signal, onOutput }: DevServerOptions): Promise<DevServer> {
  const config = readConfig(folder);
  const isPython = !hasScriptGraph(config);
  const { program, remedy } = isPython ? findPythonProgram(folder) : SCRIPT_PROGRAM;
  // The project's own variables may name its models' URLs. Python's server ranks them above the process's.
  const own = projectEnv(folder, config, env);
  const proxy = await startProxy({ env: isPython ? { ...env, ...own } : { ...own, ...env }, observe });
  const ours = { ...proxy.env, ...QUIET };
  const copy =
    isPython && Object.keys(ours).some((name) => name in own) ? outrankProjectEnv(folder, config, ours) : undefined;
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const args = ['dev', '--host', '127.0.0.1', '--port', `${port}`, '--no-browser', '--no-reload'];
  const child = execa(program, copy ? [...args, '--config', copy.configFile] : args, {
    cwd: folder,
    env: { ...env, ...ours },
    extendEnv: false,
    preferLocal: true,
    localDir: folder,
    detached: !IS_WINDOWS,
    stdin: 'ignore',
    buffer: false,
    reject: false,
  });
  let tail = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (piece: string) => {
      const text = stripVTControlCharacters(piece);
      tail = (tail + text).slice(-OUTPUT_TAIL_CHARS);
      onOutput?.(text);
    });
  }

  const endTree = child.pid === undefined ? undefined : watchOver(child.pid, port);
  let stopping: Promise<void> | undefined;
  const dispose = () => (stopping ??= Promise.resolve(endTree?.()).then(() => proxy.dispose()));
  const ended = child.then(dispose);
  try {
    const isUp = await waitUntilUp(url, () => stopping !== undefined, signal);
    if (isUp) return { url, ended, dispose };
    // On Windows it is cmd.exe that starts, and that fails to find the program.
    const isMissing = child.pid === undefined || tail.includes(`'${program}' is not recognized`);
    if (isMissing) throw new UserError('not-found', `${program} was not found. ${remedy}`);
    const cause = findCause(tail.split('\n'));
    throw new UserError('unavailable', `The dev server did not start${cause ? `: ${cause.trim()}` : '.'}`);
  } catch (error) {
    await dispose();
    throw error;
  } finally {
    copy?.dispose();
  }
}

/** An exception's own line says more than the log's last word, which in Python is only that start-up failed. */
function findCause(lines: string[]): string | undefined {
  const thrown = lines.findLast((line) => /^[\w.]*(Error|Exception): /.test(line));
  return thrown?.replace(/^(\w+\.)+/, '') ?? lines.findLast((line) => /error\b/i.test(line) && !/^\s+at /.test(line));
}

function readConfig(folder: string): JsonObject {
  const file = join(folder, 'langgraph.json');
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    throw new UserError('not-found', `Cannot read ${file} (${messageOf(error)}).`, { cause: error });
  }
  const config = parseJson(text);
  if (isRecord(config) && Object.keys(asObject(config.graphs)).length > 0) return config;
  throw new UserError('invalid', `${file} must be a JSON object that names at least one graph under "graphs".`);
}

function hasScriptGraph({ graphs }: JsonObject): boolean {
  const paths = Object.values(asObject(graphs)).map((graph) => asText(isRecord(graph) ? graph.path : graph));
  return paths.some((path) => /\.[cm]?[jt]sx?(:|$)/.test(path));
}

function findPythonProgram(folder: string): { program: string; remedy: string } {
  const inVenv = ['.venv', 'venv'].map((name) =>
    join(folder, name, IS_WINDOWS ? 'Scripts/langgraph.exe' : 'bin/langgraph'),
  );
  const remedy = 'Install it in the project’s .venv: pip install "langgraph-cli[inmem]"';
  return { program: inVenv.find((file) => existsSync(file)) ?? 'langgraph', remedy };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

async function waitUntilUp(url: string, hasEnded: () => boolean, signal: AbortSignal | undefined): Promise<boolean> {
  const deadline = performance.now() + START_TIMEOUT_MS;
  while (!hasEnded() && performance.now() < deadline) {
    // A kept connection may be closed by the time that the first real request is sent on it.
    const response = await fetch(`${url}/ok`, { signal, headers: { connection: 'close' } }).catch(() => undefined);
    await response?.body?.cancel();
    if (response?.ok) return true;
    await sleep(POLL_MS, undefined, { signal });
  }
  return false;
}

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;

function envFileText(folder: string, { env }: JsonObject): string {
  const file = resolve(folder, asText(env));
  return typeof env === 'string' && existsSync(file) ? readFileSync(file, 'utf8') : '';
}

/**
 * The variables that a project's `langgraph.json` gives its dev server, inline or in a `.env` file. `${NAME}` in a file
 * stands for another of its variables, or else for one of `outer`.
 */
function projectEnv(folder: string, config: JsonObject, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const { env } = config;
  if (isRecord(env)) return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, asText(value)]));
  const written = parseEnv(envFileText(folder, config));
  const expand = (names: string[], text = ''): string =>
    text.replace(REFERENCE, (_, name: string, fallback?: string) =>
      name in written && !names.includes(name)
        ? expand([...names, name], written[name])
        : (outer[name] ?? fallback ?? ''),
    );
  return Object.fromEntries(Object.entries(written).map(([name, text]) => [name, expand([name], text)]));
}

/**
 * Python's server writes the project's variables over those that it is started with, which would take calls past the
 * proxy and turn tracing back on. So it is given a private copy of the configuration in which `ours` come last. It
 * reads that once, and the copy may hold keys, so dispose of it as soon as the server is up.
 */
function outrankProjectEnv(folder: string, config: JsonObject, ours: Record<string, string>) {
  const copies = mkdtempSync(join(tmpdir(), 'agent-xray-'));
  const [configFile, envFile] = [join(copies, 'langgraph.json'), join(copies, 'env')];
  if (!isRecord(config.env)) {
    const lines = Object.entries(ours).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    writeFileSync(envFile, [envFileText(folder, config), ...lines].join('\n'));
  }
  const env = isRecord(config.env) ? { ...config.env, ...ours } : envFile;
  writeFileSync(configFile, JSON.stringify({ ...config, env }));
  return { configFile, dispose: () => rmSync(copies, { recursive: true, force: true }) };
}
