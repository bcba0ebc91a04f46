/** Prices the same run under a change. The run as it was is simulated too, so that the two differ only by the change. */
import { LRUCache } from 'lru-cache';
import { type Charge, chargesOf } from '../../accounting/bill/cost.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { Memo } from '../../session/memo.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { unusedSchemasOf } from '../findings/row-findings.ts';
import { compactAt, withShorterTranscripts } from './compaction.ts';
import { notesOn } from './notes.ts';
import { toModel } from './other-model.ts';
import { dropRepeats } from './repeats.ts';
import { capResults, dropTools } from './reshape.ts';
import { runOf } from './run.ts';
import { serversOf } from './servers.ts';
import { costOf, type Simulated, simulate } from './simulate.ts';
import { stablePrefixes } from './stable-prefix.ts';
import type { Changes, RunTotals, WhatIfView } from './views.ts';

const REMEMBERED_CHANGES = 24;
const LEAST_USD = 5e-7;

type Line = Pick<Charge, 'usage' | 'usd'> & Partial<Pick<Charge, 'exchange'>>;

/** A panel asks again on every chunk of a stream, and the answer changes only when a call ends. */
const latest = new Memo<SessionIndex, ReturnType<typeof prepare>>();

export function whatIfOf(index: SessionIndex, changes: Changes): WhatIfView {
  const charges = chargesOf(index).filter(
    ({ state, exchange }) => state !== 'running' && state !== 'refused' && !exchange.unsent,
  );
  const prepared = latest.get(index, () => prepare(index, charges), `${charges.length} ${runOf(index).size}`);
  const key = JSON.stringify(changes);
  const view = prepared.views.get(key) ?? answer(index, prepared, changes);
  prepared.views.set(key, view);
  return view;
}

function prepare(index: SessionIndex, charges: Charge[]) {
  const { requests } = runOf(index);
  const simulated = new Set(requests.map(({ call }) => call.exchange));
  const setting = { prices: index.prices, serverOf: serversOf(requests), cache: undefined };
  return {
    requests,
    setting,
    charges,
    /** Images, embeddings and calls with no usage, which keep their bill. */
    others: charges.filter(({ exchange }) => !simulated.has(exchange)),
    asItWas: simulate(requests, setting),
    views: new LRUCache<string, WhatIfView>({ max: REMEMBERED_CHANGES }),
  };
}

function answer(index: SessionIndex, prepared: ReturnType<typeof prepare>, changes: Changes): WhatIfView {
  const { requests, setting, charges, others, asItWas } = prepared;
  const unusedTools = new Set(changes.dropUnusedTools ? unusedSchemasOf(index).map(({ label }) => label) : []);
  const { model, capResults: mostTokens } = changes;
  const recounted = model === undefined ? requests : toModel(index, requests, model);
  let changed = changes.dropRepeats ? dropRepeats(index, recounted) : recounted;
  if (mostTokens !== undefined) changed = changed.map((request) => capResults(request, mostTokens));
  if (changed !== recounted) changed = withShorterTranscripts(recounted, changed);
  if (unusedTools.size > 0) changed = changed.map((request) => dropTools(request, unusedTools));
  const outcomes = (changes.cache === 'best' ? stablePrefixes(changed) : [changed]).map((sent) => {
    const compacted = changes.compactAt === undefined ? undefined : compactAt(sent, changes.compactAt);
    const final = compacted?.requests ?? sent;
    const isSame =
      !changes.cache && final.length === requests.length && final.every((each, at) => each === requests[at]);
    return { compacted, after: isSame ? asItWas : simulate(final, { ...setting, cache: changes.cache }) };
  });
  const { compacted, after } = outcomes.reduce((a, b) => (costOf(b.after) < costOf(a.after) ? b : a));

  const runs = {
    actual: totalsOf(charges),
    simulated: totalsOf([...asItWas, ...others]),
    changed: totalsOf([...after, ...others]),
  };
  const [simulated, cost] = [runs.simulated.cost, runs.changed.cost];
  const isComparable = unpricedModels(asItWas) === unpricedModels(after);
  return {
    changes,
    actual: runs.actual.cost,
    simulated,
    cost,
    saving: simulated !== null && cost !== null && isComparable ? roundUsd(simulated - cost) : null,
    runs,
    notes: notesOn({ index, changes, runs, asItWas, after, others, unusedTools, compacted }),
  };
}

/** Two sums of the same prices in another order differ in their last bits. */
function roundUsd(usd: number): number {
  return Math.abs(usd) < LEAST_USD ? 0 : usd;
}

function unpricedModels(calls: Simulated[]): string {
  return [...new Set(calls.flatMap(({ usd, request }) => (usd === null ? request.model : [])))].sort().join('\n');
}

function totalsOf(lines: Line[]): RunTotals {
  const sum = (count: 'input' | 'cacheRead' | 'cacheWrite' | 'output') =>
    sumOf(lines, ({ usage }) => usage?.[count] ?? 0);
  const unpriced = lines.filter(({ usd }) => usd === null).length;
  return {
    calls: lines.length,
    images: lines.filter(({ exchange }) => exchange && !exchange.call).length,
    input: sum('input'),
    cacheRead: sum('cacheRead'),
    cacheWrite: sum('cacheWrite'),
    output: sum('output'),
    cost: unpriced === lines.length ? null : sumOf(lines, ({ usd }) => usd ?? 0),
    unpriced,
  };
}
