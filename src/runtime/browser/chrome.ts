import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import type { PageSize } from '../../core/protocol/browser.ts';
import { OWN_ORIGIN } from '../../core/protocol/own-url.ts';
import { type Answer, type BrowserCli, endProcess, type Row } from './cli.ts';
import { Devtools } from './devtools.ts';
import { INSTALL_CHROME } from './install.ts';
import type { OwnFiles } from './own-files.ts';
import { OwnSite } from './own-site.ts';
import { Page } from './page.ts';
import { fitImage } from './page-scripts.ts';

export const PAGE_SIZES: Record<PageSize, [width: number, height: number]> = {
  desktop: [1920, 1080],
  laptop: [1280, 720],
  phone: [390, 844],
};

const LAUNCH_TIMEOUT_MS = 90_000;
/** How long each way of stopping a command gets before the next, harsher one. */
const GRACE_MS = 5000;
/** Past the longest time limit that can be set. Until then a stuck command is stopped through Chrome. */
const LAST_RESORT_MS = 700_000;
const STILL_LIMITS = { maxEdge: 800, maxBytes: 40_000 };

export function viewportRow(size: PageSize): Row {
  return ['set', 'viewport', ...PAGE_SIZES[size].map(String)];
}

type TargetEvent = { targetId?: string; targetInfo?: { targetId: string; type: string } };

const setsViewport = ([verb, what]: Row) => verb === 'set' && (what === 'viewport' || what === 'device');

const sizeOf = (result?: Answer['result']) => ({ width: Number(result?.width), height: Number(result?.height) });

/** One running Chrome, from its launch to its end. */
export class Chrome {
  readonly cli: BrowserCli;
  readonly page: Page;
  readonly site: OwnSite;
  /** Resolves when Chrome exits without having been closed. */
  readonly lost: Promise<void>;
  /** The page's, as a command last set it. */
  size: { width: number; height: number };
  private readonly devtools: Devtools;
  private readonly pid: number;
  /** The row that last set the page's size, and for each tab the one that it has had. */
  private viewport: Row;
  private readonly viewports = new Map<string | undefined, Row>();
  private hasOpenedTabs = false;
  private stopping: Promise<void> = Promise.resolve();

  /** Closes `cli` if it fails. */
  static async launch(cli: BrowserCli, size: PageSize, readFiles: () => Promise<OwnFiles>): Promise<Chrome> {
    try {
      // The stream has no token and starts enabled. Until a viewport is set, frames misstate their height.
      const viewport = viewportRow(size);
      const rows = [['stream', 'disable'], viewport, ['get', 'cdp-url'], ['tab']];
      const [, ...answers] = await cli.batch(rows, LAUNCH_TIMEOUT_MS);
      const [sized, address, tabs] = answers.map(resultOf);
      const devtools = await Devtools.connect(String(address?.cdpUrl));
      type Processes = { processInfo: { type: string; id: number }[] };
      const { processInfo } = await devtools.send<Processes>('SystemInfo.getProcessInfo');
      const pid = processInfo.find(({ type }) => type === 'browser')?.id ?? 0;
      const chrome = new Chrome(cli, devtools, pid, viewport, sizeOf(sized), new OwnSite(devtools, readFiles));
      await Promise.all([chrome.page.follow(tabs?.tabs), chrome.watchForTabs(), chrome.site.start()]);
      // Every session's files have the same address, and a profile keeps what another session's pages stored.
      await chrome.page.tell('Storage.clearDataForOrigin', { origin: OWN_ORIGIN, storageTypes: 'all' });
      chrome.viewports.set(chrome.page.tabId, viewport);
      return chrome;
    } catch (error) {
      await cli.close();
      const cause = messageOf(error).trim().slice(0, 600);
      const advice = /not found|no such file|Failed to launch/i.test(cause) ? `\n${INSTALL_CHROME}` : '';
      throw new UserError('unavailable', `Chrome did not start: ${cause}${advice}`, { cause: error });
    }
  }

  private constructor(
    cli: BrowserCli,
    devtools: Devtools,
    pid: number,
    viewport: Row,
    size: Chrome['size'],
    site: OwnSite,
  ) {
    this.size = size;
    this.site = site;
    this.cli = cli;
    this.devtools = devtools;
    this.pid = pid;
    this.viewport = viewport;
    this.page = new Page(devtools);
    this.lost = new Promise((resolve) => devtools.once('close', resolve));
  }

