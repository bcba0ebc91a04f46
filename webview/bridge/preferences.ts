import { useLayoutEffect, useState } from 'preact/hooks';
import type { Preferences } from '../../src/core/protocol/preferences.ts';
import { ask } from '../../src/core/protocol/rpc.ts';
import { connection } from './connection.ts';

let preferences: Preferences = { theme: 'editor', tutorUsesModel: true };
const listeners = new Set<(preferences: Preferences) => void>();

function update(next: Preferences): void {
  preferences = next;
  const { body } = document;
  if (next.theme === 'editor') delete body.dataset.theme;
  else body.dataset.theme = next.theme;
  // The toolkit reads its colours again only when this attribute is written.
  body.setAttribute('class', body.className);
  for (const listener of listeners) listener(next);
}

/** Applies the theme, now and whenever it changes. */
export async function followPreferences(): Promise<void> {
  connection.onNotification('view.preferences', update);
  update(await ask<Preferences>(connection, 'view.preferences', {}));
}

export function usePreferences(): Preferences {
  const [current, setCurrent] = useState(preferences);
  useLayoutEffect(() => {
    listeners.add(setCurrent);
    setCurrent(preferences);
    return () => void listeners.delete(setCurrent);
  }, []);
  return current;
}
