/** A what-if's changes and its result in words, the same in every host. */
import { formatCount, formatShare, formatUsd } from './format.ts';

/** Any of these may be asked together. With none, the run is simulated as it was. */
export interface Changes {
  model?: string;
  cache?: 'best' | 'none';
  dropUnusedTools?: boolean;
  /** The most tokens that a tool's result may have. */
  capResults?: number;
  /** The history is kept whole until a request would pass this many tokens, and is then summarized. */
  compactAt?: number;
  /** Second copies of a text, repeated requests and looping tool calls are left out. */
  dropRepeats?: boolean;
}

/** To follow "What if". */
export function describeChanges({
  model,
  cache,
  dropUnusedTools,
  capResults,
  compactAt,
  dropRepeats,
}: Changes): string {
  const clauses = [
    model !== undefined && `the model were ${model}`,
    cache === 'best' && 'the cache were used at its best',
    cache === 'none' && 'there were no cache',
    dropUnusedTools && 'the unused tools were dropped',
    capResults !== undefined && `results were capped at ${formatCount(capResults)} tokens`,
    compactAt !== undefined && `the history were kept up to ${formatCount(compactAt)} tokens`,
    dropRepeats && 'the repeats were left out',
  ];
  return new Intl.ListFormat('en').format(clauses.filter((clause) => typeof clause === 'string'));
}

/** To come before "saves". */
export function nameChanges({ model, cache, dropUnusedTools, capResults, compactAt }: Changes): string {
  if (model !== undefined) return 'the cheaper model throughout';
  if (cache) return 'the best cache';
  if (dropUnusedTools) return 'dropping them';
  if (capResults !== undefined) return 'capping results';
  return compactAt === undefined ? 'leaving out repeats' : 'compacting sooner';
}

/** "saves $0.42", "costs $0.10 more" or "saves nothing". */
export function describeSaving(saving: number): string {
  if (saving === 0) return 'saves nothing';
  return saving > 0 ? `saves ${formatUsd(saving)}` : `costs ${formatUsd(-saving)} more`;
}

export function describeOutcome(view: {
  saving: number | null;
  simulated: number | null;
  cost: number | null;
}): string {
  const { saving, simulated, cost } = view;
  if (cost === null) return 'The cost is not known';
  if (saving === null) return `The run would cost about ${formatUsd(cost)}`;
  if (saving === 0) return 'This would save nothing';
  const share = Math.abs(saving) / (simulated ?? 0);
  if (saving > 0) return `This would save about ${formatUsd(saving)}, or ${formatShare(share)}`;
  const more = share < 1 ? formatShare(share) : `${(share + 1).toFixed(1)} times as much`;
  return `This would cost about ${formatUsd(-saving)} more, or ${more}`;
}
