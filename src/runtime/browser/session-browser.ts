/** One session's browser: it starts with the first page, takes commands one at a time, and may come and go. */
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import PQueue from 'p-queue';
import { MAIN_LANE, type UserBrowserAction } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { BrowserControl, BrowserInput, BrowserView, PageSize } from '../../core/protocol/browser.ts';
import { Chrome, PAGE_SIZES, viewportRow } from './chrome.ts';
import { BrowserCli, type CliPlace } from './cli.ts';
import { type Command, type Context, type Output, runOne } from './command.ts';
import { commandFor, open } from './commands.ts';
import { cutOutput, quote, webUrl } from './guards.ts';
import type { BrowserSetup } from './install.ts';
import { type OwnFiles, resolveAddress } from './own-files.ts';
import { showsSecret } from './page-scripts.ts';
import type { BrowserCall, PageCall } from './schemas.ts';
import { Screencast } from './screencast.ts';
import { UserActivity } from './user-activity.ts';
import { UserInput } from './user-input.ts';

export interface BrowserHost {
  sessionId: string;
  setup(): BrowserSetup;
  /** The session's files as they are now, for the agent in `lane`. */
  files(lane: string): Promise<OwnFiles>;
  onUserAction(action: UserBrowserAction, text: string): void;
  /** Hears where the browser is and, with nothing, that it has gone, so that a later daemon can close what was left. */
  onPlace(place: CliPlace | undefined): Promise<void>;
}

export interface BrowserResult {
  text: string;
  isError: boolean;
  image?: Uint8Array;
  page?: { url: string; title: string };
  durationMs: number;
  /** Taken after the result, so that the model does not wait for it. The next command does. */
  still: Promise<Uint8Array | undefined>;
}

interface Running {
  chrome: Chrome;
  screencast: Screencast;
  input: UserInput;
  ended: AbortController;
  /** The tab of the agent's last result. */
  toldTab: string | undefined;
}

/** How long a viewer's request is held while nothing changes. */
export const WATCH_MS = 1500;
const MAX_DIALOG_CHARS = 500;
const LOST = 'Chrome has exited: it crashed, was ended, or was idle for an hour.';
const WENT = { back: 'went back', forward: 'went forward', reload: 'reloaded the page' };

export class SessionBrowser {
  private readonly host: BrowserHost;
  private readonly activity: UserActivity;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private state: Pick<BrowserView, 'phase' | 'problem'> = { phase: 'none' };
  private version: string = randomUUID();
  private size: PageSize = 'laptop';
  private running?: Running;
  /** That of the agent's latest call, whose files are the ones that pages get. */
  private lane: string = MAIN_LANE;
  private readonly commands = new PQueue({ concurrency: 1 });
  /** Launches and closings, which do not wait for a command. */
  private readonly transitions = new PQueue({ concurrency: 1 });
  private isDisposed = false;

  constructor(host: BrowserHost) {
    this.host = host;
    this.activity = new UserActivity((action, text) => host.onUserAction(action, text));
  }

  get shellCommand(): string | undefined {
    return this.running?.chrome.cli.shellCommand;
  }

  /** The agent's way in. It rejects only when `signal` fires; any other failure is a result. */
  call(call: BrowserCall, signal: AbortSignal, lane: string = MAIN_LANE): Promise<BrowserResult> {
    const result = this.commands.add(() => {
      this.lane = lane;
      return this.answer(call, signal);
    });
    this.commands.add(async () => (await result).still).catch(() => {});
    return result;
  }

  /** Waits a moment for a view other than `seen`. Each request keeps the stream on for a few seconds. */
  async watch(seen: { version?: string; frameId?: string }): Promise<BrowserView> {
    this.running?.screencast.keep(this.host.setup().settings.streamMaxFps);
    if (seen.version === this.version) {
      await once(this.changes, 'change', { signal: AbortSignal.timeout(WATCH_MS) }).catch(() => {});
    }
    const { version, state, size, running } = this;
    if (!running) return { version, ...state, size };
    const page = await running.chrome.page.view().catch(() => undefined);
    const { frame, problem } = running.screencast;
    return { version, ...state, size, page, problem, frame: frame?.id === seen.frameId ? undefined : frame };
  }

  async input(inputs: BrowserInput[]): Promise<void> {
    const { input, screencast } = this.require();
    await input.send(inputs, screencast.pageScale);
  }

