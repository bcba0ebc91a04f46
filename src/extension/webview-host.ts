/** The editor's side of any of our webviews: its page, and the connection that `protocol/view.ts` describes. */
import { randomBytes } from 'node:crypto';
import * as vscode from 'vscode';
import { createMessageConnection, type MessageConnection } from 'vscode-jsonrpc/node';
import { UserError } from '../log/user-error.ts';
import { portEnds } from '../protocol/port-connection.ts';
import { answer, serveClient, tell } from '../protocol/rpc.ts';
import type { Extension } from './extension.ts';
import { fieldsOf } from './fields.ts';
import { readFocus } from './focus.ts';

/** The toolkit adds one empty `<style>` when it registers. */
const EMPTY_STYLE_HASH = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='";

/** Adds a view's own methods to each page load's connection. */
type ServeMore = (connection: MessageConnection) => vscode.Disposable;

/** Shows `dist/webview/<view>.js` in `webview` and serves it until disposed. */
export function hostWebview(
  ext: Extension,
  webview: vscode.Webview,
  view: string,
  serveMore?: ServeMore,
): vscode.Disposable {
  const folder = vscode.Uri.joinPath(ext.context.extensionUri, 'dist', 'webview');
  const media = vscode.Uri.joinPath(ext.context.extensionUri, 'media');
  let page: Page | undefined;

  // A hidden webview is destroyed and loads again, with its request ids and subscriptions starting over.
  const listening = webview.onDidReceiveMessage((message: unknown) => {
    if (fieldsOf(message).method === 'view.ready') {
      page?.dispose();
      page = servePage(ext, webview, serveMore);
    }
    page?.receive(message);
  });
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [folder, media] };
  webview.html = pageHtml(webview, folder, view);

  return new vscode.Disposable(() => {
    listening.dispose();
    page?.dispose();
  });
}

interface Page {
  receive(message: unknown): void;
  dispose(): void;
}

function servePage(ext: Extension, webview: vscode.Webview, serveMore?: ServeMore): Page {
  const received = new vscode.EventEmitter<unknown>();
  let open = true;
  const post = (message: unknown) => {
    // A late answer to the page before this one would match one of the new page's request ids.
    if (open) void webview.postMessage(message);
  };
  const connection = createMessageConnection(...portEnds({ post, onMessage: received.event }));

  answer(connection, 'view.ready', () => ext.focus.current);
  answer(connection, 'view.command', ({ command, args }: { command: unknown; args?: unknown }) => {
    if (typeof command !== 'string' || !command.startsWith('agentXray.')) {
      throw new UserError('invalid', "A view may run only Agent X-ray's own commands.");
    }
    return vscode.commands.executeCommand(command, ...(Array.isArray(args) ? (args as unknown[]) : []));
  });
  // An echo could arrive after the page's next change, and undo it.
  let movedByPage = false;
  connection.onNotification('view.focus', (patch: unknown) => {
    movedByPage = true;
    ext.focus.set(readFocus(patch));
    movedByPage = false;
  });

  const parts = vscode.Disposable.from(
    serveClient(connection, ext.client),
    ext.focus.onChange((focus) => movedByPage || tell(connection, 'view.focus', focus)),
    ...(serveMore ? [serveMore(connection)] : []),
    connection,
    received,
  );
  connection.listen();
  return {
    receive: (message) => received.fire(message),
    dispose() {
      open = false;
      parts.dispose();
    },
  };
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
