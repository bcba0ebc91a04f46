/** Questions worth asking of this session, each with the answer that its log gives. */
import { chargesOf, sumCharges } from '../../accounting/bill/cost.ts';
import { findingsOf } from '../../answers/findings/findings.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { formatCost, formatCount, formatShare, oneLine, plural } from '../../text/format.ts';
import { entriesOf } from '../events/entries.ts';
import { hookOf, labelOf } from '../graph/fold.ts';
import { GraphLog } from '../graph/runs.ts';
import { HOOKS } from './events.ts';
import { inputOf } from './spots.ts';
import { explainGate, explainTool } from './tools.ts';
import type { Explanation } from './views.ts';
import { billOf, callLink, explanation, link, listOf, sentences, toolLink } from './wording.ts';

const LINKED = 3;

interface Topic {
  id: 'overview' | 'tool' | 'middleware' | 'pause' | 'finding';
  question: string;
  /** The event that the question is about. */
  selection?: Selection;
  answer(): Explanation;
}

export function topicsOf(index: SessionIndex): Topic[] {
  return [overview, busiestTool, activeMiddleware, latestPause, topFinding].flatMap((find) => find(index) ?? []);
}

export function explainSession(index: SessionIndex): Explanation {
  const totals = sumCharges(chargesOf(index).filter(({ exchange }) => exchange.call));
  const images = sumCharges(chargesOf(index).filter(({ exchange }) => !exchange.call));
  const [first] = index.calls;
  if (!first) return explanation('harnesses', ['This session has no model call yet, so there is little to explain.']);
  const subagents = [...index.lanes.values()].filter(({ parent }) => parent).length;
  const largest = index.calls.reduce((best, call) => (inputOf(call) > inputOf(best) ? call : best));
  return explanation(
    'harnesses',
    [
      sentences(
        `${index.branches.all.size > 1 ? `Over its ${index.branches.all.size} branches, the` : 'The'} log has ${billOf(totals)}.`,
        totals.cacheShare !== null && `${formatShare(totals.cacheShare)} of the input was read from the cache.`,
        images.usd !== null && images.usd > 0 && `Pictures add ${formatCost(images)} to that price.`,
      ),
      sentences(
        `The model asked for ${plural(index.tools.length, 'tool call')}${index.tools.length > 0 ? `, to ${listOf([...new Set(index.tools.map(({ name }) => name))])}` : ''}.`,
        subagents > 0 && `Some of the work went to ${plural(subagents, 'subagent')}.`,
        index.gates.size > 0 && `The run paused at ${plural(index.gates.size, 'gate')}.`,
      ),
    ],
    [
      callLink(first, 'the first'),
      largest !== first && callLink(largest, `the largest, at ${formatCount(inputOf(largest))} tokens`),
    ],
  );
}

function overview(index: SessionIndex): Topic | undefined {
  if (index.calls.length === 0) return undefined;
  return { id: 'overview', question: 'What happened in this session?', answer: () => explainSession(index) };
}

function busiestTool(index: SessionIndex): Topic | undefined {
  const [uses = []] = [...Map.groupBy(index.tools, ({ name }) => name).values()].sort((a, b) => b.length - a.length);
  const [first] = uses;
  if (!first) return undefined;
  const name = oneLine(first.name);
  return {
    id: 'tool',
    question: uses.length > 1 ? `Why was ${name} called ${formatCount(uses.length)} times?` : `What did ${name} do?`,
    selection: entriesOf(index).selectionOfTool(first),
    answer() {
      const { paragraphs, chapter } = explainTool(index, first);
      const share = `${name} accounts for ${formatCount(uses.length)} of this session's ${plural(index.tools.length, 'tool call')}. The model chose each one, from the tool's description and the conversation so far. Take the first.`;
      const links = uses.slice(0, LINKED).map((tool, at) => toolLink(index, tool, `${name}, use ${at + 1}`));
      return explanation(chapter.id, [uses.length > 1 && share, ...paragraphs], links);
    },
  };
}

export function hookRuns(index: SessionIndex) {
  const runs = index.project(GraphLog).runs.filter(({ node }) => hookOf(node));
  return [...Map.groupBy(runs, ({ node }) => node)].sort(([, a], [, b]) => b.length - a.length);
}

function activeMiddleware(index: SessionIndex): Topic | undefined {
  const hooks = hookRuns(index);
  const first = hooks[0]?.[1][0];
  if (!first) return undefined;
  return {
    id: 'middleware',
    question: 'Which middleware is at work here?',
    selection: { seq: first.seq },
    answer: () =>
      explanation(
        'middleware',
        [
          'Middleware is code around the loop, which can change the state, a request or a tool call. These hooks ran as nodes of the graph.',
          ...hooks
            .slice(0, 2 * LINKED)
            .map(
              ([node, runs]) =>
                `${oneLine(labelOf(node))} runs ${HOOKS[hookOf(node) ?? '']}: ${plural(runs.length, 'time')} in all.`,
            ),
          'Middleware that only wraps a model call or a tool call has no node, so it is not counted here.',
        ],
        hooks
          .slice(0, LINKED)
          .map(([node, [run]]) => run && link(`The first run of ${labelOf(node)}`, { seq: run.seq })),
      ),
  };
}

function latestPause(index: SessionIndex): Topic | undefined {
  const gates = [...index.gates.values()].filter((gate) => index.branches.includes(gate));
  const record = gates.findLast(({ decided, lapsed }) => !decided && !lapsed) ?? gates.at(-1);
  if (!record) return undefined;
  return {
    id: 'pause',
    question: `Why did the agent pause${'tool' in record.gate ? ` before ${oneLine(record.gate.tool)}` : ''}?`,
    selection: { seq: record.seq },
    answer: () => explainGate(index, record),
  };
}

function topFinding(index: SessionIndex): Topic | undefined {
  const [finding] = findingsOf(index).findings;
  if (!finding) return undefined;
  const cost = finding.usd === null ? '' : `, priced at ${formatCost(finding)}`;
  return {
    id: 'finding',
    question: `What is behind “${oneLine(finding.title)}”?`,
    selection: finding.evidence[0]?.selection,
    answer: () =>
      explanation(
        /schemas|results|tool/.test(finding.kind) ? 'tools' : 'harnesses',
        [finding.detail, `That comes to about ${plural(finding.tokens, 'token')}${cost}.`, finding.advice],
        finding.evidence
          .slice(0, LINKED)
          .map(({ label, call, selection }) => link(`${label}, in call ${call}`, selection)),
      ),
  };
}
