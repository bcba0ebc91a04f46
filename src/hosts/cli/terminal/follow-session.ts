import type { Client } from '../../../core/protocol/client.ts';
import type { TranscriptPage } from '../../../core/views/chat/views.ts';
import type { SessionStatus } from '../../../core/views/status/queries.ts';

export interface Update {
  page: TranscriptPage;
  /** Read before the page, so whatever it reports is already in the transcript. */
  status: SessionStatus;
}

/** Yields the transcript from turn `from` on, then what has changed whenever something has, until `signal` aborts. */
export async function* followSession(
  client: Client,
  sessionId: string,
  from: number,
  signal: AbortSignal,
): AsyncGenerator<Update> {
  let changed = Promise.withResolvers<void>();
  const wake = () => changed.resolve();
  const watching = client.watch((change) => {
    if (change.topic === 'sessions' || (change.topic === 'session' && change.sessionId === sessionId)) wake();
  });
  signal.addEventListener('abort', wake);
  try {
    let page: TranscriptPage | undefined;
    while (!signal.aborted) {
      changed = Promise.withResolvers();
      const status = await client.query('session.status', { sessionId });
      const since = page && { seq: page.seq, branch: page.branch };
      page = await client.query('transcript.page', { sessionId, from: page?.from ?? from, since });
      yield { page, status };
      await changed.promise;
    }
  } finally {
    watching.dispose();
    signal.removeEventListener('abort', wake);
  }
}

export async function countTurns(client: Client, sessionId: string): Promise<number> {
  return (await client.query('transcript.page', { sessionId, limit: 1 })).total;
}
