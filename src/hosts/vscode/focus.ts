import * as vscode from 'vscode';
import { type Compared, FIRST_TAB, type Focus, type Jump } from '../../core/protocol/view.ts';
import { fieldsOf, textOrNothing } from './fields.ts';

const STORAGE_KEY = 'focus';

/** Keeps the fields that are well formed. */
export function readFocus(value: unknown): Partial<Focus> {
  const { sessionId, selection, tab, compared, explaining, jump } = fieldsOf(value);
  const [a, b] = Array.isArray(compared) ? compared.map(readCompared) : [];
  const { seq, row } = fieldsOf(selection);
  const picked =
    typeof seq === 'number' && Number.isInteger(seq) && seq > 0 ? { seq, row: textOrNothing(row) } : undefined;
  return {
    sessionId: sessionId === null ? null : textOrNothing(sessionId),
    selection: selection === null ? null : picked,
    tab: textOrNothing(tab),
    jump: readJump(jump),
    ...(typeof explaining === 'boolean' && { explaining }),
    ...(a && b && { compared: [a, b] }),
  };
}

function readJump(value: unknown): Jump | undefined {
  const { id, tab, view } = fieldsOf(value);
  return typeof id === 'number' && typeof tab === 'string' ? { id, tab, view: textOrNothing(view) } : undefined;
}

function readCompared(value: unknown): Compared | undefined {
  const { sessionId, branch, isBaseline } = fieldsOf(value);
  if (typeof sessionId !== 'string') return undefined;
  return { sessionId, branch: textOrNothing(branch), ...(isBaseline === true && { isBaseline }) };
}

/** The session, selection and tab that every view of this window shows. It outlives a reload. */
export class SharedFocus {
  private readonly changed = new vscode.EventEmitter<Focus>();
  private readonly storage: vscode.Memento;
  readonly onChange = this.changed.event;
  current: Focus;

  constructor(storage: vscode.Memento) {
    this.storage = storage;
    const { sessionId = null, selection = null, tab = FIRST_TAB, compared } = readFocus(storage.get(STORAGE_KEY));
    // What was picked before a reload counts as picked long ago.
    this.current = { sessionId, selection, selectedAt: 0, tab, ...(compared && { compared }) };
  }

  /** Moving to another session drops the selection, unless the patch brings its own. */
  set(patch: Partial<Focus>): void {
    const { sessionId = this.current.sessionId, tab = this.current.tab, compared = this.current.compared } = patch;
    const { selection = sessionId === this.current.sessionId ? this.current.selection : null } = patch;
    const { explaining = sessionId === this.current.sessionId && this.current.explaining === true } = patch;
    const selectedAt = patch.selection ? Date.now() : this.current.selectedAt;
    const { jump = this.current.jump } = patch;
    const next = { sessionId, selection, selectedAt, tab, jump, explaining, ...(compared && { compared }) };
    if (JSON.stringify(next) === JSON.stringify(this.current)) return;
    this.current = next;
    void this.storage.update(STORAGE_KEY, next);
    this.changed.fire(next);
  }

  dispose(): void {
    this.changed.dispose();
  }
}
