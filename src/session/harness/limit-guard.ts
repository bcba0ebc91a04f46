import type { CallRecord } from '../../xray/index/records.ts';
import { SessionIndex } from '../../xray/index/session-index.ts';
import type { PriceOverrides } from '../../xray/prices/overrides.ts';
import type { Journal } from '../journal.ts';
import type { Turn } from '../turn.ts';
import type { Gates } from './gates.ts';

type Limit = 'steps' | 'spend';

/** Stops a turn before a model call that would take it past its limits. All of its agents share one allowance. */
export class LimitGuard {
  private readonly journal: Journal;
  private readonly turn: Turn;
  /** Of this turn's traffic alone. */
  private readonly index: SessionIndex;
  private readSeq: number;
  private steps: number;

  constructor(journal: Journal, turn: Turn, prices: PriceOverrides) {
    this.journal = journal;
    this.turn = turn;
    this.index = new SessionIndex((hash) => journal.store.blobs.get(hash), prices);
    this.readSeq = turn.started.seq;
    this.catchUp();
    const isStep = ({ exchange }: CallRecord) =>
      !exchange.request.purpose && exchange.status === 200 && exchange.end?.outcome === 'complete';
    this.steps = this.index.calls.filter(isStep).length;
  }

  async admit(gates: Gates): Promise<void> {
    const spentUsd = await this.spentUsd();
    const { stepsPerTurn, usdPerTurn } = this.journal.state.config.limits;
    this.check(gates, 'steps', this.steps, stepsPerTurn);
    this.check(gates, 'spend', spentUsd, usdPerTurn);
    this.steps += 1;
  }

  /** Each approval grants the allowance again, counted from where the turn then stood. */
  private check(gates: Gates, limit: Limit, reached: number, allowance: number): void {
    let allowed = allowance;
    for (const state of this.turn.gates.values()) {
      const { gate } = state.opened;
      if (gate.type !== 'limit' || gate.limit !== limit || state.lapsed) continue;
      if (!state.decided) gates.pause(gate, state);
      if (state.decided.decision.type === 'approve') allowed = gate.reached + allowance;
    }
    if (reached >= allowed) gates.pause({ type: 'limit', limit, reached, allowed }, undefined);
  }

  private catchUp(): void {
    for (const event of this.journal.read(this.readSeq)) {
      this.readSeq = event.seq;
      if (event.turn === this.turn.id && 'exchange' in event) this.index.apply(event);
    }
  }

  /** As the ledger counts it. An unknown price is nothing, so for such a model only the limit on steps binds. */
  private async spentUsd(): Promise<number> {
    this.catchUp();
    if (this.index.exchanges.size === 0) return 0;
    const { chargesOf, sumCharges } = await import('../../xray/ledger/cost.ts');
    return sumCharges(chargesOf(this.index)).usd ?? 0;
  }
}
