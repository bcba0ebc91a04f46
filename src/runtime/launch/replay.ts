/** The proxy that a replayed program runs behind. */
import { readEnvFiles } from '../../sources/proxy/env-files.ts';
import { SETUPS } from '../../sources/proxy/providers.ts';
import { placeholderKeys } from '../../sources/proxy/replay-keys.ts';
import type { Replayer } from '../../sources/proxy/replayer.ts';
import { UNWATCHED } from '../../sources/proxy/watcher.ts';
import { type CaptureProxy, openCaptureProxy, type Program, type ProxyFlags, type Watchers } from './proxy.ts';

export async function openReplayProxy(
  program: Program,
  { mayGoLive, ...flags }: ProxyFlags & { mayGoLive: boolean },
  { replayer, ...hearers }: Pick<Watchers, 'warn' | 'onGap'> & { replayer: Replayer },
): Promise<CaptureProxy> {
  const watchers = { ...hearers, observe: UNWATCHED, interceptor: replayer, isReplay: true };
  const proxy = await openCaptureProxy(
    mayGoLive || flags.transparent ? program : withNoUpstream(program),
    flags,
    watchers,
  );
  const live = mayGoLive ? { inFiles: readEnvFiles(program.cwd, program.command) } : undefined;
  return {
    ...proxy,
    env: { ...proxy.env, ...placeholderKeys(program.env, live) },
    dispose: () => proxy.dispose().then(() => replayer.settled()),
  };
}

/** Where nothing is sent, it does not matter what the base-URL variables or a `.env` hold. */
function withNoUpstream(program: Program): Program {
  const unset = Object.values(SETUPS).flatMap(({ variables }) => variables.map((name) => [name, undefined] as const));
  return { ...program, env: { ...program.env, ...Object.fromEntries(unset) }, inFiles: [] };
}
