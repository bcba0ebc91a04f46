import * as vscode from 'vscode';
import { z } from 'zod';
import type { Focus } from '../protocol/view.ts';

const STORAGE_KEY = 'focus';
const INITIAL: Focus = { sessionId: null, selection: null, tab: 'context' };

export const focusPatch = z
  .object({
    sessionId: z.string().nullable(),
    selection: z.object({ seq: z.int().positive(), row: z.string().optional() }).nullable(),
    tab: z.string(),
  })
  .partial();

/** The session, selection and tab that every view of this window shows. It outlives a reload. */
export class SharedFocus {
  private readonly changed = new vscode.EventEmitter<Focus>();
  private readonly storage: vscode.Memento;
  readonly onChange = this.changed.event;
  current: Focus;

  constructor(storage: vscode.Memento) {
    this.storage = storage;
    this.current = { ...INITIAL, ...focusPatch.safeParse(storage.get(STORAGE_KEY)).data };
  }

  /** Moving to another session drops the selection, unless the patch brings its own. */
  set(patch: Partial<Focus>): void {
    const { sessionId = this.current.sessionId, tab = this.current.tab } = patch;
    const { selection = sessionId === this.current.sessionId ? this.current.selection : null } = patch;
    const next = { sessionId, selection, tab };
    if (JSON.stringify(next) === JSON.stringify(this.current)) return;
    this.current = next;
    void this.storage.update(STORAGE_KEY, next);
    this.changed.fire(next);
  }

  dispose(): void {
    this.changed.dispose();
  }
}
