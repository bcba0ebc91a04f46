/** What the user does in the browser, in words: for the log, and for the agent's next result. */
import type { UserBrowserAction } from '../../core/log/events.ts';
import { quote } from './guards.ts';
import { Secrets } from './secrets.ts';

/** Keystrokes and turns of the wheel make one entry until they pause for this long. */
const PAUSE_MS = 900;
const MAX_TOLD = 20;
const STALE = 'The page may have changed, so your @e references may be stale. Take a new snapshot before you use them.';

interface Run {
  action: 'type' | 'scroll';
  /** Another key starts another run. */
  key: string;
  typed: string;
  describe(typed: string): string;
}

export class UserActivity {
  readonly secrets = new Secrets();
  private readonly onAction: (action: UserBrowserAction, text: string) => void;
  private readonly untold: string[] = [];
  private run?: Run;
  private timer?: NodeJS.Timeout;

  constructor(onAction: (action: UserBrowserAction, text: string) => void) {
    this.onAction = onAction;
  }

  did(action: UserBrowserAction, text: string): void {
    this.flush();
    this.secrets.finish();
    this.record(action, text);
  }

  typed(text: string, field: string): void {
    const describe = (typed: string) => `typed ${quote(this.secrets.mask(typed))} into ${field}`;
    this.extend({ action: 'type', key: `typed ${field}`, typed: text, describe });
  }

  /** Neither the keys nor their number are kept. */
  typedUnseen(field: string): void {
    const describe = () => `typed into ${field} (not recorded)`;
    this.extend({ action: 'type', key: `unseen ${field}`, typed: '', describe });
  }

  scrolled(direction: string): void {
    this.extend({ action: 'scroll', key: direction, typed: '', describe: () => `scrolled ${direction}` });
  }

  /** What the agent has not heard yet, or nothing. */
  takeReport(): string {
    this.flush();
    const all = this.untold.splice(0);
    if (all.length === 0) return '';
    const earlier = all.length > MAX_TOLD ? [`(${all.length - MAX_TOLD} earlier actions)`] : [];
    const lines = [...earlier, ...all.slice(-MAX_TOLD)].map((text) => `- ${text}`);
    return ['Since your last browser call, the user:', ...lines, '', STALE].join('\n');
  }

  flush(): void {
    const { run } = this;
    clearTimeout(this.timer);
    this.run = undefined;
    if (run) this.record(run.action, run.describe(run.typed));
  }

  private extend(next: Run): void {
    if (this.run?.key !== next.key) this.flush();
    this.run = { ...next, typed: (this.run?.typed ?? '') + next.typed };
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.flush(), PAUSE_MS);
  }

  private record(action: UserBrowserAction, text: string): void {
    const masked = this.secrets.mask(text);
    this.untold.push(masked);
    this.onAction(action, masked);
  }
}
