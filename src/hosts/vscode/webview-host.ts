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
