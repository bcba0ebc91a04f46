/** The tools, their arguments, and the words from which a model learns to use them. */
import { z } from 'zod';
import { compareRuns } from '../../core/answers/compare/report.ts';
import { sideOf } from '../../core/answers/compare/side.ts';
import { priceRun } from '../../core/answers/inspect/priced.ts';
import { GROUPINGS } from '../../core/answers/spend/views.ts';
import { changesShape } from '../../core/answers/what-if/changes-shape.ts';
import { whyOf } from '../../core/answers/why/why.ts';
import { UserError } from '../../core/log/user-error.ts';
import { parseDay } from '../../core/text/days.ts';
import { inspectAnswer, showAnswer, spendAnswer, warningsOf } from './answers.ts';
import type { Answer } from './pages.ts';
import type { Runs } from './runs.ts';

const LISTED_LOGS = 200;
const RUN =
  "The path of a recording, HAR file, VCR cassette, OpenTelemetry trace or coding agent's log, or a session's id or the start of it.";

const name = z.string().min(1).max(4096);
const file = name.describe(RUN);
const count = z.int().min(1);
const branch = z.string().max(200).optional();
const day = z.string().max(20).optional();
const page = count.default(1).describe('An answer with more to it has `nextPage`.');

interface Tool {
  title: string;
  description: string;
  schema: z.ZodType<{ page: number }>;
  answer: (args: never, runs: Runs) => Answer | Promise<Answer>;
}

/** An argument that a tool does not have is refused, since an answer that ignored it would mislead. */
function tool<Shape extends z.ZodRawShape>(
  title: string,
  description: string,
  shape: Shape,
  answer: (args: z.output<z.ZodObject<Shape>> & { page: number }, runs: Runs) => Answer | Promise<Answer>,
): Tool {
  return { title, description, schema: z.strictObject({ ...shape, page }) as Tool['schema'], answer };
}

export const TOOLS: Record<string, Tool> = {
  sessions: tool(
    'List sessions',
    "Lists the stored sessions, newest first, and the latest known logs of the coding agents that the user has allowed. Any `id` here can be another tool's `file`.",
    {},
    (_, runs) => ({ lists: { sessions: runs.sessions(), logs: runs.logs().list(undefined, LISTED_LOGS) } }),
  ),
  inspect: tool(
    'Inspect a run',
    'Start here. Gives the totals of a run (calls, tokens, cost in USD), then its findings, costliest first, then each call in brief. A finding is waste or a fault, with evidence, advice, and a `followUp`: the tool call that prices its fix or explains it. `cost` leaves out the `unpriced` calls and whatever is `unread`.',
    { file },
    async (args, runs) => inspectAnswer(await runs.open(args.file), args.file),
  ),
  show: tool(
    'Show one call',
    'Gives one model call: its usage, cost and answer, then the rows of its request (system prompt, tool schemas, messages) with their tokens and text. A long text goes on in items marked `continued`. For a large request, ask for the `outline` and then for one `row`.',
    {
      file,
      call: count.describe("The call's number, from 1."),
      outline: z.boolean().optional().describe("Give only the start of each row's text."),
      row: count.optional().describe('Give only this row, from 1, with all of its text.'),
    },
    async (args, runs) => showAnswer(await runs.open(args.file), args),
  ),
  why: tool(
    'Why was it forgotten?',
    "Says whether the agent's own latest conversation still holds a phrase. The `verdict` is present, lost or never. If it is lost, `lostAt` is the first call without it, and the `cause` is summary, eviction, truncation, edit, boundary, rewind or unseen. With any verdict, the cause unseen means that the answer is not known. The `steps` tell what happened to it.",
    { file, phrase: z.string().trim().min(1).max(500).describe('A few words as they were written, in any case.') },
    async (args, runs) => {
      const index = await runs.open(args.file);
      const { steps, ...head } = whyOf(index, args.phrase);
      return { head, lists: { warnings: warningsOf(index), steps } };
    },
  ),
  whatif: tool(
    'Price a change',
    'Prices the same run under one or more changes, in USD: `actual` is the bill, `simulated` the simulation of the run as it was, `cost` that of the run as changed, and `saving` the difference of those two. With no change, `fixes` says what each would save alone. It is an estimate that assumes the same steps, so pass its `notes` on to the user.',
    { file, ...changesShape },
    async ({ file: run, page: _page, ...changes }, runs) => {
      const index = await runs.open(run);
      const { notes, ...head } = priceRun(index, changes);
      return { head, lists: { notes, warnings: warningsOf(index) } };
    },
  ),
  compare: tool(
    'Compare two runs',
    'Gives the totals of two runs as `a` and `b`, the `change` in cost from the baseline `a` to `b`, and in `parting` the first request where they differ. Each side is one branch of its session.',
    {
      a: name.describe(`The baseline, usually the earlier run. ${RUN}`),
      b: name.describe('The run that is measured against it, named in the same way.'),
      branchA: branch.describe('This branch of `a`, in place of its current one.'),
      branchB: branch.describe('This branch of `b`, in place of its current one.'),
    },
    async (args, runs) => {
      const [a, b] = [await runs.open(args.a), await runs.open(args.b)];
      const { notes, ...head } = compareRuns(sideOf(a, args.branchA), sideOf(b, args.branchB));
      const warnings = [
        ...warningsOf(a).map((text) => `In A: ${text}`),
        ...warningsOf(b).map((text) => `In B: ${text}`),
      ];
      return { head, lists: { notes, warnings } };
    },
  ),
  spend: tool(
    'Total the spend',
    "Totals tokens and cost in USD, at API prices, over many runs, in `groups`. With no `paths`, it covers the stored sessions and the coding agents' logs that the user has allowed. It cannot allow any.",
    {
      paths: z.array(name).max(100).default([]).describe('Files, folders or ids of sessions.'),
      since: day.describe('The first day: 2026-03-01, today, yesterday, or 7d for the last seven.'),
      until: day.describe('The last day, written in the same way.'),
      by: z
        .enum(GROUPINGS)
        .default('day')
        .describe('What to total by. `tool` takes each session apart, which is slow.'),
    },
    (args, runs) => spendAnswer(runs, { ...args, since: dayOf(args.since), until: dayOf(args.until) }),
  ),
};

function dayOf(text: string | undefined): string | undefined {
  const parsed = text === undefined ? undefined : parseDay(text, Date.now());
  if (parsed !== undefined || text === undefined) return parsed;
  throw new UserError('invalid', 'Write a day as 2026-03-01, today, yesterday or 7d.');
}
