import * as vscode from 'vscode';
import { messageOf, UserError } from '../log/user-error.ts';
import type { Client } from '../protocol/client.ts';
import { SharedFocus } from './focus.ts';
import { Keys } from './keys.ts';
import { LazyDaemon } from './lazy-daemon.ts';
import { plainText } from './plain-text.ts';

/** What every feature shares. */
export class Extension {
  readonly context: vscode.ExtensionContext;
  /** The first action or query starts the daemon. */
  readonly client: Client;
  readonly focus: SharedFocus;
  readonly keys: Keys;
  readonly log = vscode.window.createOutputChannel('Agent X-ray', { log: true });
  private readonly daemon: LazyDaemon;

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    this.keys = new Keys(context.secrets);
    this.daemon = new LazyDaemon((connection) => this.keys.get(connection));
    this.client = this.daemon;
    this.focus = new SharedFocus(context.workspaceState);
    this.keep(this.focus, this.log);
  }

  /** Disposes of these when the extension stops. */
  keep(...disposables: { dispose(): unknown }[]): void {
    this.context.subscriptions.push(...disposables);
  }

  /** Registers a command whose failure is shown to the user as one plain line. */
  command<Args extends unknown[]>(id: `agentXray.${string}`, run: (...args: Args) => unknown): void {
    const guarded = async (...args: Args) => {
      try {
        return await run(...args);
      } catch (error) {
        return this.showError(error);
      }
    };
    this.keep(vscode.commands.registerCommand(id, guarded));
  }

  /** For work that nobody waits for: a failure goes to the output channel. */
  background(work: PromiseLike<unknown>): void {
    work.then(undefined, (error: unknown) => this.log.error(error instanceof Error ? error : String(error)));
  }

  showError(error: unknown): void {
    if (!(error instanceof UserError)) this.log.error(error instanceof Error ? error : String(error));
    void vscode.window.showErrorMessage(plainText(messageOf(error)));
  }

  /** The session that this window shows. */
  requireSession(): string {
    const { sessionId } = this.focus.current;
    if (sessionId === null) throw new UserError('not-found', 'No session is open. Start one, or pick one in Sessions.');
    return sessionId;
  }

  dispose(): Promise<void> {
    return this.daemon.dispose();
  }
}
