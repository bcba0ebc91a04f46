/** The editor's side of any of our webviews. */
import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import type { Extension } from './extension.ts';
import { fieldsOf } from './fields.ts';
import type { Page } from './webview-page.ts';

/** The toolkit adds one empty `<style>` when it registers. */
const EMPTY_STYLE_HASH = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='";

/** Shows `dist/webview/<view>.js` in `webview` and serves it until disposed. */
export function hostWebview(ext: Extension, webview: vscode.Webview, view: string): vscode.Disposable {
  const folder = vscode.Uri.joinPath(ext.context.extensionUri, 'dist', 'webview');
  const media = vscode.Uri.joinPath(ext.context.extensionUri, 'media');
  // JSON-RPC loads while the page does, and not at activation.
  const loading = import('./webview-page.ts');
  let page: Page | undefined;
  let disposed = false;

  // A hidden webview is destroyed and loads again, with its request ids and subscriptions starting over.
  async function receive(message: unknown): Promise<void> {
    const { servePage } = await loading;
    if (disposed) return;
    if (fieldsOf(message).method === 'view.ready') {
      page?.dispose();
      page = servePage(ext, webview);
    }
    page?.receive(message);
  }

  const listening = webview.onDidReceiveMessage((message: unknown) => ext.background(receive(message)));
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder, media] };
  webview.html = pageHtml(webview, folder, view);

  return new vscode.Disposable(() => {
    disposed = true;
    listening.dispose();
    page?.dispose();
  });
}

/** An editor tab of which a window has one at most. `view` also names its icons. */
export class SinglePanel {
  private readonly ext: Extension;
  private readonly about: { type: string; view: string; title: string };
  current?: vscode.WebviewPanel;

  constructor(ext: Extension, about: SinglePanel['about']) {
    this.ext = ext;
    this.about = about;
    const deserializeWebviewPanel = async (panel: vscode.WebviewPanel) => this.adopt(panel);
    ext.keep(vscode.window.registerWebviewPanelSerializer(about.type, { deserializeWebviewPanel }));
  }

  create(viewColumn: vscode.ViewColumn, preserveFocus: boolean): void {
    this.adopt(vscode.window.createWebviewPanel(this.about.type, this.about.title, { viewColumn, preserveFocus }));
  }

  private adopt(panel: vscode.WebviewPanel): void {
    const { view } = this.about;
    // A restored tab wakes only when it is shown, and by then another may have been opened in its place.
    this.current?.dispose();
    this.current = panel;
    const icon = (theme: string) => vscode.Uri.joinPath(this.ext.context.extensionUri, 'media', `${view}-${theme}.svg`);
    panel.iconPath = { light: icon('light'), dark: icon('dark') };
    const host = hostWebview(this.ext, panel.webview, view);
    panel.onDidDispose(() => {
      host.dispose();
      if (this.current === panel) this.current = undefined;
    });
  }
}

function pageHtml(webview: vscode.Webview, folder: vscode.Uri, view: string): string {
  const nonce = randomBytes(18).toString('base64');
  const urlOf = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(folder, file)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src 'nonce-${nonce}'`,
    // pdf.js parses in a worker, and a webview can load one only from a blob.
    'worker-src blob:',
    `style-src ${webview.cspSource} ${EMPTY_STYLE_HASH}`,
    `font-src ${webview.cspSource}`,
    `img-src ${webview.cspSource} blob: data:`,
  ].join('; ');
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${urlOf(`${view}.css`)}">
<title>Agent X-ray</title>
</head>
<body data-view="${view}">
<div id="root"></div>
<script nonce="${nonce}" src="${urlOf(`${view}.js`)}"></script>
</body>
</html>`;
}
