import * as vscode from 'vscode';
import { FIRST_TAB, type Focus, jumpTo, tabOf } from '../../core/protocol/view.ts';
import type { Extension } from './extension.ts';
import { fieldsOf, textOrNothing } from './fields.ts';
import { readFocus } from './focus.ts';
import { SinglePanel } from './webview-host.ts';

/** The X-ray panel: one editor tab, which shows whichever session has the focus. */
export function registerXrayPanel(ext: Extension): void {
  const panel = new SinglePanel(ext, { type: 'agentXray.panel', view: 'xray', title: 'X-ray' });

  // Menus pass their own arguments, such as a URI, which mean nothing here.
  ext.command('agentXray.openPanel', (options?: unknown) => {
    const fields = fieldsOf(options);
    const preserveFocus = fields.preserveFocus === true;
    ext.focus.set(moveFor(fields, ext.focus.current));
    const viewColumn = typeof fields.viewColumn === 'number' ? fields.viewColumn : undefined;
    if (panel.current) panel.current.reveal(viewColumn, preserveFocus);
    else panel.create(viewColumn ?? vscode.ViewColumn.Active, preserveFocus);
  });
}

/** A place or an event makes a jump. A place alone is shown as it is now, and another session from its first tab. */
function moveFor(fields: Record<string, unknown>, current: Focus): Partial<Focus> {
  const asked = readFocus({ ...fields, selection: { seq: fields.seq, row: fields.row } });
  const { selection = null, sessionId = current.sessionId } = asked;
  const tab = asked.tab ?? (selection && tabOf(selection));
  if (tab) return { ...asked, selection, ...jumpTo(tab, textOrNothing(fields.view)) };
  return sessionId === current.sessionId ? asked : { ...asked, tab: FIRST_TAB };
}
