/** How `capture` and `replay` keep a run: in a file, in the store, and through an interrupt. */
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { MemoryLog } from '../../core/log/memory-log.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { RecordingWriter } from '../../export/recording.ts';
import { Follower } from '../../runtime/capture/follower.ts';
import { replaceFile } from '../../runtime/replace-file.ts';
import { SIGNALS } from './capture-child.ts';
import { tell } from './terminal-text.ts';

const NOTICEABLE_MS = 1000;
/** Saving hangs while the store is locked or a pipe has no reader, so there has to be a way out. */
const INSIST_AFTER_MS = 5000;

/** The run has been paid for, so a Ctrl-C that was meant for the program must not cut short the saving of it. */
export class SavingGuard {
  #timer: NodeJS.Timeout | undefined;
  #firstSignalAt: number | undefined;

  begin(): void {
    for (const signal of SIGNALS) process.on(signal, this.#hold);
    this.#timer = setTimeout(() => tell('Saving the capture…'), NOTICEABLE_MS);
  }

  end(): void {
    clearTimeout(this.#timer);
    for (const signal of SIGNALS) process.off(signal, this.#hold);
  }

  readonly #hold = (signal: NodeJS.Signals): void => {
    clearTimeout(this.#timer);
    if (this.#firstSignalAt === undefined) {
      this.#firstSignalAt = performance.now();
      tell(`Saving the capture first. To give up on it, interrupt again in ${INSIST_AFTER_MS / 1000} seconds.`);
    } else if (performance.now() - this.#firstSignalAt >= INSIST_AFTER_MS) {
      this.end();
      process.kill(process.pid, signal);
    }
  };
}

/** Found out before the program runs and spends anything. */
export function checkWritable(file: string): void {
  try {
    if (file === '' || statSync(file, { throwIfNoEntry: false })?.isDirectory()) throw new Error('it is a folder');
    accessSync(existsSync(file) ? file : dirname(file), constants.W_OK);
  } catch (error) {
    throw new UserError('invalid', `Cannot write ${file} (${messageOf(error)}).`, { cause: error });
  }
}

/** Gives the function that writes the file, and says whether it could. */
export function startRecording(log: MemoryLog, file: string): () => Promise<boolean> {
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

export function tellStored({ sessionId, failure }: { sessionId?: string; failure?: string }): void {
  if (failure) tell(`There is a gap: the session was not ${sessionId ? 'fully ' : ''}stored. ${failure}`);
  else if (sessionId) tell(`Stored. Open it in the editor, or take it apart with: agent-xray inspect ${sessionId}`);
}
