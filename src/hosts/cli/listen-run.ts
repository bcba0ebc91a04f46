import { isIP } from 'node:net';
import { UserError } from '../../core/log/user-error.ts';
import { clip } from '../../core/text/format.ts';
import { withoutListener } from '../../runtime/listen/address.ts';
import { type Listener, type ListenerOptions, startListener } from '../../runtime/listen/listener.ts';
import { AlreadyListening } from '../../runtime/listen/other-listener.ts';
import { envFileOf, type ListenReport } from '../../runtime/listen/report.ts';
import { type UpstreamFlags, withoutKeys } from '../../runtime/listen/upstreams.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { PROVIDERS, SETUPS } from '../../sources/proxy/providers.ts';
import { tell } from './terminal-text.ts';

const STOPS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect'];
const MAX_TITLE_CHARS = 200;

export interface ListenOptions {
  port?: number;
  upstream?: UpstreamFlags;
  bind: string;
  name?: string;
  wait?: boolean;
}

/** Resolves to the exit status, once it has been stopped. */
export async function listen({ port, upstream = {}, bind, name, wait }: ListenOptions): Promise<number> {
  const host = bind === 'localhost' ? '127.0.0.1' : bind;
  if (!isIP(host)) throw new UserError('invalid', '--bind takes an IP address of this machine, or 0.0.0.0 for all.');
  const env = withoutListener(process.env);
  // The store's thread takes its collector from the environment, and that must not be us.
  for (const variable of Object.keys(process.env)) if (!(variable in env)) delete process.env[variable];

  const stop = new AbortController();
  const stopped = new Promise((resolve) => stop.signal.addEventListener('abort', resolve));
  // These stay to the end, so that a second Ctrl-C does not cut the storing short.
  for (const event of STOPS) process.on(event, () => stop.abort());
  process.channel?.unref();
  // A window that forked us may have closed while we were loading.
  if (process.send && !process.connected) return 0;
  const title = clip(name ?? '', MAX_TITLE_CHARS) || undefined;
  const options = { home: kernelHome(env), env, host, port, upstreams: upstream, name: title, tell, warn };
  const listener = await start(options, stop.signal, wait);
  if (!listener) return 0;

  if (!/^(?:127\.|::1$)/.test(host)) {
    warn(`Other machines can reach ${host}. Whoever has a URL can use it, and keys and prompts travel unencrypted.`);
  }
  for (const provider of PROVIDERS) {
    const { variables, defaultUrl } = SETUPS[provider];
    tell(`Calls for ${provider} go on to ${withoutKeys(listener.upstreams[variables[0]]) ?? defaultUrl}`);
  }
  announce(listener.variables, true);
  tell('Listening. Give your program the variables that were printed. Ctrl-C stops it.');
  await stopped;
  tell('Stopping, once all that has arrived is stored.');
  return (await listener.dispose()) ? 0 : 1;
}

/** Undefined if it was stopped while it waited. */
async function start(options: ListenerOptions, signal: AbortSignal, waits = false): Promise<Listener | undefined> {
  let isWaiting = false;
  while (!signal.aborted) {
    try {
      return await startListener(options);
    } catch (error) {
      if (!(error instanceof AlreadyListening)) throw error;
      // Also where it gives up, since `listen > xray.env` has emptied that file by now.
      if (!isWaiting) announce(error.variables, false);
      if (!waits) throw error;
      if (!isWaiting) tell(`${error.message} This one takes over when that stops.`);
      isWaiting = true;
      await error.mayHaveStopped(signal);
    }
  }
  return undefined;
}

function announce(variables: Record<string, string>, isOwn: boolean): void {
  process.stdout.write(envFileOf(variables));
  report({ type: 'ready', variables, isOwn });
}

function warn(message: string): void {
  tell(message);
  report({ type: 'warning', message });
}

function report(message: ListenReport): void {
  if (process.connected) process.send?.(message, () => {});
}
