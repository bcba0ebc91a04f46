import { StoreMirror } from '../cli/capture-store.ts';
import { kernelHome } from '../kernel/home.ts';
import { TitledLog } from '../log/recording.ts';
import { recordExchange } from '../recorder/exchange-recorder.ts';
import { startProxy } from '../wire/proxy.ts';

export interface Capture {
  readonly sessionId: string;
  /** The variables that lead a program to the proxy. */
  env: Record<string, string>;
  /** Records later calls in a new session, behind the same address. */
  renew(): Promise<void>;
  /** Ends the proxy. Gives the reason why some of the traffic was not stored, if any was not. */
  finish(): Promise<string | undefined>;
}

interface Target {
  sessionId: string;
  observe: ReturnType<typeof recordExchange>;
  mirror: StoreMirror;
}

/** A proxy and the session that it records into. `env` is what the terminal's programs would have had. */
export async function startCapture(title: string, env: NodeJS.ProcessEnv): Promise<Capture> {
  let target: Target;
  let renewal: Promise<void> | undefined;
  const proxy = await startProxy({ env, observe: (request) => target.observe(request) });
  try {
    target = await openTarget(title);
  } catch (error) {
    await proxy.dispose();
    throw error;
  }

  async function replaceTarget(): Promise<void> {
    const { mirror } = target;
    target = await openTarget(title);
    await mirror.finish();
  }

  return {
    get sessionId() {
      return target.sessionId;
    },
    env: proxy.env,
    renew: () => (renewal = replaceTarget()),
    async finish() {
      await Promise.allSettled([renewal]);
      await proxy.dispose();
      return (await target.mirror.finish()).failure;
    },
  };
}

async function openTarget(title: string): Promise<Target> {
  const log = new TitledLog(title);
  log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: title });
  const mirror = new StoreMirror(log, kernelHome(process.env), { drains: true });
  try {
    return { sessionId: await mirror.open(), observe: recordExchange(log), mirror };
  } catch (error) {
    await mirror.finish();
    throw error;
  }
}
