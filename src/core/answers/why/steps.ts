/** The story of a phrase: where it entered each conversation, where it left, and which boundaries it did not cross. */
import { isEdited } from '../../accounting/bill/marks.ts';
import { MAIN_LANE } from '../../log/events.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { CallRecord, LaneRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf, stepBefore } from '../../session/side-calls.ts';
import { plural } from '../../text/format.ts';
import { answerEffect, requestEffect } from './edits.ts';
import { type Explanation, explainRemoval, nameOf } from './removal.ts';
import type { Sightings } from './sightings.ts';
import { compactionAfter } from './unsent-compaction.ts';
import type { Loss } from './verdict.ts';
import type { Step } from './views.ts';

/** Explaining a removal compares two requests, so it is put off until the step is known to be listed. */
export interface PendingStep {
  seq: number;
  tell(): Step;
}

/** The steps of a lane's conversation on the current branch. A side call is none. */
function stepsOfLane(index: SessionIndex, lane: LaneRecord): CallRecord[] {
  return lane.calls.filter((call) => !sideCallOf(index, call) && index.branches.includes(call));
}

/** `loss` is the verdict's, which may lie between two conversations. */
export function storyOf(seen: Sightings, loss?: Loss): PendingStep[] {
  const { index } = seen;
  const lanes = [...index.lanes.values()];
  const steps = lanes.flatMap((lane) => [
    ...withinLane(seen, lane),
    ...inSideCall(seen, lane),
    ...atReport(seen, lane),
    ...atUnsentSummary(seen, lane),
  ]);
  if (loss && (stepBefore(index, loss.call) !== loss.holder || !seen.inRequest(loss.holder))) {
    steps.push(stepAt(seen, loss.call, () => removalStep(seen, loss.holder, loss.call, loss)));
  }
  return [...steps, ...atTasks(seen, lanes), ...atRewind(seen)].sort((a, b) => a.seq - b.seq);
}

function stepAt(seen: Sightings, call: CallRecord, describe: () => Partial<Step> & Pick<Step, 'type' | 'text'>) {
  const laneName = laneLabels(seen.index).get(call.lane) ?? call.lane;
  const tell = (): Step => ({
    call: call.number,
    ...(isEdited(call.exchange) && { edited: true }),
    laneName,
    selection: { seq: call.seq },
    ...describe(),
  });
  return { seq: call.seq, tell };
}

function lastSeenIn(seen: Sightings, call: CallRecord): Step['lastSeen'] {
  return { call: call.number, selection: { seq: call.seq, row: seen.inRequest(call)?.piece.key } };
}

function withinLane(seen: Sightings, lane: LaneRecord): PendingStep[] {
  return stepsOfLane(seen.index, lane).flatMap((call) => {
    const { seq } = call;
    const previous = stepBefore(seen.index, call);
    const now = seen.inRequest(call);
    const before = previous && seen.inRequest(previous);
    if (now) {
      if (before || (previous && seen.inAnswer(previous))) return [];
      const { piece, excerpt } = now;
      const isEdit = requestEffect(seen.index, call, seen.find) === 'added';
      const text = `${isEdit ? 'An edit in the debugger put it in' : 'It came in with'} ${nameOf(piece)}.`;
      return stepAt(seen, call, () => ({ type: 'entered', text, excerpt, selection: { seq, row: piece.key } }));
    }
    const steps: PendingStep[] = [];
    if (previous && before) {
      const explain = () =>
        removalStep(seen, previous, call, explainRemoval(seen.index, previous, call, before.piece, seen.find));
      steps.push(stepAt(seen, call, explain));
    }
    const excerpt = seen.inAnswer(call);
    const text = `${answerEffect(call, seen.find) === 'added' ? 'An edit in the debugger' : 'The model'} wrote it.`;
    if (excerpt) steps.push(stepAt(seen, call, () => ({ type: 'written', text, excerpt })));
    return steps;
  });
}

function removalStep(
  seen: Sightings,
  holder: CallRecord,
  { seq }: CallRecord,
  { type, title, text, successor }: Explanation,
) {
  return {
    type,
    title: type === 'boundary' ? 'Not passed on' : title,
    text,
    selection: { seq, row: successor?.key },
    lastSeen: lastSeenIn(seen, holder),
  };
}

