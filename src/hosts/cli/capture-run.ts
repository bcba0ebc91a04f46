import { MemoryLog } from '../../core/log/memory-log.ts';
import { recordCapture } from '../../runtime/capture/recorder.ts';
import { StoreMirror } from '../../runtime/capture/store-mirror.ts';
import type { Summary } from '../../runtime/capture/summary.ts';
import { titleOf } from '../../runtime/capture/title.ts';
import { openCaptureProxy, type ProxyFlags } from '../../runtime/launch/proxy.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { runBehind } from './capture-child.ts';
import { checkWritable, SavingGuard, startRecording, tellStored } from './capture-saving.ts';
import { tell } from './terminal-text.ts';

/** A shorter run is summed up quickly at its end. */
const SUM_UP_AFTER_MS = 3000;
/** Loading the price table stalls any stream that is open, so it waits for a pause between calls, but only this long. */
const SUM_UP_BY_MS = 10_000;

export interface CaptureOptions extends ProxyFlags {
  name?: string;
  out?: string;
}

/** Resolves to the command's exit status. */
export async function capture(command: string[], { name, out, ...flags }: CaptureOptions): Promise<number> {
  if (out !== undefined) checkWritable(out);
  const log = new MemoryLog(name ?? titleOf(command));
  log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: log.title });
  const onGap = (message: string) => log.append({ kind: 'gap', at: Date.now(), message });
  const startedAt = performance.now();
  const observe = recordCapture(log, () => {
    if (performance.now() - startedAt > SUM_UP_AFTER_MS) sumUpEarly();
  });
  const program = { command, cwd: process.cwd(), env: process.env };
  const proxy = await openCaptureProxy(program, flags, { observe, warn: tell, onGap });
  const mirror = new StoreMirror(log, { home: kernelHome(process.env), warn: tell });
  const save = out === undefined ? undefined : startRecording(log, out);
  let summary: Promise<Summary> | undefined;
  const sumUp = () =>
    (summary ??= import('../../runtime/capture/summary.ts').then(({ Summary }) => new Summary(log, mirror)));
  const sumUpEarly = () => void sumUp().catch(() => {});
  const sumUpTimer = setTimeout(sumUpEarly, SUM_UP_BY_MS);

  const guard = new SavingGuard();
  try {
    const status = await runBehind(proxy, command, () => guard.begin());
    const [isSaved = true, stored] = await Promise.all([save?.(), mirror.finish(), sumUp()]);
    guard.end();
    for (const line of await (await sumUp()).lines(proxy.advice())) tell(line);
    tellStored(stored);
    return status === 0 && !isSaved ? 1 : status;
  } finally {
    clearTimeout(sumUpTimer);
    await mirror.finish();
    guard.end();
  }
}
