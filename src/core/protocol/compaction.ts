import type { Client } from './client.ts';

export const COMPACTION_STOPPED = 'Nothing was compacted. It was stopped.';

/** Returns what to say if it was stopped, which the user chose and is no failure. */
export async function compact(client: Client, sessionId: string): Promise<string | undefined> {
  try {
    await client.act('session.compact', { sessionId });
    return undefined;
  } catch (error) {
    if (error instanceof Error && error.message === COMPACTION_STOPPED) return error.message;
    throw error;
  }
}
