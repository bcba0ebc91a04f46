import type { Charge } from '../../core/accounting/bill/cost.ts';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import type { CallRecord } from '../../core/session/records.ts';
import { SessionIndex } from '../../core/session/session-index.ts';
import type { Turn } from '../../core/session/turn.ts';
import { formatUsd } from '../../core/text/format.ts';
import type { SessionLog } from '../turns/session-log.ts';
import type { Gates } from './gates.ts';

type Limit = 'steps' | 'spend';

const OWN_SERVERS = ['llama.cpp', 'Ollama', 'LM Studio', 'vLLM'];

/** Stops a turn before a model call that would take it past its limits. All of its agents share one allowance. */
export class LimitGuard {
  private readonly log: SessionLog;
  private readonly turn: Turn;
  /** Of this turn's traffic alone. */
  private readonly index: SessionIndex;
  private readSeq: number;
  private steps: number;
  private readonly said = new Set<string>();

  constructor(log: SessionLog, turn: Turn, prices: PriceOverrides) {
    this.log = log;
    this.turn = turn;
    this.index = new SessionIndex((hash) => log.store.blobs.get(hash), prices);
    if (log.state.created) this.index.apply(log.state.created);
    this.readSeq = turn.started.seq;
    this.catchUp();
    const isStep = ({ exchange }: CallRecord) =>
      !exchange.purpose && exchange.http?.status === 200 && exchange.end?.outcome === 'complete';
    this.steps = this.index.calls.filter(isStep).length;
  }

  async admit(gates: Gates): Promise<void> {
    const spentUsd = await this.review();
    const { stepsPerTurn, usdPerTurn } = this.log.state.config.limits;
    this.check(gates, 'steps', this.steps, stepsPerTurn);
    this.check(gates, 'spend', spentUsd, usdPerTurn);
    this.steps += 1;
  }

  /** Each approval grants the allowance again, counted from where the turn then stood. */
  private check(gates: Gates, limit: Limit, reached: number, allowance: number): void {
    let allowed = allowance;
    for (const state of this.turn.gates.values()) {
      const { gate } = state;
      if (gate.type !== 'limit' || gate.limit !== limit || state.lapsed) continue;
      if (!state.decided) gates.pause(gate, state);
      if (state.decided.decision.type === 'approve') allowed = gate.reached + allowance;
    }
    if (reached >= allowed) gates.pause({ type: 'limit', limit, reached, allowed }, undefined);
  }

  private catchUp(): void {
    for (const event of this.log.read(this.readSeq)) {
      this.readSeq = event.seq;
      if (event.turn !== this.turn.id) continue;
      if ('exchange' in event) this.index.apply(event);
      else if (event.kind === 'notice') this.said.add(event.message);
    }
  }

  /** Gives what the turn has spent, as the ledger counts it, and tells the user of any call that this leaves out. */
  async review(): Promise<number> {
    this.catchUp();
    if (this.index.exchanges.size === 0) return 0;
    const { chargesOf, sumCharges } = await import('../../core/accounting/bill/cost.ts');
    const charges = chargesOf(this.index);
    for (const charge of charges) if (charge.spent && charge.usd === null && charge.state === 'done') this.warn(charge);
    return sumCharges(charges).usd ?? 0;
  }

  /** Once in a turn. One's own server sends no bill, so there once in a session is enough. */
  private warn({ model, usage }: Charge): void {
    const { config, notices, window } = this.log.state;
    const limit = `The spending limit of ${formatUsd(config.limits.usdPerTurn)} does not count calls to ${model}`;
    const steps = `The limit of ${config.limits.stepsPerTurn} steps still holds.`;
    const message = usage
      ? `${limit}, which has no known price. ${steps} Give it a price in the setting agentXray.prices.`
      : `${limit}, because its server reports no usage. ${steps}`;
    const isOwn = OWN_SERVERS.includes(window?.source ?? '');
    if ((isOwn ? notices : this.said).has(message)) return;
    this.said.add(message);
    this.log.write(() => [{ kind: 'notice', ...this.turn.place, level: isOwn ? 'info' : 'warning', message }]);
  }
}
