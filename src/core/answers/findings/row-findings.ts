/** Findings about what requests carry. */
import { type Lifetime, lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatTokens, plural } from '../../text/format.ts';
import { conclude, evidenceAt, type Finding, sumWaste } from './finding.ts';

/** A tool that one short exchange did not need is no evidence of anything. */
const UNUSED_AFTER_CALLS = 3;
const LEAST_UNUSED_TOKENS = 1000;
const LARGE_RESULT_TOKENS = 2000;
const RESENT_AFTER_CALLS = 4;

function rowsIn(index: SessionIndex): Lifetime[] {
  return [...lifetimesOf(index).rows.values()];
}

export function findUnusedSchemas(index: SessionIndex): Finding[] {
  const rows = rowsIn(index);
  // A recording that begins in the middle shows earlier calls only in its messages.
  const called = new Set([
    ...index.tools.map(({ name }) => name),
    ...rows.flatMap(({ kind, toolName }) => (kind === 'message' ? (toolName ?? []) : [])),
  ]);
  const unused = rows.filter(
    (row) =>
      row.kind === 'tool' &&
      row.all.sent >= UNUSED_AFTER_CALLS &&
      row.all.tokens > 0 &&
      !called.has(row.label) &&
      isOrdinaryTool(index, row),
  );
  const evidence = [...Map.groupBy(unused, ({ label }) => label)].flatMap(([name, versions]) => {
    const latest = versions.at(-1);
    if (!latest) return [];
    const sent = sumOf(versions, ({ all }) => all.sent);
    const label = `${name} (${formatTokens(latest.sizeTokens)} tokens), sent ${sent}×`;
    return evidenceAt(latest.last, label, sumWaste(versions.map(({ all }) => all)), latest.key);
  });
  if (sumWaste(evidence).tokens < LEAST_UNUSED_TOKENS) return [];
  return conclude(evidence, {
    kind: 'unused-schemas',
    title: `${plural(evidence.length, 'tool schema was', 'tool schemas were')} never called`,
    detail: 'A schema is part of every request that offers the tool, whether or not the model uses it.',
    advice:
      'If other runs do not need them either, remove them, shorten their descriptions, or load them only on demand.',
  });
}

/** The use of a hosted or custom tool is not among a response's function calls, so its absence there proves nothing. */
function isOrdinaryTool(index: SessionIndex, { key, last }: Lifetime): boolean {
  const source = layoutOf(index, last).slots.find(({ piece }) => piece.key === key)?.piece.source;
  return source?.type === 'schema' && !source.tool.hosted && source.tool.parameters !== null;
}

export function findResentResults(index: SessionIndex): Finding[] {
  const evidence = rowsIn(index)
    .filter(({ band, copy }) => band === 'results' && !copy)
    .filter(({ sizeTokens, all }) => sizeTokens >= LARGE_RESULT_TOKENS && all.sent >= RESENT_AFTER_CALLS)
    .map(({ label, sizeTokens, all, again, last, key }) =>
      evidenceAt(last, `${label} (${formatTokens(sizeTokens)} tokens), sent ${all.sent}×`, again, key),
    );
  return conclude(evidence, {
    kind: 'resent-results',
    title: `${plural(evidence.length, 'large result was', 'large results were')} sent again and again`,
    detail: 'A result stays in the conversation, and every later call pays for it. The first send is not counted here.',
    advice:
      'Return less, save the full text to a file and return its path, or have a subagent read it and report back.',
  });
}

export function findDuplicates(index: SessionIndex): Finding[] {
  const evidence = rowsIn(index).flatMap(({ copy, label, sizeTokens, key }) => {
    if (!copy) return [];
    const twin = copy.original.label === label ? 'an earlier one' : `“${copy.original.label}”`;
    const words = `${label} (${formatTokens(sizeTokens)} tokens) repeats ${twin}, sent ${copy.tally.sent}×`;
    return evidenceAt(copy.call, words, copy.tally, key);
  });
  return conclude(evidence, {
    kind: 'duplicate-content',
    title: `${plural(evidence.length, 'row repeats', 'rows repeat')} what the request already holds`,
    detail: 'The same text stands more than once in one request. Only the later copies are counted here.',
    advice: 'Add it once. A tool that would return the same text again can answer that nothing has changed.',
  });
}
