/** The bill by whole calls, which needs no estimate. */
import { type Charge, sumCharges } from '../../accounting/bill/cost.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';
import { openingOf, turnOf } from '../../session/wire-turns.ts';
import { formatCalls } from '../../text/calls.ts';
import { formatShare, oneLine } from '../../text/format.ts';
import type { Item } from './views.ts';

export function byModel(_: SessionIndex, charges: Charge[]): Item[] {
  return [...Map.groupBy(charges, ({ model }) => model)].map(([model, own]) =>
    itemOf(oneLine(model) || 'a model that is not named', 'output', own),
  );
}

export function byLane(index: SessionIndex, charges: Charge[]): Item[] {
  return [...Map.groupBy(charges, ({ exchange }) => exchange.lane)].map(([lane, own]) =>
    itemOf(oneLine(laneLabels(index).get(lane) ?? lane), index.lanes.get(lane)?.parent ? 'subagent' : 'main', own),
  );
}

/** A subagent counts for the turn that started it. */
export function byTurn(index: SessionIndex, charges: Charge[]): Item[] {
  const groups = Map.groupBy(charges, ({ exchange: { turn, call } }) => {
    if (turn !== undefined || !call || index.turns.size > 0) return turn;
    const caller = rootCallOf(index, call);
    const chore = sideCallOf(index, caller);
    // A summary serves the turn in which the history grew too long.
    const served = chore === 'summary' ? caller.previous : chore ? undefined : caller;
    return served && turnOf(index, served);
  });
  const ids = index.turns.size > 0 ? [...index.turns.keys()] : [...groups.keys()].filter((id) => id !== undefined);
  const numbers = new Map(ids.map((id, at) => [id, at + 1]));
  return [...groups].map(([id, own]): Item => {
    const number = numbers.get(id ?? '');
    if (number === undefined) return itemOf('outside any turn', 'other', own);
    const item = itemOf(`turn ${number}`, 'user', own);
    const turn = index.turns.get(id ?? '');
    const first = own[0]?.exchange.call;
    const promptOf = () => (turn ? (turn.started.typed ?? turn.text) : first && openingOf(index, first)?.text);
    return {
      ...item,
      describe: () => [formatCalls(sumCharges(own)), oneLine(promptOf() ?? '')].filter(Boolean).join(' · '),
    };
  });
}

function rootCallOf(index: SessionIndex, call: CallRecord): CallRecord {
  const caller = index.lanes.get(call.lane)?.tool?.call;
  return caller && caller.seq < call.seq ? rootCallOf(index, caller) : call;
}

function itemOf(label: string, kind: Item['kind'], charges: Charge[]): Item {
  const totals = sumCharges(charges);
  const { input, output, usd, partial, cacheShare } = totals;
  const describe = () => formatCalls(totals) + (cacheShare === null ? '' : ` · ${formatShare(cacheShare)} cached`);
  const first = charges[0]?.exchange;
  return { label, kind, tokens: input + output, usd, partial, describe, selection: first && { seq: first.seq } };
}
