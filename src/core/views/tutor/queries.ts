import { z } from 'zod';
import { UserError } from '../../log/user-error.ts';
import type { Selection } from '../../session/selection.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { entriesOf } from '../events/entries.ts';
import { momentParams } from '../moment.ts';
import { defineQuery } from '../query.ts';
import { EXERCISES } from './chapters.ts';
import { digestOf } from './digest.ts';
import { explainEntry } from './entries.ts';
import { type SpotId, spots } from './spots.ts';
import { explainSession, topicsOf } from './topics.ts';
import { judge } from './verdicts.ts';
import type { Explanation, Opening } from './views.ts';

const OPENING_CHARS = 1500;
const NEEDS_MODEL =
  'A question in your own words takes a model, and none was asked. This is what the log says by itself.';

const selection = z.object({ seq: z.int(), row: z.string().optional() });
const asked = { question: z.string().default(''), selection: selection.optional() };

function explainSelection(index: SessionIndex, picked: Selection): Explanation {
  const entry = entriesOf(index).find(picked);
  if (!entry) throw new UserError('not-found', 'This session has no such event.');
  return explainEntry(index, entry);
}

function topicFor(index: SessionIndex, question: string) {
  return topicsOf(index).find((topic) => topic.question === question);
}

function openingOf(index: SessionIndex): Opening | null {
  const turn = [...index.turns.values()].find(({ end }) => end?.outcome === 'done');
  if (!turn?.end) return null;
  const answer = turn.calls.findLast(({ lane }) => lane === turn.lane)?.response.text ?? '';
  return {
    prompt: turn.text.slice(0, OPENING_CHARS),
    answer: answer.slice(0, OPENING_CHARS),
    by: turn.started.by,
    endedAt: turn.end.at,
  };
}

export const tutorQueries = {
  'explain.event': defineQuery({ selection }, (index, params) => explainSelection(index, params.selection)),

  'explain.suggestions': defineQuery({}, (index) => topicsOf(index).map(({ id, question }) => ({ id, question }))),

  /** The best answer that there is without a model. */
  'explain.answer': defineQuery(asked, (index, { question, selection: picked }): Explanation => {
    const topic = topicFor(index, question);
    if (topic) return topic.answer();
    const known = picked ? explainSelection(index, picked) : explainSession(index);
    return { ...known, paragraphs: [NEEDS_MODEL, ...known.paragraphs] };
  }),

  'explain.digest': defineQuery(asked, (index, { question, selection: picked }) =>
    digestOf(index, question, picked ?? topicFor(index, question)?.selection),
  ),

  'explain.opening': defineQuery({}, openingOf),

  'book.spot': defineQuery(
    { spot: z.enum(Object.keys(spots) as SpotId[]) },
    (index, { spot }) => spots[spot](index) ?? null,
  ),
  'book.check': defineQuery({ exercise: z.enum(EXERCISES.map(({ id }) => id)), ...momentParams }, (index, params) =>
    judge(index, params.exercise, params.selection),
  ),
};
