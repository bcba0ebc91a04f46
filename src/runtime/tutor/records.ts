/** A session's sidecar calls, as documents in its scope of the store: outside its log, and freed with it. */
import { randomBytes } from 'node:crypto';
import type { PricedCall } from '../../core/accounting/prices/prices.ts';
import type { Json } from '../../core/log/events.ts';
import type { TutorAnswer } from '../../core/protocol/sidecar.ts';
import type { Store } from '../store/store.ts';

const PREFIX = 'sidecar/';
/** A call is given up after this long, so one that still reads as running has lost its process. */
export const CALL_TIMEOUT_MS = 300_000;

export interface SidecarRecord extends Omit<TutorAnswer, 'usd' | 'model'> {
  purpose: 'answer' | 'title';
  at: number;
  /** It is priced when it is read, so a price that is set later applies. Absent where nothing can be billed. */
  bill?: PricedCall;
}

export class SidecarRecords {
  private readonly store: Store;
  private readonly onChange: () => void;

  constructor(store: Store, onChange: () => void) {
    this.store = store;
    this.onChange = onChange;
  }

  /** Oldest first. */
  list(sessionId: string): SidecarRecord[] {
    return this.store.values.list(sessionId, PREFIX).map(({ value }) => {
      const record = value as unknown as SidecarRecord;
      const isLost = record.state === 'running' && Date.now() > record.at + CALL_TIMEOUT_MS;
      return isLost ? { ...record, state: 'stopped' } : record;
    });
  }

  get(sessionId: string, id: string): SidecarRecord | undefined {
    return this.store.values.get(sessionId, PREFIX + id) as unknown as SidecarRecord | undefined;
  }

  add(sessionId: string, fields: Pick<SidecarRecord, 'purpose' | 'state'> & Partial<SidecarRecord>): SidecarRecord {
    const number = String(this.list(sessionId).length + 1).padStart(6, '0');
    const id = `${number}-${randomBytes(4).toString('hex')}`;
    const record = { question: '', text: '', links: {}, ...fields, id, at: Date.now() };
    this.write(sessionId, record);
    return record;
  }

  /** Does nothing once the session has been deleted. A call that has ended keeps the state that it ended in. */
  update(sessionId: string, id: string, changes: Partial<SidecarRecord>): void {
    this.store.transaction(() => {
      const record = this.get(sessionId, id);
      if (!record) return;
      const { state, error } = record;
      this.write(sessionId, { ...record, ...changes, ...(state !== 'running' && { state, error }) });
    });
  }

  private write(sessionId: string, record: SidecarRecord): void {
    this.store.values.set(sessionId, PREFIX + record.id, record as unknown as Json);
    this.onChange();
  }
}
