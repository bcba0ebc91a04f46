import { TitledLog } from '../../core/log/recording.ts';
import { StoreMirror } from '../../runtime/capture/store-mirror.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { recordExchange } from '../../sources/http/exchange-recorder.ts';
import { startProxy } from '../../sources/proxy/proxy.ts';

export interface Capture {
  sessionId: string;
  /** The variables that lead a program to the proxy. */
  env: Record<string, string>;
  /** Ends the proxy. Gives the reason why some of the traffic was not stored, if any was not. */
  finish(): Promise<string | undefined>;
}

/** A proxy and the session that it records into. `env` is what the terminal's programs would have had. */
export async function startCapture(title: string, env: NodeJS.ProcessEnv): Promise<Capture> {
  const log = new TitledLog(title);
  log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: title });
  const proxy = await startProxy({ env, observe: recordExchange(log) });
  const sessionId = crypto.randomUUID();
  const mirror = new StoreMirror(log, { home: kernelHome(process.env), warn: console.error, sessionId, drains: true });

  async function finish(): Promise<string | undefined> {
    await proxy.dispose();
    return (await mirror.finish()).failure;
  }

  try {
    await mirror.open();
    return { sessionId, env: proxy.env, finish };
  } catch (error) {
    await finish();
    throw error;
  }
}
