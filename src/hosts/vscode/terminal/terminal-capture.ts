/** One X-ray Terminal's proxy and sessions. A session waits in the panel from the start, and the first run takes it. */
import * as vscode from 'vscode';
import { formatCalls } from '../../../core/text/calls.ts';
import { formatCost, formatShare, formatTokens, plural } from '../../../core/text/format.ts';
import { plainText } from '../../../core/text/plain-text.ts';
import { titleOf, wordsOf } from '../../../runtime/capture/title.ts';
import { behindListener } from '../../../runtime/listen/address.ts';
import { readEnvFiles } from '../../../sources/proxy/env-files.ts';
import type { Extension } from '../extension.ts';
import { startBaseUrlProxy, startTransparentThread, type TerminalProxy } from './proxies.ts';
import { type RunSession, Runs } from './runs.ts';

const USE_TRANSPARENT = 'Open Transparent Terminal';

export class TerminalCapture {
  /** Where its shell is, as far as the shell reports that. */
  #folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
  #command: string[] = [];
  readonly #ext: Extension;
  readonly #name: string;
  readonly #isTransparent: boolean;
  readonly #runs = new Runs((title) => this.#begin(title));
  #proxy: TerminalProxy | undefined;
  #latestId: string = crypto.randomUUID();
  #isWaiting = true;
  #hadCalls = false;

  constructor(ext: Extension, name: string, isTransparent: boolean) {
    this.#ext = ext;
    this.#name = name;
    this.#isTransparent = isTransparent;
  }

  /** Resolves to the variables for its shell. */
  async start(): Promise<Record<string, string>> {
    const { client } = this.#ext;
    const sessionId = this.#latestId;
    const proxy = await (this.#isTransparent ? startTransparentThread : startBaseUrlProxy)({
      observe: this.#runs.observe,
      inFiles: () => (this.#folder ? behindListener(readEnvFiles(this.#folder, this.#command), process.env) : []),
      warn: (message) => this.#tell(vscode.window.showWarningMessage, message),
      onGap: (message) => {
        this.#tell(vscode.window.showWarningMessage, message);
        this.#ext.background(client.task('noteGap', this.#latestId, message));
      },
    });
    try {
      // The settings have to be in the kernel before the first call.
      await client.query('sessions.list', {});
      await client.task('openCapture', sessionId, this.#name);
    } catch (error) {
      await Promise.allSettled([proxy.dispose(), client.task('finishCapture', sessionId)]);
      throw error;
    }
    this.#proxy = proxy;
    await vscode.commands.executeCommand('agentXray.openPanel', { sessionId, tab: 'overview', preserveFocus: true });
    return proxy.env;
  }

  commandStarted({ commandLine, cwd }: vscode.TerminalShellExecution): void {
    this.#folder = cwd?.fsPath ?? this.#folder;
    this.#command = wordsOf(commandLine.value);
    this.#runs.commandStarted(titleOf(this.#command, this.#folder) || this.#name);
  }

  commandEnded({ commandLine }: vscode.TerminalShellExecution): void {
    this.#runs.commandEnded(titleOf(wordsOf(commandLine.value), this.#folder));
  }

  /** Ends any call that is still going. The daemon stores what it has by itself when the window closes. */
  async dispose(): Promise<string | undefined> {
    return this.#proxy?.dispose();
  }

  async close(): Promise<void> {
    const advice = await this.dispose();
    await this.#runs.dispose();
    if (this.#isWaiting) await this.#conclude(this.#latestId);
    if (!this.#hadCalls) this.#tell(vscode.window.showInformationMessage, `no model call arrived. ${advice}`);
  }

  #begin(title = this.#name): RunSession {
    const { client, focus } = this.#ext;
    const previousId = this.#latestId;
    const sessionId = this.#isWaiting ? previousId : crypto.randomUUID();
    const opening = this.#isWaiting
      ? client.act('session.rename', { sessionId, title })
      : client.task('openCapture', sessionId, title).then(() => {
          if (focus.current.sessionId === previousId) focus.set({ sessionId });
        });
    // A store that refuses now is offered the session again with its calls.
    let opened = opening.catch(() => {});
    this.#latestId = sessionId;
    this.#isWaiting = false;
    return {
      observe: client.observer({ sessionId }, opened),
      rename(title) {
        opened = opened.then(() => client.act('session.rename', { sessionId, title })).catch(() => {});
      },
      finish: () => opened.then(() => this.#conclude(sessionId)).catch((error: unknown) => this.#ext.showError(error)),
    };
  }

  async #conclude(sessionId: string): Promise<void> {
    const { client } = this.#ext;
    const failure = await client.task('finishCapture', sessionId);
    if (failure) this.#tell(vscode.window.showWarningMessage, `not all calls were stored. ${failure}`);
    this.#hadCalls ||= failure !== null;
    const session = (await client.query('sessions.list', {})).find(({ id }) => id === sessionId);
    if (!session) return;

    const totals = await client.query('ledger.totals', { sessionId });
    if (totals.calls === 0 && totals.unread.length === 0) {
      const { seq } = await client.query('session.status', { sessionId });
      if (seq === 1) await client.act('session.delete', { sessionId });
      return;
    }
    this.#hadCalls = true;
    const cached = totals.cacheShare ? ` (${formatShare(totals.cacheShare)} cached)` : '';
    const tokens = `${formatTokens(totals.input)} tokens in${cached}, ${formatTokens(totals.output)} out`;
    const cost = totals.usd === null ? 'cost unknown' : formatCost(totals);
    const bill = [formatCalls(totals), totals.input === 0 ? 'no usage reported' : tokens, cost];
    const { findings } = await client.query('findings.list', { sessionId });
    if (findings.length > 0) bill.push(plural(findings.length, 'finding'));
    const message = [`${session.title}: ${bill.join(', ')}.`, ...totals.notes].join(' ');
    this.#ext.news.say(message, ['agentXray.openPanel', { sessionId, tab: 'overview' }]);
  }

  #tell(show: (message: string, button: string) => Thenable<string | undefined>, message: string): void {
    const offersOther = !this.#isTransparent && message.includes('transparent');
    const answer = show(plainText(`${this.#name}: ${message}`), offersOther ? USE_TRANSPARENT : 'Close');
    this.#ext.background(
      answer.then(
        (pressed) => pressed === USE_TRANSPARENT && vscode.commands.executeCommand('agentXray.openTransparentTerminal'),
      ),
    );
  }
}
