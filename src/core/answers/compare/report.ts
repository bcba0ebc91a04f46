/** What `compare` answers, on the command line and over MCP. A is the baseline. Fields are added and never changed. */
import { chargesOf, type Totals } from '../../accounting/bill/cost.ts';
import { runMarksOf } from '../../accounting/bill/marks.ts';
import { sessionTotals } from '../../accounting/bill/unread.ts';
import { shortfallNote } from '../../text/comparison.ts';
import { plural } from '../../text/format.ts';
import { runNotes } from '../../text/marks.ts';
import { reportTotals } from '../inspect/report.ts';
import { divergenceOf } from './divergence.ts';
import { type Side, shortfallOf } from './side.ts';

export type Comparison = ReturnType<typeof compareRuns>;

export function compareRuns(a: Side, b: Side) {
  const [totalsA, totalsB] = [sessionTotals(a.index, a.branch), sessionTotals(b.index, b.branch)];
  const [before, after] = [wholeCost(totalsA), wholeCost(totalsB)];
  // The difference of two lower bounds says nothing.
  const cost = before === null || after === null ? null : after - before;
  return {
    a: reportTotals(a.index, a.branch),
    b: reportTotals(b.index, b.branch),
    /** B less A, in USD and as a share of A. */
    change: { cost, share: cost !== null && before ? cost / before : null },
    /** False where no call stated a cached count, so that the 0 in its totals stands for unknown. */
    statesCache: { a: totalsA.cacheShare !== null, b: totalsB.cacheShare !== null },
    parting: divergenceOf(a, b, false),
    notes: [...notesOn('A', a), ...notesOn('B', b)],
  };
}

/** A run that made no call has saved nothing: it has failed. */
function wholeCost({ usd, partial, calls }: Totals): number | null {
  return partial || calls === 0 ? null : usd;
}

function notesOn(name: string, side: Side): string[] {
  const { index, branch } = side;
  const branches = [...index.branches.all.keys()];
  const charges = chargesOf(index, branch);
  const unpriced = charges.filter(({ usage, usd }) => usage && usd === null).length;
  return [
    charges.length === 0 && `${name} has no model call.`,
    shortfallNote(name, shortfallOf(side)),
    ...runNotes(runMarksOf(charges), name),
    unpriced > 0 && `${name}’s cost leaves out ${plural(unpriced, 'call')} with no known price.`,
    branches.length > 1 && `${name} is the branch ${branch}, from its start. Its session has ${branches.join(', ')}.`,
    index.created?.scripted && `${name} is of a scripted model, so its bill is simulated.`,
  ].filter((note) => typeof note === 'string');
}
