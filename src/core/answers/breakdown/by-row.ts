/** The bill by what the requests held. How a call's input divides among its rows is an estimate. */
import { type Charge, sumCharges } from '../../accounting/bill/cost.ts';
import { type Lifetime, lifetimesOf, sumTallies } from '../../accounting/bill/lifetimes.ts';
import { priceOf } from '../../accounting/prices/prices.ts';
import { HELD_LABELS } from '../../accounting/rows/remainder.ts';
import type { Band } from '../../accounting/rows/views.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatTokens, oneLine, plural } from '../../text/format.ts';
import type { Item } from './views.ts';

const NAMES: Partial<Record<Band, string>> = {
  skills: 'the skill list',
  memory: 'memory',
  tools: 'tool schemas',
  summary: 'summaries',
  user: 'user messages',
  assistant: 'earlier answers',
  results: 'the results of unnamed tools',
  overhead: 'provider overhead',
  unseen: 'unseen input',
};
/** Two sums of the same prices in another order differ in their last bits. */
const LEAST_USD = 1e-9;

const MEANINGS: Partial<Record<Band, string>> = {
  assistant: 'what the model wrote, sent back to it as history',
  overhead: 'tokens that the provider adds around the request',
  unseen: 'billed, but not in the request or the log',
};

export function byPart(index: SessionIndex, charges: Charge[]): Item[] {
  const input = [...Map.groupBy(billedRows(index), nameOf)].map(([label, rows]) => ({
    ...itemOf(label, rows),
    describe: () => (rows[0] && MEANINGS[rows[0].band]) ?? '',
  }));
  return [...fitTo(charges, [...input, outputOf(index)]), imagesOf(charges)];
}

/** A tool costs its schema, the calls to it and its results, in every request that carries them. */
export function byTool(index: SessionIndex, charges: Charge[]): Item[] {
  const rowsOfTool = Map.groupBy(billedRows(index), ({ toolName }) => toolName);
  const uses = Map.groupBy(index.tools, ({ name }) => name);
  const tools = [...rowsOfTool].flatMap(([name, rows]): Item[] => {
    if (!name) return [];
    // A use may lie before the first call that was seen.
    const count = Math.max(uses.get(name)?.length ?? 0, Number(rows.some(({ band }) => band !== 'tools')));
    const describe = () => [count > 0 ? plural(count, 'use') : 'not used', ...describeBands(rows)].join(' · ');
    return [{ ...itemOf(oneLine(name), rows), kind: 'results', describe }];
  });
  const others = billedRows(index).filter(({ toolName }) => !toolName);
  const all = fitTo(charges, [...tools, itemOf('', others), outputOf(index)]);
  const describe = () => 'prompts, messages and output';
  const rest: Item = { ...sumAmounts(all.slice(tools.length)), label: 'no tool', kind: 'other', describe };
  return [...all.slice(0, tools.length), imagesOf(charges), rest];
}

function imagesOf(charges: Charge[]): Item {
  const { calls, usd, partial, input, output } = sumCharges(charges.filter(({ exchange }) => !exchange.call));
  const describe = () => `${plural(calls, 'request')} to an image model`;
  return { label: 'images', kind: 'output', tokens: input + output, usd, partial, describe };
}

export function sumAmounts(amounts: Pick<Item, 'tokens' | 'usd' | 'partial'>[]) {
  const usd = sumOf(amounts, (amount) => amount.usd ?? 0);
  const partial = amounts.some((amount) => amount.partial);
  return { tokens: sumOf(amounts, ({ tokens }) => tokens), usd: partial && usd === 0 ? null : usd, partial };
}

function nameOf({ band, toolName, label }: Lifetime): string {
  if (band === 'results' && toolName) return `the results of ${oneLine(toolName)}`;
  if (band === 'unseen' && label.startsWith(HELD_LABELS['unlogged-head'])) return 'the unseen system prompt and tools';
  return NAMES[band] ?? 'the system prompt';
}

function billedRows(index: SessionIndex): Lifetime[] {
  return [...lifetimesOf(index).rows.values()].filter(({ all }) => all.tokens > 0);
}

function itemOf(label: string, rows: Lifetime[]): Item {
  const { tokens, usd, partial } = sumTallies(rows.map(({ all }) => all));
  const weight = ({ all }: Lifetime) => (partial ? all.tokens : (all.usd ?? 0) || all.tokens * LEAST_USD);
  const top = rows.reduce((most, row) => (most && weight(most) >= weight(row) ? most : row), rows[0]);
  const selection = top && { seq: top.last.seq, row: top.key };
  return { label, kind: top?.band ?? 'other', tokens, usd, partial, selection };
}

function describeBands(rows: Lifetime[]): string[] {
  const bands = { tools: 'schema', assistant: 'arguments', results: 'results' };
  return Object.entries(bands).flatMap(([band, name]) => {
    const tokens = sumOf(rows, (row) => (row.band === band ? row.all.tokens : 0));
    return tokens > 0 ? `${name} ${formatTokens(tokens)}` : [];
  });
}

function outputOf(index: SessionIndex): Item {
  const amounts = lifetimesOf(index).calls.map((call) => {
    const tokens = call.response.usage?.output ?? 0;
    const rates = priceOf(index, call)?.rates;
    return { tokens, usd: rates ? tokens * rates.output : null, partial: !rates };
  });
  return { ...sumAmounts(amounts), label: 'the output', kind: 'output' };
}

/** Rows are priced by the table, but the bill also holds fees, and a cost that the provider states overrules the table. */
function fitTo(charges: Charge[], items: Item[]): Item[] {
  const billUsd = sumCharges(charges.filter(({ exchange }) => exchange.call)).usd ?? 0;
  const tableUsd = sumOf(items, ({ usd }) => usd ?? 0);
  const usd = billUsd - tableUsd;
  if (usd < -LEAST_USD) return items.map((item) => ({ ...item, usd: item.usd && (item.usd * billUsd) / tableUsd }));
  if (usd < LEAST_USD) return items;
  return [...items, { label: 'fees and what cannot be split', kind: 'other', tokens: 0, usd, partial: false }];
}
