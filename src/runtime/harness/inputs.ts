import { requestSettings } from '../../agent/request-settings.ts';
import type { Connection, Rule, SessionConfig } from '../../core/log/config.ts';
import type { Failure } from '../../core/log/events.ts';
import { priceOverridesSchema } from '../../core/log/price-overrides.ts';
import { UserError } from '../../core/log/user-error.ts';
import type { Turn } from '../../core/session/turn.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { KERNEL_SCOPE } from '../store/store.ts';
import type { Browsing } from './browsing.ts';
import { type WindowAsker, windowAsker } from './server-window.ts';

/** All that the harness takes from outside its session: from the kernel and the network, or from a recording. */
export interface HarnessInputs {
  isReplay: boolean;
  memoryScope: string;
  browsing: Browsing;
  /** The connection that a turn starting now would use. */
  connection(config: SessionConfig): Connection | undefined;
  /** Throws a `UserError` where the connection cannot be used. */
  keyFor(connection: Connection): Promise<string | undefined>;
  /** The model's window, where the user or its server states one. */
  window: WindowAsker;
  openAlexKey?(url: string): string | undefined;
  /** `depart` ends the work at once, since SDKs retry a failed request and tools swallow one. */
  network(depart: (failure: Failure) => void): typeof fetch;
  /** Called as a turn takes its state. Returns the files of the skills on offer. */
  prepare(turn: Turn): Record<string, string>;
  clock(turn: Turn | undefined): () => number;
  /** Overrides the policy for one call. */
  ruleFor?(turn: Turn, toolCallId: string): Rule | undefined;
  /** Told just before a tool runs. */
  beforeTool?(turn: Turn, toolCallId: string): void;
}

export function liveInputs(
  kernel: Kernel,
  network: typeof fetch,
  now: () => number,
  browsing: Browsing,
): HarnessInputs {
  const askWindow = windowAsker(network);
  return {
    isReplay: false,
    memoryScope: KERNEL_SCOPE,
    browsing,
    connection({ connectionId, model }) {
      const connection = kernel.connection(connectionId);
      if (!connection) return undefined;
      const used = { ...connection, model: model ?? connection.model };
      return { ...used, settings: requestSettings(used) };
    },
    keyFor(connection) {
      if (connection.offers.includes('completions')) return kernel.keyFor(connection);
      throw new UserError('unavailable', `${connection.name} does not offer completions. Choose another connection.`);
    },
    async window(connection, apiKey, signal) {
      const { findOverride } = await import('../../core/accounting/prices/price-table.ts');
      const tokens = findOverride(connection.model, priceOverridesSchema.safeParse(kernel.prices()).data ?? {})?.window;
      return tokens ? { tokens, source: 'setting' } : askWindow(connection, apiKey, signal);
    },
    openAlexKey: (url) => kernel.openAlexKey(url),
    network: () => network,
    prepare: () => kernel.skills(),
    clock: () => now,
  };
}
