/** What a what-if assumed, and what it could not simulate, in sentences. */
import type { Charge } from '../../accounting/bill/cost.ts';
import { unreadItemsOf } from '../../accounting/bill/unread.ts';
import { contextWindow } from '../../accounting/prices/prices.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clip, formatCount, formatShare, plural } from '../../text/format.ts';
import type { Compacted } from './compaction.ts';
import type { Simulated } from './simulate.ts';
import type { Changes, WhatIfView } from './views.ts';

/** A simulation this near to the bill needs no remark. */
const CLOSE_SHARE = 0.03;
const LISTED_NAMES = 6;

interface Outcome {
  index: SessionIndex;
  changes: Changes;
  runs: WhatIfView['runs'];
  asItWas: Simulated[];
  after: Simulated[];
  others: Charge[];
  unusedTools: Set<string>;
  compacted?: Compacted;
}

type Note = string | false | undefined;

export function notesOn(outcome: Outcome): string[] {
  const notes = [
    'This is an estimate. It assumes that the agent takes the same steps and gives the same answers after the change.',
    onGap(outcome),
    ...(outcome.asItWas.length > 0 ? onChanges(outcome) : []),
    ...onLeftOut(outcome),
  ];
  return notes.filter((note) => typeof note === 'string');
}

function onChanges(outcome: Outcome): Note[] {
  return [...onModel(outcome), onCache(outcome), onTools(outcome), ...onCompaction(outcome), onWindow(outcome)];
}

function onGap({ runs: { actual, simulated } }: Outcome): Note {
  if (!actual.cost || simulated.cost === null || actual.unpriced !== simulated.unpriced) return undefined;
  const gap = simulated.cost / actual.cost - 1;
  if (Math.abs(gap) <= CLOSE_SHARE) return undefined;
  const missed = actual.cacheRead < simulated.cacheRead;
  const cause =
    missed === gap < 0 && actual.cacheRead !== simulated.cacheRead
      ? `hit ${missed ? 'less' : 'more'} often than its rules and the requests explain`
      : 'was written to in another way than the requests show';
  const side = gap < 0 ? 'below' : 'above';
  const rest = missed ? ' No change can be shown to mend those misses.' : '';
  return `The simulation of the run as it was is ${formatShare(Math.abs(gap))} ${side} the bill, because the real cache ${cause}.${rest} The saving is measured from the simulation.`;
}

function onModel({ changes: { model, cache }, asItWas, after }: Outcome): Note[] {
  if (model === undefined) return [];
  const models = new Set(asItWas.map(({ request }) => request.model));
  const needsNewMarks =
    after.some(({ request }) => request.rules.needsMarks) && asItWas.some(({ request }) => !request.rules.needsMarks);
  return [
    `The text was counted again as ${clip(model, 80)} would count it. How much that model would think and say cannot be known.`,
    models.size > 1 && `The calls of all ${models.size} models go to it.`,
    needsNewMarks &&
      !cache &&
      'That model caches only up to a mark, so the prompt and the end of each conversation are taken to be marked.',
  ];
}

function onCache({ changes, asItWas, after, runs }: Outcome): Note {
  const isUnstated = asItWas.length > 0 && asItWas.every(({ request }) => request.call.response.cacheUnstated);
  if (changes.cache === 'none') return undefined;
  if (isUnstated && runs.changed.cacheRead === 0)
    return 'The server reported no cached count, so it is taken to have no cache.';
  if (changes.cache !== 'best') return undefined;
  if (after.every(({ request }) => !request.rules.isKnown) && runs.changed.cacheRead === 0)
    return 'This model is not known to have a cache, and the run shows none.';
  const longCalls = (calls: Simulated[]) => calls.filter(({ isLong }) => isLong).length;
  const steps = [
    'Whatever varies in the prompt is moved to the end of the request, and the tools and settings stay the same.',
    after.some(({ request }) => !request.rules.matchesAnyPrefix) &&
      'Marks go on the prompt, where the previous request ended, and on the end of what the next one repeats.',
    longCalls(after) > longCalls(asItWas) && 'The longer cache lifetime pays for itself here, because of the pauses.',
    after.some(({ request }) => request.call.reader.isAgentLog) &&
      'A coding agent sets all this itself, so it may not be yours to change.',
    isUnstated && 'The server reported no cached count, so this holds only if it passes on its maker’s cache.',
  ];
  return steps.filter(Boolean).join(' ');
}

