import { setTimeout as pause } from 'node:timers/promises';

/** Long enough for a busy two-core machine. Only a failing test waits it out. */
export const PATIENCE_MS = Number(process.env.AGENT_XRAY_TEST_PATIENCE_MS) || 60_000;

/** Repeats `check` until it stops throwing, for state that sends no event. The last failure is the one reported. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = PATIENCE_MS): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await pause(100);
    }
  }
}
