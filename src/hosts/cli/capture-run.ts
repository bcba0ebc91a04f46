import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { RecordingWriter } from '../../export/recording.ts';
import { openCaptureProxy, type ProxyFlags } from '../../runtime/launch/proxy.ts';
import { recordCapture } from '../../runtime/capture/recorder.ts';
import { StoreMirror } from '../../runtime/capture/store-mirror.ts';
import { titleOf } from '../../runtime/capture/title.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { replaceFile } from '../../runtime/replace-file.ts';
import { runBehind } from './capture-child.ts';
import { Follower } from '../../runtime/capture/follower.ts';
import { SavingGuard } from './capture-saving.ts';
import type { Summary } from '../../runtime/capture/summary.ts';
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
    const [isSaved = true, { sessionId, failure }] = await Promise.all([save?.(), mirror.finish(), sumUp()]);
    guard.end();
    for (const line of await (await sumUp()).lines(proxy.advice())) tell(line);
    if (failure) tell(`There is a gap: the session was not ${sessionId ? 'fully ' : ''}stored. ${failure}`);
    else if (sessionId) tell(`Stored. Open it in the editor, or take it apart with: agent-xray inspect ${sessionId}`);
    return status === 0 && !isSaved ? 1 : status;
  } finally {
    clearTimeout(sumUpTimer);
    await mirror.finish();
    guard.end();
  }
}

/** Found out before the program runs and spends anything. */
function checkWritable(file: string): void {
  try {
    if (file === '' || statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch (error) {
    throw new UserError('invalid', `Cannot write ${file} (${messageOf(error)}).`, { cause: error });
  }
}

/** Gives the function that writes the file, and says whether it could. */
function startRecording(log: MemoryLog, file: string): () => Promise<boolean> {
  const writer = new RecordingWriter(log.readBlob, log.blobs);
  const follower = new Follower(log.events, (event) => writer.add(event));
  return async () => {
    try {
      follower.finish();
      await replaceFile(file, writer.parts(log.title));
      tell(`Wrote the recording to ${file}.`);
      return true;
    } catch (error) {
      tell(`Cannot write ${file} (${messageOf(error)}).`);
      return false;
    }
  };
}
