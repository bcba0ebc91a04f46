import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { MemoryLog } from '../../core/log/memory-log.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { encodeRecording } from '../../export/recording.ts';
import { StoreMirror } from '../../runtime/capture/store-mirror.ts';
import { titleOf } from '../../runtime/capture/title.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { recordExchange } from '../../sources/http/exchange-recorder.ts';
import { runBehind } from './capture-child.ts';
import { openCaptureProxy, type ProxyFlags } from './capture-proxy.ts';
import { tell } from './terminal-text.ts';

export interface CaptureOptions extends ProxyFlags {
  name?: string;
  out?: string;
}

/** Resolves to the command's exit status. */
export async function capture(command: string[], { name, out, ...flags }: CaptureOptions): Promise<number> {
  if (out !== undefined) checkWritable(out);
  const log = new MemoryLog(name ?? titleOf(command));
  log.append({ kind: 'session.created', at: Date.now(), source: 'capture', origin: log.title });
  const proxy = await openCaptureProxy(flags, recordExchange(log));
  const mirror = new StoreMirror(log, { home: kernelHome(process.env), warn: tell });
  const status = await runBehind(proxy, command).catch(async (error: unknown) => {
    await mirror.finish();
    throw error;
  });
  const isSaved = out === undefined || (await save(log, out));
  const { sessionId, failure, prices } = await mirror.finish();
  // Loaded only now, as the price table would delay the program's start.
  const { summarize } = await import('./capture-summary.ts');
  for (const line of summarize(log, prices, proxy.advice())) tell(line);
  if (failure) tell(`There is a gap: the session was not ${sessionId ? 'fully ' : ''}stored. ${failure}`);
  else if (sessionId) tell(`Stored. Open it in the editor, or take it apart with: agent-xray inspect ${sessionId}`);
  return status === 0 && !isSaved ? 1 : status;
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

async function save(log: MemoryLog, file: string): Promise<boolean> {
  try {
    await writeFile(file, encodeRecording(log));
    tell(`Wrote the recording to ${file}.`);
    return true;
  } catch (error) {
    tell(`Cannot write ${file} (${messageOf(error)}).`);
    return false;
  }
}
