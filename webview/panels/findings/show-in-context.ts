import type { Selection } from '../../../src/core/session/selection.ts';
import { setFocus } from '../../bridge/index.ts';

/** Opens a call's request, at one of its rows if the selection names one. */
export function showInContext(selection: Selection): void {
  setFocus({ selection, tab: 'context' });
}
