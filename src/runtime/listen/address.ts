/** What makes the URLs of `listen` last: its port and secret, and where each URL leads. They are kept in the home. */
import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, asText, parseJson } from '../../core/calls/json.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { FileVariable } from '../../sources/proxy/env-files.ts';
import { SETUPS } from '../../sources/proxy/providers.ts';
import { type Env, kernelHome } from '../paths.ts';

export interface KeptAddress {
  port: number;
  secret: string;
  /** By base-URL variable. One that is absent leads to the provider itself. */
  upstreams: Record<string, string>;
}

function addressFile(home: string): string {
  return join(home, 'listen.json');
}

/** Undefined before the first start. */
export function readAddress(home: string): KeptAddress | undefined {
  const file = addressFile(home);
  let text: string;
  try {
    text = readFileSync(file, 'utf8');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw new UserError('storage', `Cannot read ${file} (${messageOf(error)}).`, { cause: error });
  }
  const { port, secret, upstreams } = asObject(parseJson(text.trim()));
  if (typeof port !== 'number' || !isPort(port) || typeof secret !== 'string' || !/^[0-9a-f]{32}$/.test(secret)) {
    throw new UserError('invalid', `${file} is damaged. Delete it to get new URLs.`);
  }
  const urls = Object.entries(asObject(upstreams)).map(([variable, url]) => [variable, asText(url)] as const);
  return { port, secret, upstreams: Object.fromEntries(urls) };
}

function isPort(port: number): boolean {
  return Number.isInteger(port) && port > 0 && port < 65_536;
}

/** With `isFirst`, it throws where somebody else has kept one in the meantime. */
export function keepAddress(home: string, address: KeptAddress, isFirst: boolean): void {
  const file = addressFile(home);
  const draft = `${file}.${process.pid}`;
  try {
    writeFileSync(draft, `${JSON.stringify(address, null, 2)}\n`, { mode: 0o600 });
    (isFirst ? linkSync : renameSync)(draft, file);
  } catch (error) {
    throw new UserError('storage', `Cannot write ${file} (${messageOf(error)}).`, { cause: error });
  } finally {
    rmSync(draft, { force: true });
  }
}

/**
 * The environment as it was before `listen`'s variables were put in it: each names what its URL leads to, or is unset.
 * A proxy that forwarded to them would record each call twice, or pass it round for ever.
 */
export function withoutListener(env: Env): Env {
  const kept = keptAddressFor(env);
  if (!kept) return env;
  const restored = Object.entries(env).map(([name, value]) =>
    value?.includes(`/${kept.secret}/`) ? ([name, kept.upstreams[name]] as const) : ([name, value] as const),
  );
  return Object.fromEntries(restored.filter(([, value]) => value !== undefined));
}

/** Where a URL for a base-URL variable leads in the end. Only `listen`'s own lead anywhere else. */
export function behindListener(inFiles: FileVariable[], env: Env): FileVariable[] {
  const kept = keptAddressFor(env);
  return inFiles.map(({ name, value, file }) => {
    const isOurs = kept && value.includes(`/${kept.secret}/`);
    return { name, file, value: isOurs ? (kept.upstreams[name] ?? setupOf(name)?.defaultUrl ?? value) : value };
  });
}

export function setupOf(variable: string) {
  return Object.values(SETUPS).find(({ variables }) => variables.includes(variable));
}

/** A file that `listen` itself would refuse is no reason to stop another command. */
function keptAddressFor(env: Env): KeptAddress | undefined {
  try {
    return readAddress(kernelHome(env));
  } catch {
    return undefined;
  }
}