  /** Rejects as soon as `signal` fires. The command is then stopped, and the next one waits for that. */
  async run(rows: Row[], signal: AbortSignal): Promise<Answer[]> {
    await this.stopping;
    signal.throwIfAborted();
    this.checkRefs(rows);
    // The CLI moves to any tab that opens. Asking where it is takes time, so that waits until there has been a second.
    const asksTabs = this.hasOpenedTabs;
    const running = this.cli.batch(asksTabs ? [...rows, ['tab']] : rows, LAST_RESORT_MS);
    const { promise: aborted, reject } = Promise.withResolvers<never>();
    const stop = () => {
      this.stopping = this.stop(running);
      reject(signal.reason);
    };
    signal.addEventListener('abort', stop);
    const answers = await Promise.race([running, aborted]).finally(() => signal.removeEventListener('abort', stop));
    const resized = rows.find((row, at) => setsViewport(row) && answers[at]?.error === undefined);
    if (resized) {
      this.viewports.set(this.page.tabId, (this.viewport = resized));
      this.size = sizeOf(answers[rows.indexOf(resized)]?.result);
    }
    if (asksTabs) await this.follow(answers.pop()?.result.tabs, signal);
    else if (this.hasOpenedTabs) await this.run([], signal);
    return answers;
  }

  /** Resolves once a stopped command has let go. */
  settled(): Promise<void> {
    return this.stopping;
  }

  async still(): Promise<Uint8Array | undefined> {
    await this.stopping;
    const shot = await this.page.ask<{ data: string }>('Page.captureScreenshot', { format: 'jpeg', quality: 45 });
    const jpeg = shot && Buffer.from(shot.data, 'base64');
    if (!jpeg || jpeg.length <= STILL_LIMITS.maxBytes) return jpeg;
    return (await fitImage(this.page, jpeg, STILL_LIMITS)).jpeg;
  }

  async close(): Promise<void> {
    const wasBusy = this.cli.isBusy;
    const closing = this.cli.close();
    // `close` would wait behind the command. Ending Chrome ends that too.
    if (wasBusy) endProcess(() => this.pid);
    this.devtools.dispose();
    await closing;
  }

  /** A new tab has a size of its own, which its frames misstate, so that clicks would miss. */
  private async follow(tabs: unknown, signal: AbortSignal): Promise<void> {
    await this.page.follow(tabs);
    const { tabId, dialog } = this.page;
    if (dialog || this.viewports.get(tabId) === this.viewport) return;
    this.viewports.set(tabId, this.viewport);
    await this.run([this.viewport], signal);
  }

  private async watchForTabs(): Promise<void> {
    // Those that exist already are announced before the answer.
    await this.devtools.send('Target.setDiscoverTargets', { discover: true, filter: [{ type: 'page' }] });
    this.devtools.on('event', ({ method, params }) => {
      // The CLI may list a tab only once it has an address.
      const { targetInfo, targetId = '' } = (params ?? {}) as TargetEvent;
      const hasOpened = targetInfo?.type === 'page' && !this.page.knowsTab(targetInfo.targetId);
      const hasClosed = method === 'Target.targetDestroyed' && (this.hasOpenedTabs || this.page.knowsTab(targetId));
      if (!hasOpened && !hasClosed) return;
      this.hasOpenedTabs = true;
      this.page.emit('tabs');
    });
  }

  private checkRefs(rows: Row[]): void {
    for (const [verb, ...words] of rows) {
      const target = (verb === 'get' || verb === 'is' ? words[1] : words[0]) ?? '';
      if (verb === 'snapshot') this.page.hasStaleRefs = false;
      else if (this.page.hasStaleRefs && /^@e\d+$/.test(target)) {
        throw new UserError(
          'invalid',
          `The reference ${target} is from before this page loaded, or from another tab. Take a new snapshot.`,
        );
      }
    }
  }

  /** Ending the CLI's client would not do: its daemon would go on with the command, and hold up all later ones. */
  private async stop(running: Promise<unknown>): Promise<void> {
    const ended = Promise.allSettled([running]).then(() => true);
    const endsWithin = (ms: number) => Promise.race([ended, sleep(ms, false, { ref: false })]);
    const tell = (method: string, params?: object) => void this.page.tell(method, params).catch(() => {});
    for (let waitedMs = 0; waitedMs < GRACE_MS; waitedMs += GRACE_MS / 10) {
      // Again and again, since the command may not have reached the page yet.
      tell('Page.stopLoading');
      if (await endsWithin(GRACE_MS / 10)) return;
    }
    tell('Runtime.terminateExecution');
    // Where no script was running, the next one is ended instead, so it had better be this.
    tell('Runtime.evaluate', { expression: '0' });
    if (await endsWithin(GRACE_MS)) return;
    tell('Page.reload');
    if (await endsWithin(GRACE_MS)) return;
    endProcess(() => this.pid);
    await endsWithin(GRACE_MS);
  }
}

export function resultOf(answer: Answer | undefined): Answer['result'] {
  if (!answer || answer.error !== undefined) throw new UserError('invalid', answer?.error ?? 'The CLI did not answer.');
  return answer.result;
}
