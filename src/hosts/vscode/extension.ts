import * as vscode from 'vscode';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { ChatSight } from './chat-sight.ts';
import { DaemonClient } from './daemon/client.ts';
import { SharedFocus } from './focus.ts';
import { type Keys, keysIn } from './keys.ts';
import { News } from './news.ts';
import { DevServers } from './server/dev-servers.ts';
import { SessionWatch } from './session-watch.ts';

const ONE_LINE_CHARS = 55;

/** What every feature shares. */
export class Extension {
  readonly context: vscode.ExtensionContext;
  /** The first action or query starts the daemon. */
  readonly client: DaemonClient;
  readonly focus: SharedFocus;
  readonly chat: ChatSight;
  readonly news = new News();
  readonly keys: Keys;
  readonly sessions: SessionWatch;
  readonly log = vscode.window.createOutputChannel('Agent X-ray', { log: true });
  readonly devServers = new DevServers();
  /** Those of the X-ray Terminals. */
  readonly proxies = new Set<{ dispose(): Promise<unknown> }>();

  constructor(context: vscode.ExtensionContext) {
    this.context = context;
    this.keys = keysIn(context.secrets);
    this.client = new DaemonClient({
      secrets: (connection) => this.keys.get(connection),
      devServerUrl: (folder) => this.devServers.get(folder)?.url,
      warn: (message) => void vscode.window.showWarningMessage(plainText(message), 'Close'),
      onDeath: (error) =>
        this.showError(
          new Error(`${error.message}. It starts again, and a turn that was cut can be resumed.`, { cause: error }),
        ),
    });
    this.focus = new SharedFocus(context.workspaceState);
    this.sessions = new SessionWatch(this.client, this.focus, (error) => this.logError(error));
    this.chat = new ChatSight(this.focus);
    this.keep(this.focus, this.sessions, this.chat, this.news, this.log);
    this.onDaemonStart(() => this.sessions.start());
  }

  /** Runs before the first action or query does, so it may wait only for tasks. */
  onDaemonStart(hook: () => unknown): void {
    this.client.onStart(async () => {
      try {
        await hook();
      } catch (error) {
        this.showError(error);
      }
    });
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
    work.then(undefined, (error: unknown) => this.logError(error));
  }

  showError(error: unknown): void {
    if (!(error instanceof UserError)) this.logError(error);
    const message = plainText(messageOf(error));
    // A notification with no button is cut to one line, which would hide the cause.
    void vscode.window.showErrorMessage(message, ...(message.length > ONE_LINE_CHARS ? ['Close'] : []));
  }

  /** A notification whose one button runs a command, for what needs a decision. Anything else is `news`. */
  offer(message: string, button: string, ...command: [string, ...unknown[]]): void {
    const answer = vscode.window.showInformationMessage(plainText(message), button);
    this.background(answer.then((pressed) => pressed && vscode.commands.executeCommand(...command)));
  }

  /** Menus name a session by its id; the palette names none, and means the one that this window shows. */
  requireSession(named?: unknown): string {
    if (typeof named === 'string') return named;
    const { sessionId } = this.focus.current;
    if (sessionId === null) throw new UserError('not-found', 'No session is open. Start one, or pick one in Sessions.');
    return sessionId;
  }

  async dispose(): Promise<void> {
    this.sessions.dispose();
    // A call that is still going ends now, while the daemon can record that.
    await Promise.allSettled([...this.proxies].map((proxy) => proxy.dispose()));
    await Promise.all([this.client.dispose(), this.devServers.dispose()]);
  }

  private logError(error: unknown): void {
    this.log.error(error instanceof Error ? error : String(error));
  }
}
