/** Findings about what requests carry. */
import { type Lifetime, lifetimesOf, mergedLifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';
import type { CallRecord, ToolRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { clipAtWord, toolCallInWords, withoutEscapes } from '../../text/excerpts.ts';
import { formatShare, formatTokens, plural } from '../../text/format.ts';
import { conclude, evidenceAt, type Finding, isAgentLog, isTrivial, measureOf, sumWaste } from './finding.ts';

/** A tool that one short exchange did not need is no evidence of anything. */
const UNUSED_AFTER_CALLS = 3;
const LEAST_UNUSED_TOKENS = 1000;
/** A run this short has had no chance to use most tools, so they must weigh more. */
const SHORT_RUN = { calls: 4, leastTokens: 5000 };

const RESENT_AFTER_CALLS = 4;
/** Every agent sends its results again. A run is past the ordinary with one that is large, or with this much in all. */
const LARGE_RESULT_TOKENS = 2000;
const LEAST_RESENT_TOKENS = 12_000;
/** Of the bill. A large result has a simple remedy, so less is worth telling. */
const RESENT_SHARE = { large: 0.03, other: 0.1 };
/** A tool that cost less than this part of the costliest is left out. */
const BESIDE_COSTLIEST = 0.1;
const NAMED_TOOLS = 3;
const QUOTED_CHARS = 48;

function rowsIn(index: SessionIndex): Lifetime[] {
  return [...lifetimesOf(index).rows.values()];
}

export function unusedSchemasOf(index: SessionIndex): Lifetime[] {
  const rows = mergedLifetimesOf(index);
  // A recording that begins in the middle shows earlier calls only in its messages.
  const called = new Set([
    ...index.tools.map(({ name }) => name),
    ...index.calls.flatMap(({ exchange }) => exchange.answerEdit?.original.toolCalls.map(({ name }) => name) ?? []),
    ...rows.flatMap(({ kind, toolName }) => (kind === 'message' ? (toolName ?? []) : [])),
  ]);
  return rows.filter(
    (row) => row.kind === 'tool' && row.all.tokens > 0 && !called.has(row.label) && isOrdinaryTool(index, row),
  );
}

export function findUnusedSchemas(index: SessionIndex): Finding[] {
  const unused = unusedSchemasOf(index).filter(({ all }) => all.sent >= UNUSED_AFTER_CALLS);
  const evidence = [...Map.groupBy(unused, ({ label }) => label)].flatMap(([name, versions]) => {
    const latest = versions.at(-1);
    if (!latest) return [];
    const sent = sumOf(versions, ({ all }) => all.sent);
    const label = `${name} (${formatTokens(latest.sizeTokens)} tokens), sent ${sent}×`;
    return evidenceAt(latest.last, label, sumWaste(versions.map(({ all }) => all)), latest.key);
  });
  const isShort = unused.every(({ all }) => all.sent <= SHORT_RUN.calls);
  const leastTokens = isShort ? SHORT_RUN.leastTokens : LEAST_UNUSED_TOKENS;
  if (sumWaste(evidence).tokens < leastTokens || isTrivial(index, evidence)) return [];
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
  const results = rowsIn(index).filter(({ band, again }) => band === 'results' && again.tokens > 0);
  const lingering = results.filter(({ all }) => all.sent >= RESENT_AFTER_CALLS);
  const hasLarge = lingering.some(({ sizeTokens }) => sizeTokens >= LARGE_RESULT_TOKENS);
  if (!hasLarge && sumOf(lingering, ({ again }) => again.tokens) < LEAST_RESENT_TOKENS) return [];

  const { of, shareOf } = measureOf(index);
  const all = [...Map.groupBy(results, ({ toolName }) => toolName || 'an unnamed tool')]
    .filter(([, rows]) => rows.some((row) => row.all.sent >= RESENT_AFTER_CALLS))
    .map(([name, rows]) => ({ name, rows, share: shareOf(sumWaste(rows.map(({ again }) => again))) }))
    .sort((a, b) => b.share - a.share);
  const tools = all.filter(({ share }) => share >= (all[0]?.share ?? 0) * BESIDE_COSTLIEST);
  const total = sumOf(tools, ({ share }) => share);
  if (total < RESENT_SHARE[hasLarge ? 'large' : 'other']) return [];

  const evidence = tools.flatMap(({ rows }) =>
    rows.map((row) => evidenceAt(row.last, `${describe(row)}, sent ${row.all.sent}×`, row.again, row.key)),
  );
  // A result that was shortened has a row for each of its forms.
  const count = new Set(tools.flatMap(({ rows }) => rows.map((row) => row.asker?.row ?? row))).size;
  const shares = tools.slice(0, NAMED_TOOLS).map(({ name, share }) => `${formatShare(share)} for ${name}`);
  const source = tools.length > 1 ? plural(tools.length, 'tool') : tools[0]?.name;
  const took = `Sending them again took ${formatShare(total)} of ${of}`;
  const split =
    tools.length > 1 ? `: ${shares.join(', ')}${tools.length > NAMED_TOOLS ? ', and less for the rest' : ''}` : '';
  return conclude(evidence, {
    kind: 'resent-results',
    title: `${plural(count, 'result')} of ${source} ${count === 1 ? 'was' : 'were'} sent again and again`,
    detail: `A result stays in the conversation, and every later call pays for it. ${took}${split}.`,
    advice: isAgentLog(index)
      ? 'Clear or compact the conversation between tasks. Ask for parts of files and for quieter commands, or have a subagent do the reading.'
      : 'Return less, clear old results, save the full text to a file and return its path, or have a subagent read it and report back.',
  });
}

/** What the model itself says twice, such as a command that it runs again, is not something that was added twice. */
export function findDuplicates(index: SessionIndex): Finding[] {
  const evidence = rowsIn(index).flatMap((row) => {
    const { copy, band, key } = row;
    if (!copy || band === 'assistant') return [];
    const { original } = copy;
    const isSameCall = original.asker?.words === row.asker?.words && original.label === row.label;
    const twin = isSameCall ? 'an earlier one' : nameOf(original);
    return evidenceAt(copy.call, `${describe(row)}, repeats ${twin}, sent ${copy.tally.sent}×`, copy.tally, key);
  });
  if (isTrivial(index, evidence)) return [];
  return conclude(evidence, {
    kind: 'duplicate-content',
    title: `${plural(evidence.length, 'row repeats', 'rows repeat')} what the request already holds`,
    detail: 'The same text stands more than once in one request. Only the later copies are counted here.',
    advice: isAgentLog(index)
      ? 'Refer to what the agent has already read instead of attaching it again, and compact once the copies pile up.'
      : 'Add it once. A tool that would return the same text again can answer that nothing has changed.',
  });
}

/** Such as `read_file(path: "src/a.ts"), asked in call 3: 1.5k tokens`. */
function describe(row: Lifetime): string {
  const asked = askedIn(row);
  return `${nameOf(row)}${asked ? `, asked in call ${asked.number}` : ''}: ${formatTokens(row.sizeTokens)} tokens`;
}

function nameOf({ asker, label, preview }: Lifetime): string {
  return asker?.words ?? `${label} “${clipAtWord(withoutEscapes(preview), QUOTED_CHARS)}”`;
}

/** Undefined where the recording begins after it. A result that was shortened is younger than the row of its call. */
function askedIn({ first, asker, toolName, toolCallId }: Lifetime): CallRecord | undefined {
  const isAsked = ({ id, name, args }: ToolRecord) =>
    name === toolName && (id && toolCallId ? id === toolCallId : toolCallInWords(name, args) === asker?.words);
  const answerBefore = (carrier?: CallRecord) => {
    let call = carrier?.previous;
    while (call?.tools.length === 0 && call.response.text === '') call = call.previous;
    return call;
  };
  return [first, asker?.row.first].map(answerBefore).find((call) => call?.tools.some(isAsked));
}
