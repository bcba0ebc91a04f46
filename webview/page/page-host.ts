import { createMessageConnection, type MessageConnection } from 'vscode-jsonrpc/browser';
import { UserError } from '../../src/core/log/user-error.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import type { Opened, OpenRequest } from '../../src/core/protocol/page.ts';
import { portEnds } from '../../src/core/protocol/port-connection.ts';
import { ask, connectClient } from '../../src/core/protocol/rpc.ts';
import type { Host } from '../bridge/host.ts';
import { showDiff, showText } from './dialogs.tsx';
import { hasPart, runScript, unpackText } from './parts.ts';
import { followSystemTheme } from './theme.ts';

type Command = (...args: never[]) => unknown;

/** The page's side of its worker, which stands where the editor has a daemon. */
export class PageHost implements Host {
  readonly client: Client;
  /** Rejects if the worker cannot start, or dies. */
  readonly #failure: Promise<never>;
  readonly #connection: MessageConnection;
  readonly #titles = new Map<string, string>();
  readonly #commands: Record<string, Command> = {
    'agentXray.openText': showText,
    'agentXray.openDiff': showDiff,
    'agentXray.exportSession': (sessionId: string) => this.#downloadCsv(sessionId),
  };
  #state: Record<string, unknown> | undefined;

  constructor() {
    const ready = globalThis.pageWorker;
    const whenReady = (use: (worker: Worker) => void) => void ready.then(use, () => {});
    this.#failure = ready.then(
      (worker) =>
        new Promise((_, reject) =>
          worker.addEventListener('error', ({ message }) => reject(new Error(`The page's reader stopped. ${message}`))),
        ),
    );
    this.#failure.catch(() => this.#connection.dispose());
    this.#connection = createMessageConnection(
      ...portEnds({
        post: (message) => whenReady((worker) => worker.postMessage(message)),
        onMessage(listener) {
          whenReady((worker) => worker.addEventListener('message', ({ data }) => listener(data)));
          return { dispose() {} };
        },
      }),
    );
    this.#connection.listen();
    this.client = connectClient(this.#connection);
    window.openPdf = loadPdfReader;
  }

  readonly start: Host['start'] = async (onFocus, onPreferences) => {
    onFocus({ tab: 'overview' });
    onPreferences({ theme: 'editor', tutorUsesModel: false });
    followSystemTheme();
  };

  async open(request: OpenRequest): Promise<Opened> {
    const opened = await Promise.race([this.#failure, ask<Opened>(this.#connection, 'page.open', request)]);
    this.#titles.set(opened.id, opened.title);
    return opened;
  }

  canRun(command: string): boolean {
    return Object.hasOwn(this.#commands, command);
  }

  async runCommand(command: string, args: unknown[]): Promise<unknown> {
    if (!this.canRun(command)) throw new UserError('unavailable', 'That needs Agent X-ray in the editor.');
    return this.#commands[command]?.(...(args as never[]));
  }

  /** A page has one view, so there is no other to tell. */
  setFocus(): void {}

  getState() {
    return this.#state;
  }

  setState(state: Record<string, unknown>): void {
    this.#state = state;
  }

  async #downloadCsv(sessionId: string): Promise<void> {
    const csv = await ask<string>(this.#connection, 'page.csv', { sessionId });
    const words = this.#titles.get(sessionId)?.match(/[\p{L}\p{N}]{1,24}/gu) ?? ['session'];
    const href = URL.createObjectURL(new Blob([csv], { type: 'text/csv' }));
    Object.assign(document.createElement('a'), { href, download: `${words.slice(0, 6).join('-')}.csv` }).click();
  }
}

/** Stands in for pdf.js, which takes its place. Only a page whose own session has a PDF holds that, and the viewer. */
const loadPdfReader: NonNullable<Window['openPdf']> = async (bytes, signal) => {
  if (!hasPart('pdf')) throw new Error('This page was made without the PDF reader. Open the file in the viewer.');
  if (window.openPdf === loadPdfReader) runScript(await unpackText('pdf'));
  if (!window.openPdf || window.openPdf === loadPdfReader) throw new Error('The PDF reader could not be loaded.');
  return window.openPdf(bytes, signal);
};
