import * as vscode from 'vscode';
import type { Extension } from './extension.ts';
import { fieldsOf } from './fields.ts';
import { readFocus } from './focus.ts';
import { SinglePanel } from './webview-host.ts';

/** The X-ray panel: one editor tab, which shows whichever session has the focus. */
export function registerXrayPanel(ext: Extension): void {
  const panel = new SinglePanel(ext, { type: 'agentXray.panel', view: 'xray', title: 'X-ray' });

  // Menus pass their own arguments, such as a URI, which mean nothing here.
  ext.command('agentXray.openPanel', (options?: unknown) => {
    const fields = fieldsOf(options);
    const preserveFocus = fields.preserveFocus === true;
    ext.focus.set(readFocus({ ...fields, selection: { seq: fields.seq, row: fields.row } }));
    const viewColumn = typeof fields.viewColumn === 'number' ? fields.viewColumn : undefined;
    if (panel.current) panel.current.reveal(viewColumn, preserveFocus);
    else panel.create(viewColumn ?? vscode.ViewColumn.Active, preserveFocus);
  });
}
