/**
 * A session whose connection was removed, or cannot chat, moves to another. That may be another provider, so it happens
 * only on Retry, or after a failure has said that the connection is gone.
 */
import { applyConfigPatch } from '../kernel/config-patch.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Entry } from './journal.ts';
import type { SessionState } from './state.ts';

export function whyNoConnection({ config }: SessionState, kernel: Kernel): string {
  if (config.connectionId === undefined && !kernel.connection())
    return 'There is no model connection. Add one, then retry.';
  const next = kernel.connection(config.connectionId) ?? kernel.spareConnection();
  const advice = next ? `Retry to go on with ${next.name}, or choose another.` : 'Add another, then retry.';
  return `This session's connection was removed. ${advice}`;
}

/** None where the session's connection is fine, or no other would do. */
export function reconnectEntries({ config, created }: SessionState, kernel: Kernel, by: string): Entry[] {
  if (created?.source !== 'live' || kernel.connection(config.connectionId)?.offers.includes('completions')) return [];
  const spare = kernel.spareConnection();
  if (!spare) return [];
  const moved = applyConfigPatch(config, { connectionId: spare.id });
  const message = `This session now uses ${spare.name}, with ${moved.model ?? spare.model}.`;
  return [
    { kind: 'session.configured', config: moved, by },
    { kind: 'notice', level: 'info', message },
  ];
}
