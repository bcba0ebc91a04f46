/** How a daemon gets to the server that a session names. Nothing here loads the SDK. */
import type { ServerAddress } from '../../core/log/config.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { WireTap } from '../../sources/langgraph/wire-tap.ts';
import type { SecretLookup } from '../kernel/credentials.ts';
import type { Env } from '../paths.ts';

/** Stands where a connection's id does in the name of a stored key, beside the server's URL. */
export const SERVER_KEY_ID = 'langgraph-server';

/** Where `langgraph dev` listens by default. */
export const DEV_SERVER_URL = 'http://localhost:2024';

export interface ServerAccess {
  env: Env;
  fetch: typeof fetch;
  secrets?: SecretLookup;
  /** The dev server that this process runs for a folder. Its port changes with each start. */
  devServer?(folder: string): Promise<{ url: string; tap: WireTap } | undefined>;
}

export interface Endpoint {
  url: string;
  key?: string;
  fetch: typeof fetch;
  tap?: WireTap;
}

export async function endpointOf(address: ServerAddress, access: ServerAccess): Promise<Endpoint> {
  const { fetch } = access;
  if (address.folder === undefined) return { url: address.url, key: await keyFor(address, access), fetch };
  const running = await access.devServer?.(address.folder);
  if (running) return { url: running.url, tap: running.tap, fetch };
  throw new UserError(
    'unavailable',
    `The dev server of ${address.folder} is not running here. Run "Start Workspace Graph" in that folder's window, then retry.`,
  );
}

async function keyFor({ url, credential }: ServerAddress, { env, secrets }: ServerAccess): Promise<string | undefined> {
  if (credential.kind === 'none') return undefined;
  const isNamed = credential.kind === 'env';
  const key = (isNamed ? env[credential.variable] : await secrets?.({ id: SERVER_KEY_ID, baseUrl: url }))?.trim();
  if (!key) {
    const remedy = isNamed ? `set ${credential.variable} and start again` : 'attach to it again in the editor';
    throw new UserError('unavailable', `The key for ${url} is missing: ${remedy}.`);
  }
  // `fetch` would refuse it with an error that quotes it.
  if (/[^\x20-\x7e]/.test(key)) throw new UserError('invalid', `The key for ${url} has an odd character in it.`);
  return key;
}
