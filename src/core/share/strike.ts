/** Makes the log that is shared: a new one, with text struck or with no content, which says so in its last event. */
import { unreadOf } from '../accounting/bill/unread.ts';
import { statedSections } from '../accounting/rows/contributors.ts';
import { reportTotals } from '../answers/inspect/report.ts';
import type { ContentPart } from '../calls/call.ts';
import { argumentsText } from '../calls/parts.ts';
import type { Struck } from '../log/events.ts';
import { MemoryLog } from '../log/memory-log.ts';
import { SessionIndex } from '../session/session-index.ts';
import { detached, listed, plural } from '../text/format.ts';
import { describeStruck, describeUnsearchable } from '../text/struck.ts';
import { BLANK_NAME, blankingPen } from './filler.ts';
import type { Rule } from './matches.ts';
import { createModelNames } from './model-names.ts';
import type { StrikeOptions } from './options.ts';
import { strikingPen } from './pen.ts';
import { rewriteLog } from './rewrite-log.ts';
import { Rewriter } from './rewriter.ts';
import { exactRules, patternRule } from './rules.ts';
import { findSecrets, marksIn } from './scan.ts';
import { SECRET_RULES } from './secret-shapes.ts';
import { type Need, Tally } from './tally.ts';

const NO_CONTENT_TITLE = 'Session with no content';
/** A title is often a prompt that was cut short, and may end in this much of a text that no longer matches. */
const CUT_CHARS = 4;
const LISTED_CALLS = 5;
const LISTED_NAMES = 20;
const NEEDS: Record<Need, [string, string]> = {
  model: ['name of a model', 'names of models'],
  address: ['address', 'addresses'],
  structure: ['field name, type or count', 'field names, types or counts'],
};

interface StruckLog {
  log: MemoryLog;
  /** Of the new log. */
  index: SessionIndex;
  struck: Struck;
  /** What whoever shares it must know: where the text may still be, and any figure that has changed. */
  warnings: string[];
}

/** Each pattern leaves `unmatched` at its first match. */
function rulesOf(index: SessionIndex, title: string, options: StrikeOptions, unmatched: Set<string>): Rule[] {
  const { redact = [], redactTexts = [], redactFound, noContent } = options;
  const patterns = redact.map((source) => ({
    ...patternRule(source),
    accepts() {
      unmatched.delete(source);
      return true;
    },
  }));
  // A password is known by what stands beside it in one place, and is then struck in all.
  const found = redactFound && !noContent ? findSecrets(index, title).found : [];
  return [...exactRules([...found, ...redactTexts]), ...(found.length > 0 ? SECRET_RULES : []), ...patterns];
}

export function strikeLog(source: SessionIndex, title: string, options: StrikeOptions): StruckLog {
  const { noContent, dropUnsearchable: leavesOut } = options;
  const unmatched = new Set(options.redact);
  const rules = rulesOf(source, title, options, unmatched);
  const matched = new Set<string>();
  const tally = new Tally(({ source: text, start, end }) => {
    matched.add(detached(text.slice(start, Math.min(end, start + title.length + 1))));
  });
  const striker = strikingPen(rules, marksIn(source, title));
  const pen = noContent ? blankingPen() : striker;
  const modelName = noContent ? createModelNames(source, pen) : undefined;
  const sections = statedSections(source, Infinity);
  const rewriter = new Rewriter({ pen, striker, modelName, tally, leavesOut, sections });
  const written = new MemoryLog();
  rewriteLog(source, rewriter, written);
  const whole = rewriter.text(title);
  const bare = whole.replace(/(?:…|\.{3})$/, '');
  const cutAt = [...matched].reduce((first, text) => Math.min(first, startOfCut(bare, text) ?? first), whole.length);
  const ending = cutAt < whole.length ? pen.mark(whole.slice(cutAt)) : '';
  const log = new MemoryLog(noContent ? NO_CONTENT_TITLE : whole.slice(0, cutAt) + ending, written.blobs);
  for (const event of written.events) log.events.push(event);

  const { struck: places, distinct, leftOut, unsearched } = tally;
  const struck: Struck = noContent ? { noContent, places: {}, leftOut, unsearched } : { places, leftOut, unsearched };
  if (!noContent && Object.keys(distinct).length > 0) struck.distinct = distinct;
  const isChanged = noContent === true || Object.keys({ ...places, ...leftOut }).length > 0;
  const at = source.events.at(-1)?.at ?? 0;
  if (isChanged) log.append({ kind: 'notice', at, level: 'warning', message: describeStruck(struck), struck });

  const index = SessionIndex.of(log, source.prices);
  const passed = describeUnsearchable(unsearched);
  const isIdle = rules.length > 0 && Object.keys({ ...places, ...tally.kept }).length === 0;
  const misses = isIdle
    ? ['Nothing matched, so no text was struck.']
    : [...unmatched].map((pattern) => `The pattern "${pattern}" matched nothing.`);
  const warnings = [
    ...(noContent ? [namesWarning(tally)] : misses),
    keptWarning(tally),
    !noContent && leftoverWarning(index, rules),
    passed && `${passed} could not be searched, and stayed in.`,
    billOf(index) !== billOf(source) && 'The totals of what was written differ from those of the session.',
  ];
  return { log, index, struck, warnings: warnings.filter((warning): warning is string => Boolean(warning)) };
}

