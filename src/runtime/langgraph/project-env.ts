/** The variables that a project's `langgraph.json` gives its dev server, inline or in a `.env` file. */
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { asText } from '../../core/calls/json.ts';
import type { JsonObject } from '../../core/log/events.ts';
import { isRecord } from '../../core/log/json-scan.ts';

const REFERENCE = /\$\{(\w+)(?::-([^}]*))?\}/g;

function envFileText(folder: string, { env }: JsonObject): string {
  const file = resolve(folder, asText(env));
  return typeof env === 'string' && existsSync(file) ? readFileSync(file, 'utf8') : '';
}

/** `${NAME}` in a file stands for another of its variables, or else for one of `outer`. */
export function projectEnv(folder: string, config: JsonObject, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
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
export function outrankProjectEnv(folder: string, config: JsonObject, ours: Record<string, string>) {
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
