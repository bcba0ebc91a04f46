import { useLayoutEffect, useState } from 'preact/hooks';
import { ask, tell } from '../../src/core/protocol/rpc.ts';
import type { Focus } from '../../src/core/protocol/view.ts';
import { connection } from './connection.ts';

let focus: Focus = { sessionId: null, selection: null, tab: 'context' };
const listeners = new Set<(focus: Focus) => void>();

function update(change: Partial<Focus>): void {
  const next = { ...focus, ...change };
  if (JSON.stringify(next) === JSON.stringify(focus)) return;
  focus = next;
  for (const listener of listeners) listener(focus);
}

/** Opens the connection. Nothing may be asked before it resolves. */
export async function connect(): Promise<void> {
  connection.onNotification('view.focus', update);
  connection.listen();
  update(await ask<Focus>(connection, 'view.ready', {}));
}

/** Moves every view of this window. A selection belongs to one session, so another session clears it. */
export function setFocus(change: Partial<Focus>): void {
  const leaves = change.sessionId !== undefined && change.sessionId !== focus.sessionId;
  const fields = leaves ? { selection: null, explaining: false, ...change } : change;
  update(change.selection ? { ...fields, selectedAt: undefined } : fields);
  tell(connection, 'view.focus', fields);
}

export function useFocus(): Focus {
  const [current, setCurrent] = useState(focus);
  useLayoutEffect(() => {
    listeners.add(setCurrent);
    setCurrent(focus);
    return () => void listeners.delete(setCurrent);
  }, []);
  return current;
}
