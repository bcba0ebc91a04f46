import { FIRST_BRANCH, MAIN_LANE } from '../../log/events.ts';
import type { CallRecord } from '../../xray/index/records.ts';
import { Traffic } from '../../xray/index/traffic.ts';
import type { PriceOverrides } from '../../xray/prices/overrides.ts';
import type { Journal } from '../journal.ts';
import type { Turn } from '../turn.ts';
import type { Gates } from './gates.ts';

type Limit = 'steps' | 'spend';

/** Stops a turn before a model call that would take it past its limits. All of its agents share one allowance. */
export class LimitGuard {
  private readonly journal: Journal;
  private readonly turn: Turn;
  private readonly prices: PriceOverrides;
  private readonly traffic = new Traffic();
  private readonly unpriced: CallRecord[] = [];
  private readSeq: number;
  private steps: number;
  private spentUsd = 0;

  constructor(journal: Journal, turn: Turn, prices: PriceOverrides) {
    this.journal = journal;
    this.turn = turn;
    this.prices = prices;
    this.readSeq = turn.started.seq;
    this.catchUp();
    const isStep = ({ exchange }: CallRecord) =>
      !exchange.request.purpose && exchange.status === 200 && exchange.end?.outcome === 'complete';
    this.steps = this.traffic.calls.filter(isStep).length;
  }

  async admit(gates: Gates): Promise<void> {
    await this.priceNewCalls();
    const { stepsPerTurn, usdPerTurn } = this.journal.state.config.limits;
    this.check(gates, 'steps', this.steps, stepsPerTurn);
    this.check(gates, 'spend', this.spentUsd, usdPerTurn);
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
      if (event.turn !== this.turn.id) continue;
      if (event.kind === 'http.request') {
        this.traffic.begin(event, { seq: event.seq, at: event.at, branch: FIRST_BRANCH, lane: MAIN_LANE });
      } else if (event.kind === 'http.response' || event.kind === 'http.chunks' || event.kind === 'http.end') {
        const answered = this.traffic.advance(event);
        if (answered) this.unpriced.push(answered);
      }
    }
  }

  /** A call whose price is unknown counts as nothing, so for such a model only the limit on steps binds. */
  private async priceNewCalls(): Promise<void> {
    this.catchUp();
    if (this.unpriced.length === 0) return;
    const { priceCall } = await import('../../xray/prices/prices.ts');
    for (const { response, exchange, at } of this.unpriced.splice(0)) {
      if (!response.usage) continue;
      const model = response.model ?? this.turn.connection?.model ?? '';
      this.spentUsd += priceCall({ ...response, url: exchange.request.url, model, at }, this.prices)?.usd ?? 0;
    }
  }
}
