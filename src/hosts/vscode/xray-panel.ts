import * as vscode from 'vscode';
import type { Extension } from './extension.ts';
import { fieldsOf } from './fields.ts';
import { readFocus } from './focus.ts';
import { hostWebview } from './webview-host.ts';

const VIEW_TYPE = 'agentXray.panel';

/** The X-ray panel: one editor tab, which shows whichever session has the focus. */
export function registerXrayPanel(ext: Extension): void {
  let current: vscode.WebviewPanel | undefined;

  function adopt(panel: vscode.WebviewPanel): void {
    current = panel;
    const icon = (theme: string) => vscode.Uri.joinPath(ext.context.extensionUri, 'media', `xray-${theme}.svg`);
    panel.iconPath = { light: icon('light'), dark: icon('dark') };
    const host = hostWebview(ext, panel.webview, 'xray');
    panel.onDidDispose(() => {
      host.dispose();
      if (current === panel) current = undefined;
    });
  }

  // Menus pass their own arguments, such as a URI, which mean nothing here.
  ext.command('agentXray.openPanel', (options?: unknown) => {
    const fields = fieldsOf(options);
    const preserveFocus = fields.preserveFocus === true;
    ext.focus.set(readFocus({ ...fields, selection: { seq: fields.seq, row: fields.row } }));
    if (current) return current.reveal(undefined, preserveFocus);
    adopt(
      vscode.window.createWebviewPanel(VIEW_TYPE, 'X-ray', { viewColumn: vscode.ViewColumn.Active, preserveFocus }),
    );
  });

  ext.keep(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      async deserializeWebviewPanel(panel) {
        // A restored tab wakes only when it is shown, and by then another may have been opened in its place.
        current?.dispose();
        adopt(panel);
      },
    }),
  );
}
