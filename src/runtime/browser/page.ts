import { EventEmitter } from 'node:events';
import type { PageDialog, PageList, PageTab, PageView } from '../../core/protocol/browser.ts';
import { type Devtools, TabClosed } from './devtools.ts';
import { isWebUrl } from './guards.ts';

/** The CLI closes the other kinds by itself. */
const ASKING_DIALOGS = ['confirm', 'prompt'];

const MAX_ALERTS = 5;

interface Tab {
  tabId: string;
  targetId: string;
  active: boolean;
}

interface History {
  currentIndex: number;
  entries: { url: string }[];
}

/** The tab that the CLI is on, over DevTools. */
export class Page extends EventEmitter<{ change: []; dialog: []; tabs: [] }> {
  /** The CLI does not notice a navigation that it did not make, and then clicks on whatever has the old node's id. */
  hasStaleRefs = false;
  private readonly devtools: Devtools;
  private readonly sessions = new Map<string, Promise<string>>();
  private readonly dialogs = new Map<string | undefined, PageDialog>();
  private tabs: Tab[] = [];
  private targetId = '';
  private untoldAlerts: string[] = [];
  /** What a viewer is shown in place of something that Chrome draws outside the page. */
  private overlay: { alert?: PageDialog; list?: PageList } = {};
  private sessionId?: string;

  constructor(devtools: Devtools) {
    super();
    this.devtools = devtools;
    devtools.on('event', ({ method, params, sessionId }) => {
      if (method === 'Page.frameNavigated') {
        if ((params as { frame: { id: string } }).frame.id === this.targetId) this.leave();
      } else if (method === 'Page.javascriptDialogOpening') this.openDialog(sessionId, params as PageDialog);
      else if (method === 'Page.javascriptDialogClosed') this.dialogs.delete(sessionId);
      else if (method !== 'Page.loadEventFired') return;
      this.emit('change');
    });
  }

  get dialog(): PageDialog | undefined {
    return this.dialogs.get(this.sessionId);
  }

  get list(): PageList | undefined {
    return this.overlay.list;
  }

  /** The CLI's name for this tab, such as t2. */
  get tabId(): string | undefined {
    return this.tabs.find(({ active }) => active)?.tabId;
  }

  knowsTab(targetId: string): boolean {
    return this.tabs.some((tab) => tab.targetId === targetId);
  }

  /** With nothing, it puts away the list or the alert that is shown. */
  show(overlay: Page['overlay'] = {}): void {
    const wasShowing = this.overlay.alert ?? this.overlay.list;
    this.overlay = overlay;
    if (wasShowing ?? overlay.alert ?? overlay.list) this.emit('change');
  }

  /** What the latest alerts said, once. */
  takeAlerts(): string[] {
    return this.untoldAlerts.splice(0);
  }

  /** Takes the CLI's list of tabs. */
  async follow(tabs: unknown): Promise<void> {
    const all = Array.isArray(tabs) ? (tabs as Tab[]) : [];
    const { targetId } = all.find(({ active }) => active) ?? {};
    if (targetId === undefined) return;
    const hasOtherTabs = all.length !== this.tabs.length;
    this.tabs = all;
    if (hasOtherTabs) this.emit('change');
    if (this.targetId !== '' && targetId !== this.targetId) this.leave();
    this.targetId = targetId;
    const attaching = this.sessions.get(targetId) ?? this.attach(targetId);
    this.sessions.set(targetId, attaching);
    // A tab may close before we reach it; the next list then names another.
    const sessionId = await attaching.catch(() => undefined);
    if (this.targetId !== targetId || this.sessionId === sessionId) return;
    this.sessionId = sessionId;
    this.emit('change');
  }

  /** Answered by the browser process, so also while the page is busy. */
  async address(): Promise<{ url: string; title: string }> {
    const { targetId } = this;
    type Info = { targetInfo: { url: string; title: string } };
    const { targetInfo } = await this.devtools.send<Info>('Target.getTargetInfo', { targetId });
    return { url: targetInfo.url, title: targetInfo.title };
  }

  async view(): Promise<PageView> {
    const [address, tabs, history] = await Promise.all([
      this.address(),
      this.tabs.length > 1 ? this.viewTabs() : undefined,
      this.tell<History>('Page.getNavigationHistory').catch(() => undefined),
    ]);
    const { alert, list } = this.overlay;
    const hasPage = (step: number) => isWebUrl(history?.entries[history.currentIndex + step]?.url ?? '');
    return { ...address, canGoBack: hasPage(-1), canGoForward: hasPage(1), dialog: this.dialog ?? alert, list, tabs };
  }

  /** For methods that a dialog does not block. */
  tell<Result>(method: string, params?: object): Promise<Result> {
    if (!this.sessionId) return Promise.reject(new TabClosed());
    return this.devtools.send(method, params, this.sessionId);
  }

  /** Undefined where a dialog holds the page, which would otherwise hold the answer. */
  async ask<Result>(method: string, params?: object): Promise<Result | undefined> {
    if (this.dialog) return undefined;
    const { promise: blocked, resolve } = Promise.withResolvers<undefined>();
    const giveUp = () => resolve(undefined);
    this.once('dialog', giveUp);
    return Promise.race([this.tell<Result>(method, params), blocked]).finally(() => this.off('dialog', giveUp));
  }

  /** Calls a function in a world of our own, which the page's scripts can neither see nor mislead. */
  async call<Result>(functionDeclaration: string, ...args: unknown[]): Promise<Result | undefined> {
    const world = await this.ask<{ executionContextId: number }>('Page.createIsolatedWorld', {
      frameId: this.targetId,
      worldName: 'agent-xray',
    });
    const answer = await this.ask<{ result: { value?: Result } }>('Runtime.callFunctionOn', {
      ...world,
      functionDeclaration,
      arguments: args.map((value) => ({ value })),
      awaitPromise: true,
      returnByValue: true,
    });
    return answer?.result.value;
  }

  private leave(): void {
    this.hasStaleRefs = true;
    this.overlay.list = undefined;
  }

  /** The CLI's own titles are often only addresses. */
  private async viewTabs(): Promise<PageTab[]> {
    type Targets = { targetInfos: { targetId: string; title: string }[] };
    const { targetInfos } = await this.devtools.send<Targets>('Target.getTargets');
    return this.tabs.flatMap(({ tabId: id, targetId, active: isActive }) => {
      const target = targetInfos.find((each) => each.targetId === targetId);
      return target ? [{ id, title: target.title, isActive }] : [];
    });
  }

  private openDialog(sessionId: string | undefined, { type, message, defaultPrompt }: PageDialog): void {
    if (type === 'alert') {
      this.untoldAlerts = [...this.untoldAlerts, message].slice(-MAX_ALERTS);
      this.show({ alert: { type, message } });
    }
    if (!ASKING_DIALOGS.includes(type)) return;
    this.dialogs.set(sessionId, { type, message, ...(defaultPrompt ? { defaultPrompt } : {}) });
    if (sessionId === this.sessionId) this.emit('dialog');
  }

  private async attach(targetId: string): Promise<string> {
    const params = { targetId, flatten: true };
    const { sessionId } = await this.devtools.send<{ sessionId: string }>('Target.attachToTarget', params);
    // Not awaited: a tab that opens with a dialog answers only when that closes.
    this.devtools.send('Page.enable', {}, sessionId).catch(() => {});
    return sessionId;
  }
}
