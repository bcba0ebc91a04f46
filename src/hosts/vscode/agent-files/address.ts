import * as vscode from 'vscode';

export const SCHEME = 'agent-xray';

/** A file or folder of a session, as it is now or as it was just after event `seq`. */
export interface Address {
  sessionId: string;
  path: string;
  seq?: number;
}

export function uriOf({ sessionId, path, seq }: Address): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, authority: sessionId, path, query: seq === undefined ? '' : `seq=${seq}` });
}

export function addressOf(uri: vscode.Uri): Address {
  const seq = /^seq=([1-9]\d*)$/.exec(uri.query)?.[1];
  const path = uri.path.replace(/\/$/, '') || '/';
  return { sessionId: uri.authority, path, seq: seq === undefined ? undefined : Number(seq) };
}

/** Whether `path` is `folder`, or lies anywhere under it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '/' || path === folder || path.startsWith(`${folder}/`);
}