/** Said once for a lane. A summarizer has what its conversation had, which needs no saying. */
function inSideCall(seen: Sightings, lane: LaneRecord): PendingStep[] {
  for (const call of lane.calls) {
    const kind = call.exchange.purpose ? undefined : sideCallOf(seen.index, call);
    const sighting = kind && kind !== 'summary' && seen.inRequest(call);
    if (!sighting) continue;
    const text = 'That is no part of the agent’s conversation.';
    const selection = { seq: call.seq, row: sighting.piece.key };
    return [
      stepAt(seen, call, () => ({
        type: 'entered',
        title: 'Given to a side call',
        text,
        excerpt: sighting.excerpt,
        selection,
      })),
    ];
  }
  return [];
}

function atUnsentSummary(seen: Sightings, lane: LaneRecord): PendingStep[] {
  const last = stepsOfLane(seen.index, lane).at(-1);
  const compaction = last && seen.holds(last) && compactionAfter(seen, last);
  if (!compaction || compaction.keepsPhrase) return [];
  const { seq } = compaction;
  const step: Step = {
    type: 'summary',
    laneName: laneLabels(seen.index).get(lane.id) ?? lane.id,
    text: compaction.isSealed
      ? 'The provider’s summary has replaced its message. It is encrypted, so the model may still have it.'
      : 'A summary has replaced its message and does not repeat it, so the next call will not carry it.',
    selection: { seq },
    lastSeen: lastSeenIn(seen, last),
  };
  return [{ seq, tell: () => step }];
}

/** The call that started a subagent. */
function askerOf(index: SessionIndex, { parent, tool, calls }: LaneRecord): CallRecord | undefined {
  const startSeq = calls[0]?.seq ?? 0;
  return tool?.call ?? (parent && stepsOfLane(index, parent).findLast((call) => call.seq < startSeq));
}

/** A subagent starts with nothing but its task. That is said once, however many were not told. */
function atTasks(seen: Sightings, lanes: LaneRecord[]): PendingStep[] {
  const [untold, ...others] = lanes.flatMap((lane) => {
    const asker = askerOf(seen.index, lane);
    const [first] = stepsOfLane(seen.index, lane);
    return asker && first && seen.inRequest(asker) && !seen.inRequest(first) ? { asker, first } : [];
  });
  if (!untold) return [];
  const more = others.length > 0 ? ` The same goes for ${plural(others.length, 'other subagent')}.` : '';
  const text = `A subagent starts with only its task, and this task does not hold it.${more}`;
  return [stepAt(seen, untold.first, () => ({ type: 'boundary', text, lastSeen: lastSeenIn(seen, untold.asker) }))];
}

/** Its parent gets nothing but its report. */
function atReport(seen: Sightings, lane: LaneRecord): PendingStep[] {
  const { index } = seen;
  const last = stepsOfLane(index, lane).at(-1);
  if (!lane.parent || !last || !seen.inRequest(last)) return [];
  const asker = askerOf(index, lane);
  const resumed = stepsOfLane(index, lane.parent).find((call) => call.seq > last.seq);
  if (!resumed || seen.inRequest(resumed) || (asker && seen.inRequest(asker))) return [];
  const name = laneLabels(index).get(lane.id);
  const text = `It stayed in the subagent “${name}”: only its report came back, and that does not hold it.`;
  return [stepAt(seen, resumed, () => ({ type: 'boundary', text, lastSeen: lastSeenIn(seen, last) }))];
}

function atRewind(seen: Sightings): PendingStep[] {
  const { index } = seen;
  const holders = index.calls.filter((call) => seen.holds(call));
  const left = holders.at(-1);
  const main = index.lanes.get(MAIN_LANE);
  // Where the current branch ever had it, that branch's own steps say what became of it.
  if (!left || !main || holders.some((call) => index.branches.includes(call))) return [];
  const next = stepsOfLane(index, main).find((call) => call.seq > left.seq);

  const words = {
    type: 'rewind',
    text: 'The session was rewound, and it is on a branch that was left behind.',
    lastSeen: lastSeenIn(seen, left),
  } as const;
  if (next) return [stepAt(seen, next, () => words)];
  return [{ seq: index.events.length, tell: () => ({ ...words, laneName: main.name, selection: { seq: left.seq } }) }];
}
