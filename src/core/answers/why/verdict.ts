/** Whether the agent's own latest conversation has a phrase, and if not, what became of it. */
import { piecesOf } from '../../accounting/rows/layouts.ts';
import { laneLabels } from '../../session/lanes.ts';
import type { CallRecord } from '../../session/records.ts';
import { stepBefore } from '../../session/side-calls.ts';
import { plural } from '../../text/format.ts';
import { answerEffect, requestEffect } from './edits.ts';
import { elsewhere } from './elsewhere.ts';
import { conversationsOf, isOneOfSeveral, ownCallsOf } from './own-calls.ts';
import {
  type Explanation,
  explainRemoval,
  findSummary,
  hidesMessages,
  nameOf,
  summarized,
  unseenIn,
} from './removal.ts';
import type { Sightings } from './sightings.ts';
import { compactionAfter } from './unsent-compaction.ts';
import type { Verdict } from './views.ts';

/** Fewer conversations of one call each are more likely a history that was cleared. */
const SMALLEST_BATCH = 3;

export interface Loss extends Explanation {
  /** The last call that had it, and the first without. */
  holder: CallRecord;
  call: CallRecord;
}

export interface Judgement extends Verdict {
  loss?: Loss;
}

export function judge(seen: Sightings): Judgement {
  const { index } = seen;
  const own = ownCallsOf(index);
  const all = conversationsOf(index, own);
  const byEnd = all.toSorted((a, b) => (a.at(-1)?.seq ?? 0) - (b.at(-1)?.seq ?? 0));
  const latest = judgeConversation(seen, byEnd.at(-1) ?? [], '');
  if (latest) return latest;

  const conversation = byEnd.findLast((calls) => calls.some((call) => seen.holds(call)));
  const end = conversation?.at(-1);
  const next = end && own.find((call) => call.seq > end.seq);
  if (!conversation || !end || !next) return elsewhere(seen, own);
  const name = ` in “${laneLabels(index).get(end.lane)}”, one of ${plural(all.length, 'conversation')} held side by side`;
  const within = judgeConversation(seen, conversation, name);
  if (within && (within.verdict === 'lost' || isOneOfSeveral(conversation, all))) return within;
  return lost({ ...explainNewStart(seen, end, next, all), holder: end, call: next });
}

/** Undefined where the conversation never had it. */
function judgeConversation(seen: Sightings, calls: CallRecord[], place: string): Judgement | undefined {
  const { index } = seen;
  const [first, end] = [calls[0], calls.at(-1)];
  if (!first || !end) return undefined;
  const compaction = compactionAfter(seen, end);
  if (compaction?.keepsPhrase)
    return present(`It is in what the summary after call ${end.number} has left, so the next call will carry it.`);
  if (compaction && seen.holds(end)) {
    const text = compaction.isSealed
      ? `The provider’s summary replaced it after call ${end.number}. That summary is encrypted, so the model may still have the phrase.`
      : `A summary replaced it after call ${end.number} and does not repeat it, so the next call will not carry it.`;
    return { verdict: 'lost', lostAt: null, cause: compaction.isSealed ? 'unseen' : 'summary', text };
  }

  // A fork begins with what the call that it forks from had.
  const path = [stepBefore(index, first) ?? first, ...calls];
  const changes = calls.flatMap((call, at) => {
    const holder = path[at] ?? call;
    return seen.holds(holder) === seen.holds(call) ? [] : { holder, call };
  });
  const [drop, earlier] = changes.filter(({ call }) => !seen.holds(call)).reverse();
  const cameBack = changes.findLast(({ call }) => seen.holds(call))?.call;
  if (seen.holds(end)) {
    const piece = seen.inRequest(end)?.piece;
    const isEdit = (piece ? requestEffect(index, end, seen.find) : answerEffect(end, seen.find)) === 'added';
    const now = piece
      ? `Call ${end.number}, the agent’s latest${place}, carries it in ${nameOf(piece)}${isEdit ? ', through an edit in the debugger' : ''}.`
      : `${isEdit ? 'An edit in the debugger' : 'The model'} wrote it in call ${end.number}, the agent’s latest${place}.`;
    const wasLost = drop && !hidesMessages(index, drop.call);
    const how = drop && requestEffect(index, drop.call, seen.find) ? 'edited out in the debugger' : 'lost';
    return present(
      wasLost ? `${now} It was ${how} in call ${drop.call.number}, and came back in call ${cameBack?.number}.` : now,
    );
  }
  if (!drop) return undefined;
  const explained = explainRemoval(index, drop.holder, drop.call, seen.inRequest(drop.holder)?.piece, seen.find);
  const again = earlier
    ? `It was lost in call ${earlier.call.number}, came back in call ${cameBack?.number}, and was lost again. `
    : '';
  return lost({ ...explained, ...drop, sentence: again + explained.sentence + lossBehindEdit(seen, drop.holder) });
}

/** An edit may have put back what the agent had just lost. */
function lossBehindEdit(seen: Sightings, holder: CallRecord): string {
  let [first, step]: (CallRecord | undefined)[] = [undefined, holder];
  while (step && requestEffect(seen.index, step, seen.find) === 'added')
    [first, step] = [step, stepBefore(seen.index, step)];
  return first && step && seen.holds(step)
    ? ` The agent’s own requests have lacked it since call ${first.number}.`
    : '';
}

/** The conversation that had it ended, and `next` belongs to another. */
function explainNewStart(seen: Sightings, end: CallRecord, next: CallRecord, all: CallRecord[][]): Explanation {
  const { index } = seen;
  const say = (type: Explanation['type'], sentence: string) => ({ type, text: sentence, sentence });
  if (hidesMessages(index, next)) return unseenIn(next);
  if (next.previous)
    return say(
      'rewind',
      `In call ${next.number} your agent went back to an earlier point of its conversation, before the phrase.`,
    );
  const keys = new Set(piecesOf(index, end).map(({ key }) => key));
  const summary = findSummary(
    index,
    piecesOf(index, next).filter(({ key }) => !keys.has(key)),
    end,
    next,
  );
  const piece = seen.inRequest(end)?.piece;
  if (summary) return summarized(summary, piece ? nameOf(piece) : 'an answer of the model', next);
  if (end.wire?.speaker.opening !== next.wire?.speaker.opening) {
    const [from, to] = [end, next].map(({ lane }) => laneLabels(index).get(lane));
    return say(
      'boundary',
      `It stayed in the conversation “${from}”. Another agent, “${to}”, went on in call ${next.number} and was not given it.`,
    );
  }
  if (all.length >= SMALLEST_BATCH && all.every((calls) => calls.length === 1)) {
    return say(
      'boundary',
      `It stayed in call ${end.number}. Each of the ${plural(all.length, 'call')} starts with no history, so call ${next.number} does not have it.`,
    );
  }
  return say(
    'truncation',
    `Your agent cleared its history: call ${next.number} starts a new conversation, and the phrase was in the old one.`,
  );
}

function present(text: string): Judgement {
  return { verdict: 'present', lostAt: null, cause: null, text };
}

function lost(loss: Loss): Judgement {
  return {
    verdict: 'lost',
    lostAt: loss.call.number,
    cause: loss.isSealed ? 'unseen' : loss.type,
    text: loss.sentence,
    loss,
  };
}