/** Where the title's ending is the start of `text`, and not all of it. */
function startOfCut(title: string, text: string): number | undefined {
  for (let length = Math.min(title.length, text.length - 1); length >= CUT_CHARS; length--) {
    if (title.endsWith(text.slice(0, length))) return title.length - length;
  }
  return undefined;
}

function billOf(index: SessionIndex): string {
  const unread = unreadOf(index, true).reduce((sum, { count }) => sum + count, 0);
  return JSON.stringify([reportTotals(index), unread]);
}

/** `names` may be many, and only the first are given. */
function firstOf(names: string[], most: number): string {
  return listed(names.length > most ? [...names.slice(0, most), `${names.length - most} more`] : names);
}

function namesWarning({ names }: Tally): string {
  const [models, labels] = [names.models, names.labels].map((each) =>
    firstOf(
      [...each].filter((name) => name && !BLANK_NAME.test(name)),
      LISTED_NAMES,
    ),
  );
  const sentences = [
    models && `Names of models that stayed: ${models}.`,
    labels && `Other names that stayed: ${labels}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}

function keptWarning({ kept }: Tally): string {
  const needs = (Object.keys(NEEDS) as Need[]).flatMap((need) =>
    kept[need] ? plural(kept[need], ...NEEDS[need]) : [],
  );
  return needs.length > 0
    ? `The text is still in ${listed(needs)}, without which the calls could not be read or priced.`
    : '';
}

/** Reads every call as a panel would, and searches it again. */
function leftoverWarning(index: SessionIndex, rules: Rule[]): string {
  const searcher = new Rewriter({ pen: strikingPen(rules), tally: new Tally() });
  const read = new WeakSet<object>();
  const textsOf = (part: ContentPart): string[] => {
    if (part.type === 'tool-result') return part.content.flatMap(textsOf);
    return part.type === 'tool-call' ? [part.argumentsText] : 'text' in part ? [part.text] : [];
  };
  const calls = index.calls.filter((call) => {
    const { system, tools, messages } = index.requestOf(call);
    const { text, reasoning, toolCalls } = call.response;
    const fresh = messages.filter((message) => !read.has(message) && read.add(message));
    return [
      ...system.map((block) => block.text),
      ...tools.map(({ description }) => description),
      ...fresh.flatMap(({ parts }) => parts.flatMap(textsOf)),
      ...toolCalls.map((asked) => argumentsText(asked.arguments)),
      ...reasoning.split('\n\n'),
      text,
    ].some((each) => searcher.text(each) !== each);
  });
  if (calls.length === 0) return '';
  const numbers = calls.map(({ number }) => `${number}`);
  return `A search of the result still finds a match in ${calls.length > 1 ? 'calls' : 'call'} ${firstOf(numbers, LISTED_CALLS)}. Look before you share it.`;
}
