/** A session's trials, as documents in its scope of the store: outside its log, and freed with it. */
import type { Json } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';
import { isOpen } from '../../core/text/trials.ts';
import type { Said, SendRecord, TrialQueries, TrialRecord } from '../../core/views/trials/views.ts';
import type { Store } from '../store/store.ts';

type Sent = Omit<TrialQueries['trials.get'], 'answers'>;

interface Stored extends TrialRecord {
  /** Held by the daemon that sends it, for as long as that lives. */
  ownerLock: string;
}

const NOTHING_SAID: Said = { text: '', reasoning: '', toolCalls: [] };

const recordKey = (id: string) => `trial/${id}`;
const partKey = (id: string, part: 'sent' | number | '') => `trial-part/${id}/${part}`;

export class TrialRecords {
  private readonly store: Store;
  private readonly onChange: () => void;

  constructor(store: Store, onChange: () => void) {
    this.store = store;
    this.onChange = onChange;
  }

  /** Oldest first. */
  list(sessionId: string): TrialRecord[] {
    const stored = this.store.values.list(sessionId, recordKey('')).map(({ value }) => value as unknown as Stored);
    return stored.map((each) => this.present(each)).sort((a, b) => a.at - b.at);
  }

  require(sessionId: string, id: string): TrialRecord {
    const stored = this.read<Stored>(sessionId, recordKey(id));
    if (!stored) throw new UserError('not-found', 'There is no such trial. It may have been removed.');
    return this.present(stored);
  }

  /** Undefined once the trial or its session has been removed. */
  stateOf(sessionId: string, id: string, send: number): SendRecord['state'] | undefined {
    return this.read<Stored>(sessionId, recordKey(id))?.sends[send]?.state;
  }

  sent(sessionId: string, id: string): Sent {
    return this.read(sessionId, partKey(id, 'sent')) as Sent;
  }

  said(sessionId: string, id: string, send: number): Said {
    return this.read<Said>(sessionId, partKey(id, send)) ?? NOTHING_SAID;
  }

  add(sessionId: string, record: TrialRecord, sent: Sent): void {
    this.write(sessionId, partKey(record.id, 'sent'), sent);
    this.write(sessionId, recordKey(record.id), { ...record, ownerLock: this.store.ownerLock.hold() });
  }

  /** Does nothing once the trial has been removed, or unless the send is in one of the states `from`. */
  update(
    sessionId: string,
    id: string,
    at: number,
    change: { from: SendRecord['state'][]; send: Partial<SendRecord>; said?: Said },
  ): boolean {
    return this.store.transaction(() => {
      const stored = this.read<Stored>(sessionId, recordKey(id));
      const send = stored?.sends[at];
      if (!send || !change.from.includes(send.state)) return false;
      if (change.said) this.write(sessionId, partKey(id, at), change.said);
      this.write(sessionId, recordKey(id), { ...stored, sends: stored.sends.with(at, { ...send, ...change.send }) });
      return true;
    });
  }

  /** The daemon that sends it sees this, and hangs up. */
  stop(sessionId: string, id: string): void {
    this.store.transaction(() => {
      const stored = this.read<Stored>(sessionId, recordKey(id));
      if (stored) this.write(sessionId, recordKey(id), { ...stored, sends: ended(stored.sends, 'stopped') });
    });
  }

  remove(sessionId: string, id: string): void {
    const { values } = this.store;
    for (const { key } of values.list(sessionId, partKey(id, ''))) values.delete(sessionId, key);
    values.delete(sessionId, recordKey(id));
    this.onChange();
  }

  /** Nobody takes over a trial whose daemon has died. */
  private present({ ownerLock, ...record }: Stored): TrialRecord {
    const isLost = record.sends.some(isOpen) && !this.store.ownerLock.isHeld(ownerLock);
    return isLost ? { ...record, sends: ended(record.sends, 'cut') } : record;
  }

  private read<Value>(sessionId: string, key: string): Value | undefined {
    return this.store.values.get(sessionId, key) as Value | undefined;
  }

  private write(sessionId: string, key: string, value: object): void {
    this.store.values.set(sessionId, key, value as Json);
    this.onChange();
  }
}

function ended(sends: SendRecord[], how: 'stopped' | 'cut'): SendRecord[] {
  return sends.map((send) => (isOpen(send) ? { ...send, state: send.state === 'running' ? how : 'unsent' } : send));
}