  async control(control: BrowserControl): Promise<void> {
    const perform = (command: Command) => this.performInTurn(command);
    const row = (words: string[]): Command => ({ run: (context) => runOne(context, words).then(() => ({ text: '' })) });
    switch (control.type) {
      case 'dialog': {
        const { accept, text } = control;
        const { page } = this.require().chrome;
        // The CLI has already closed an alert.
        if (!page.dialog) return page.show();
        await page.tell('Page.handleJavaScriptDialog', { accept, promptText: text });
        return this.activity.did('dialog', `${accept ? 'accepted' : 'dismissed'} the dialog`);
      }
      case 'choose':
        return this.require().input.choose(control.position);
      case 'showTab':
        await perform(row(['tab', control.id]));
        return this.activity.did('navigate', `went to tab ${control.id}`);
      case 'closeTab':
        await perform(row(['tab', 'close', control.id]));
        return this.activity.did('navigate', `closed tab ${control.id}`);
      case 'resize':
        await perform(row(viewportRow(control.size)));
        this.size = control.size;
        this.changed();
        return this.activity.did('resize', `resized the page to ${PAGE_SIZES[control.size].join(' by ')}`);
      case 'open': {
        const address = new URL(webUrl(await this.resolve(control.url)));
        const opening = perform(open({ url: address.href }));
        address.password = '';
        await opening.catch((error: unknown) => {
          // Chrome has put its error page in place of the agent's.
          if (this.running) this.activity.did('navigate', `tried to open ${address.href}, which failed`);
          throw error;
        });
        return this.activity.did('navigate', `opened ${address.href}`);
      }
      case 'back':
      case 'forward':
      case 'reload':
        await perform(row([control.type]));
        return this.activity.did('navigate', WENT[control.type]);
    }
  }

  /** The user's way to close it, which does not wait for the agent's command. */
  async close(): Promise<boolean> {
    const wasOpen = await this.end({ phase: 'closed' }, 'The user closed the browser.');
    if (wasOpen) this.activity.did('close', 'closed the browser');
    return wasOpen;
  }

  async dispose(): Promise<void> {
    this.isDisposed = true;
    this.activity.flush();
    await this.end({ phase: 'closed' }, 'The session was closed.');
  }

  private resolve(address: string): Promise<string> {
    return resolveAddress(address, () => this.host.files(this.lane));
  }

  /** The same call, with an address in place of a file's path. */
  private async withAddress(call: PageCall): Promise<PageCall> {
    if (call.tool === 'browser_open') return { ...call, args: { url: await this.resolve(call.args.url) } };
    const [verb, what, address, ...rest] = call.tool === 'browser_run' ? call.args.command : [];
    if (verb !== 'tab' || what !== 'new' || address === undefined) return call;
    return { tool: 'browser_run', args: { command: [verb, what, await this.resolve(address), ...rest] } };
  }

  private performInTurn(command: Command): Promise<Output> {
    return this.commands.add(() => this.perform(command, new AbortController().signal));
  }

  /** The CLI notices that a tab has opened or closed only at its next command, and until then shows the old one. */
  private followTabs(): void {
    const run = ({ chrome, signal }: Context) => chrome.run([], signal).then(() => ({ text: '' }));
    this.performInTurn({ run }).catch(() => {});
  }

  /** What happened that no command's output shows. */
  private takeNews(call: BrowserCall, url: string | undefined): string[] {
    const { running } = this;
    if (!running) return [];
    const { page, site } = running.chrome;
    const said = (message: string) => quote(this.activity.secrets.mask(message), MAX_DIALOG_CHARS);
    const asked = call.tool === 'browser_run' && call.args.command[0] === 'tab';
    const hasMoved = !asked && page.tabId !== running.toldTab;
    running.toldTab = page.tabId;
    return [
      ...page.takeAlerts().map((message) => `An alert said ${said(message)}, and was closed.`),
      ...site.takeNews().map((text) => this.activity.secrets.mask(text)),
      ...(hasMoved ? [`The browser has moved to tab ${page.tabId}, at ${said(url ?? '')}.`] : []),
      ...(page.dialog
        ? [`A ${page.dialog.type} dialog asks ${said(page.dialog.message)}. Accept or dismiss it with browser_act.`]
        : []),
    ];
  }

