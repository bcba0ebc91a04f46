/** A paused call with its documents: files that any editor can open, and whose saved text is the edit. */
import { type FSWatcher, mkdtempSync, readFileSync, rmSync, watch, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { toText } from '#bytes';
import { parseEdit } from '../../core/debug/request-body.ts';
import type { Json, Side } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { Pause } from '../../runtime/debug/debugger.ts';
import type { Draft } from '../../runtime/debug/draft.ts';
import { readAsUtf8 } from '../../sources/files/text.ts';

/** An editor may empty a file before it writes it. */
const SETTLE_MS = 100;

export function documentText(json: Json): string {
  return `${JSON.stringify(json, null, 2)}\n`;
}

export class PausedCall {
  readonly pause: Pause;
  readonly draft: Draft;
  readonly #folder = mkdtempSync(join(tmpdir(), 'agent-xray-'));
  /** The text of each document as it was last written or taken. */
  readonly #taken = new Map<Side, string>();
  readonly #onSaved: (path: string, problem?: string) => void;
  #watcher: FSWatcher | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(pause: Pause, onSaved: (path: string, problem?: string) => void) {
    this.pause = pause;
    this.draft = pause.draft;
    this.#onSaved = onSaved;
  }

  /** The path of a document, which is written when it is first asked for. */
  document(side: Side): string {
    if (!this.#taken.has(side)) this.#write(side);
    try {
      this.#watcher ??= watch(this.#folder, () => this.#takeSoon()).on('error', () => {});
    } catch {
      // The system has no watcher to spare. Going on reads the documents too.
    }
    return this.#path(side);
  }

  /** Takes what has been saved. An edit that is not valid throws a `UserError`, and stays in its file. */
  takeSaved(): void {
    for (const [side, taken] of this.#taken) {
      const path = this.#path(side);
      const text = readIfThere(path) ?? taken;
      if (text === taken) continue;
      try {
        this.#edit(side, parseEdit(text));
      } catch (error) {
        // So that going back to the text that was last taken counts as a save too.
        this.#taken.set(side, '\0');
        this.#onSaved(path, messageOf(error));
        throw new UserError('invalid', `${messageOf(error)} The edit of ${basename(path)} was not taken.`, {
          cause: error,
        });
      }
      this.#taken.set(side, text);
      this.#onSaved(path);
    }
  }

  /** `change` gets the version that is saved, and its result is written to the document. */
  change(side: Side, change: (json: Json) => Json | undefined): void {
    this.takeSaved();
    this.#edit(side, change(this.draft[side]));
    if (this.#taken.has(side)) this.#write(side);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#watcher?.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #edit(side: Side, json: Json | undefined): void {
    if (side === 'request') this.draft.editRequest(json);
    else this.draft.editAnswer(json);
  }

  #path(side: Side): string {
    return join(this.#folder, `call-${this.draft.call.number}.${side}.json`);
  }

  #write(side: Side): void {
    const text = documentText(this.draft[side]);
    writeFileSync(this.#path(side), text);
    this.#taken.set(side, text);
  }

  #takeSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      try {
        this.takeSaved();
      } catch {
        // `onSaved` has heard of it, and going on will fail for it.
      }
    }, SETTLE_MS);
  }
}

function readIfThere(path: string): string | undefined {
  try {
    return toText(readAsUtf8(readFileSync(path)));
  } catch {
    return undefined;
  }
}
