import type { BlobReader, LogEvent } from '../../../core/log/events.ts';
import { decodeRecording } from '../../../core/log/recording.ts';
import { UserError } from '../../../core/log/user-error.ts';
import { encodeRecording } from '../../../export/recording.ts';
import type { Pace } from '../../../sources/proxy/replay-fetch.ts';
import type { Owner, Store } from '../../store/store.ts';
import { RecordedSession } from './recorded-session.ts';

export type Playback = {
  pace: Pace;
  /** Whether gates are decided as they were, or wait for the viewer. */
  decisions: 'recorded' | 'ask';
};

export interface ReplayOptions extends Playback {
  store: Store;
  /** Holds the new session's lease while it is made. */
  owner: Owner;
  sessionId: string;
  recording: { events: LogEvent[]; readBlob: BlobReader };
  title: string;
}

const PLAYBACK_KEY = 'replay/playback';

/** Makes a session that `openSession` will play. It holds its own copy of the recording. */
export function createReplay({ store, owner, sessionId, recording, pace, decisions, title }: ReplayOptions): void {
  if (recording.events.some((event) => event.kind === 'notice' && event.struck)) {
    throw new UserError('invalid', 'Content was struck from this recording, so it can be opened but not replayed.');
  }
  const { state } = new RecordedSession(recording);
  const [first] = state.turnsOn();
  if (!first || !state.created?.config || state.created.server) {
    throw new UserError(
      'invalid',
      "This file holds no turns of Agent X-ray's own agent, so it can be opened but not replayed.",
    );
  }
  const scripted = state.created.scripted === true;
  const file = encodeRecording({ title, events: recording.events, readBlob: recording.readBlob });
  const at = Date.now();
  store.transaction(() => {
    store.sessions.create({ id: sessionId, title, source: 'replay', scripted, createdAt: at });
    store.values.set(sessionId, PLAYBACK_KEY, { hash: store.blobs.put(sessionId, file).hash, pace, decisions });
    store.leases.acquire(sessionId, owner);
    store.log.append(sessionId, owner.id, [
      { kind: 'session.created', at, source: 'replay', scripted, origin: title, config: first.config },
    ]);
    store.leases.release(sessionId, owner.id);
  });
}

export function loadReplay(store: Store, sessionId: string): Playback & { recorded: RecordedSession } {
  const stored = store.values.get(sessionId, PLAYBACK_KEY) as (Playback & { hash: string }) | undefined;
  if (!stored) throw new UserError('invalid', 'This session has no recording to play.');
  const { hash, pace, decisions } = stored;
  return { pace, decisions, recorded: new RecordedSession(decodeRecording(store.blobs.get(hash))) };
}