function onTools({ changes, unusedTools, asItWas }: Outcome): Note {
  if (!changes.dropUnusedTools) return undefined;
  if (unusedTools.size > 0)
    return `${plural(unusedTools.size, 'tool is', 'tools are')} dropped: ${listed([...unusedTools])}.`;
  return asItWas.some(
    ({ request }) => request.call.seen !== 'wire' && !request.parts.some(({ kind }) => kind === 'tool'),
  )
    ? 'This session does not show the tool schemas, so none could be dropped. A capture of the agent would show them.'
    : 'No tool went unused.';
}

function onCompaction({ compacted, changes }: Outcome): Note[] {
  if (!compacted) return [];
  const { like, summaryTokens, summaries } = compacted;
  const size = `${formatCount(changes.compactAt)} tokens`;
  if (summaries === 0)
    return [`The history is kept whole: no request passes ${size} with enough history to summarize.`];
  const summary = `${formatCount(summaryTokens)} tokens`;
  return [
    `The history is kept whole up to ${size}, which takes ${plural(summaries, 'summary', 'summaries')}. The cost includes the summarizer.`,
    like
      ? `As in the run, a summary has about ${summary} and ${plural(like.pinnedCount + like.keptCount, 'row stays', 'rows stay')} beside it.`
      : `The run has no summary to go by, so one is taken to have ${summary} and to replace all but the last step.`,
  ];
}

function onWindow({ index, changes, after }: Outcome): Note {
  if (changes.model === undefined && changes.compactAt === undefined) return undefined;
  const over = [...Map.groupBy(after, ({ request }) => request.model)].flatMap(([model, calls]) => {
    const window = contextWindow(model, calls[0]?.request.url ?? '', index.prices) ?? Infinity;
    return calls.filter(
      ({ usage, request }) =>
        usage.input > Math.max(window, changes.model ? 0 : (request.call.response.usage?.input ?? 0)),
    );
  });
  return (
    over.length > 0 &&
    `${plural(over.length, 'request')} would not fit the model’s context window, and would be refused.`
  );
}

function onLeftOut({ index, asItWas, after, others }: Outcome): Note[] {
  const unpriced = new Set(
    [...asItWas, ...after].flatMap(({ usd, request }) =>
      usd === null ? request.model || 'a model that is not named' : [],
    ),
  );
  const hidden = asItWas.filter(({ request }) => request.billed).length;
  const unreported = others.filter(({ usd }) => usd === null).length;
  const unchanged = others.length - unreported;
  const unread = unreadItemsOf(index).length;
  return [
    unpriced.size > 0 && `No price is known for ${listed([...unpriced])}, so the costs leave out those calls.`,
    hidden > 0 &&
      `The input of ${plural(hidden, 'call')} was not all seen, so the cached share of it is taken from the bill.`,
    unchanged > 0 &&
      `The cost of ${plural(unchanged, 'request')}, such as for an image or an embedding, is taken from the bill.`,
    unreported > 0 && `The cost of ${plural(unreported, 'request')} is not known, and is in none of these figures.`,
    unread > 0 && `${plural(unread, 'request')} could not be read in full, so every figure is a lower bound.`,
  ];
}

function listed(names: string[]): string {
  const shown = names.slice(0, LISTED_NAMES).map((name) => clip(name, 60));
  return shown.join(', ') + (names.length > shown.length ? ` and ${names.length - shown.length} more` : '');
}
