/** Whether the agent still has a phrase, and if not, where and how it lost it. */
import { sideCallOf } from '../../session/side-calls.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { Sightings } from './sightings.ts';
import { storyOf } from './steps.ts';
import { compactionAfter } from './unsent-compaction.ts';
import type { Verdict, WhyView } from './views.ts';

const LISTED_STEPS = 60;

export function whyOf(index: SessionIndex, phrase: string): WhyView {
  const seen = Sightings.of(index, phrase);
  const story = storyOf(seen);
  return {
    ...verdictOf(seen),
    calls: index.calls.length,
    carried: index.calls.filter((call) => seen.inRequest(call)).length,
    steps: story.slice(0, LISTED_STEPS).map((step) => step.tell()),
    moreSteps: Math.max(0, story.length - LISTED_STEPS),
  };
}

function verdictOf(seen: Sightings): Verdict {
  const { index } = seen;
  const own = index.calls.filter(
    (call) => index.branches.includes(call) && !index.lanes.get(call.lane)?.parent && !sideCallOf(index, call),
  );
  const last = own.at(-1);
  if (last && compactionAfter(seen, last)?.keepsPhrase)
    return { verdict: 'present', lostAt: null, cause: null, text: 'The next call will carry it.' };
  const at = own.findLastIndex((call) => seen.inRequest(call) ?? seen.inAnswer(call));
  const [holder, next] = [own[at], own[at + 1]];
  if (holder && !next && compactionAfter(seen, holder)?.keepsPhrase !== false)
    return { verdict: 'present', lostAt: null, cause: null, text: `Call ${holder.number} still holds it.` };
  const step = storyOf(seen)
    .map((each) => each.tell())
    .findLast(({ type }) => type !== 'entered' && type !== 'written');
  if (step && step.type !== 'entered' && step.type !== 'written')
    return { verdict: 'lost', lostAt: step.call ?? null, cause: step.type, text: step.text };
  if (holder && next)
    return {
      verdict: 'lost',
      lostAt: next.number,
      cause: 'truncation',
      text: `The agent started afresh in call ${next.number}.`,
    };
  return { verdict: 'never', lostAt: null, cause: null, text: 'No call of the agent carried it.' };
}