  private async answer(call: BrowserCall, signal: AbortSignal): Promise<BrowserResult> {
    const startedAt = performance.now();
    // An old alert would cover the page that the agent goes on with.
    if (!this.running?.chrome.page.list) this.running?.chrome.page.show();
    const { output, isError } = await this.attempt(call, signal);
    await this.running?.input.settled();
    signal.throwIfAborted();
    const chrome = this.running?.chrome;
    const address = await chrome?.page.address().catch(() => undefined);
    const mask = (text: string) => this.activity.secrets.mask(text);
    const parts = [
      this.activity.takeReport(),
      cutOutput(mask(output.text), this.host.setup().settings.maxOutputBytes, output.keep),
      ...this.takeNews(call, address?.url),
    ];
    return {
      text: parts.filter(Boolean).join('\n\n'),
      isError,
      image: output.image,
      page: address && { url: mask(address.url), title: mask(address.title) },
      durationMs: Math.round(performance.now() - startedAt),
      still: this.takeStill(chrome).catch(() => undefined),
    };
  }

  private async takeStill(chrome: Chrome | undefined): Promise<Uint8Array | undefined> {
    const still = await chrome?.still();
    return chrome && still && !(await showsSecret(chrome.page, this.activity.secrets)) ? still : undefined;
  }

  private async attempt(call: BrowserCall, signal: AbortSignal): Promise<{ output: Output; isError: boolean }> {
    try {
      signal.throwIfAborted();
      if (call.tool !== 'browser_close')
        return { output: await this.perform(commandFor(await this.withAddress(call)), signal), isError: false };
      const wasOpen = await this.end({ phase: 'closed' }, 'The browser was closed.');
      return { output: { text: wasOpen ? 'Closed the browser.' : 'No browser was open.' }, isError: false };
    } catch (error) {
      return { output: { text: `Error: ${messageOf(error)}` }, isError: true };
    }
  }

  private async perform(command: Command, cancel: AbortSignal): Promise<Output> {
    await this.running?.chrome.settled();
    if (command.launches && !this.running) await this.transitions.add(() => this.launch());
    const { chrome, ended } = this.require();
    if (chrome.page.dialog && !command.handlesDialog) throw new UserError('busy', 'A dialog is holding the page.');

    const { timeoutMs } = this.host.setup().settings;
    const limit = new AbortController();
    const tooLong = () => new UserError('unavailable', `The command was stopped after ${timeoutMs} ms.`);
    const timer = setTimeout(() => limit.abort(tooLong()), timeoutMs);
    const signal = AbortSignal.any([cancel, limit.signal, ended.signal]);
    try {
      await chrome.site.admit();
      const output = await command.run({ chrome, signal });
      if (!output.image || !(await showsSecret(chrome.page, this.activity.secrets))) return output;
      throw new UserError('invalid', 'The page shows a password that the user typed. Read it as text instead.');
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    } finally {
      clearTimeout(timer);
    }
  }

  private require(): Running {
    if (this.running) return this.running;
    const cause = this.state.phase === 'failed' ? `${this.state.problem} ` : '';
    throw new UserError('unavailable', `${cause}No page is open. Open one first.`);
  }

  private async launch(): Promise<void> {
    if (this.isDisposed) return;
    this.changed({ phase: 'starting' });
    try {
      const cli = new BrowserCli(this.host.setup(), `xray-${this.host.sessionId.replace(/\W/g, '').slice(0, 12)}`);
      await this.host.onPlace(cli.place);
      const chrome = await Chrome.launch(cli, this.size, () => this.host.files(this.lane));
      const screencast = new Screencast(chrome, () => this.changed());
      const input = new UserInput(chrome.page, this.activity);
      this.running = { chrome, screencast, input, ended: new AbortController(), toldTab: chrome.page.tabId };
      chrome.page.on('change', () => this.changed()).on('tabs', () => this.followTabs());
      // Left alone, the CLI would start another Chrome on a blank page and say nothing.
      chrome.lost.then(() => this.end({ phase: 'failed', problem: LOST }, LOST)).catch(() => {});
      this.changed({ phase: 'open' });
    } catch (error) {
      this.changed({ phase: 'failed', problem: messageOf(error) });
      throw error;
    }
  }

  /** `why` is what a command that is running fails with. */
  private end(state: SessionBrowser['state'], why: string): Promise<boolean> {
    return this.transitions.add(async () => {
      const { running } = this;
      if (!running) return false;
      this.running = undefined;
      this.changed(state);
      const closing = running.chrome.close();
      running.screencast.stop();
      running.ended.abort(new UserError('unavailable', why));
      await closing;
      await this.host.onPlace(undefined);
      return true;
    });
  }

  private changed(state = this.state): void {
    this.state = state;
    this.version = randomUUID();
    this.changes.emit('change');
  }
}
