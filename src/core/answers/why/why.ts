/** Whether the agent still has a phrase, and if not, where and how it lost it. */
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';
import { struckTextOf } from '../../session/struck.ts';
import { editedAway } from './edits.ts';
import { SIDE_CALLS } from './elsewhere.ts';
import { Sightings } from './sightings.ts';
import { storyOf } from './steps.ts';
import { judge } from './verdict.ts';
import type { WhyView } from './views.ts';

const LISTED_STEPS = 60;

const NOT_KNOWN: Omit<WhyView, 'calls'> = {
  verdict: 'never',
  lostAt: null,
  cause: 'unseen',
  text: 'This copy was shared with no content, so it cannot say whether any call carried the phrase. Search the original.',
  noContent: true,
  carried: 0,
  steps: [],
  moreSteps: 0,
};

export function whyOf(index: SessionIndex, phrase: string): WhyView {
  // Filler is not searched, since a short phrase would be found in it by chance.
  if (struckTextOf(index) === 'all') return { ...NOT_KNOWN, calls: index.calls.length };
  const seen = Sightings.of(index, phrase);
  const { loss, ...verdict } = judge(seen);
  const story = storyOf(seen, loss);
  const carriers = index.calls.filter((call) => seen.inRequest(call));

  // The last call to carry it would otherwise seem to contradict the verdict.
  const last = carriers.at(-1);
  const kind = last && loss && last.seq > loss.call.seq ? sideCallOf(index, last) : undefined;
  const aside = kind ? ` Call ${last?.number} has it, but that is ${SIDE_CALLS[kind]}.` : '';
  const edit = verdict.verdict === 'never' && editedAway(index, seen.find);
  return {
    ...verdict,
    text: verdict.text + aside,
    ...(edit && { cause: 'edit', text: edit }),
    calls: index.calls.length,
    carried: carriers.length,
    steps: story.slice(0, LISTED_STEPS).map((step) => step.tell()),
    moreSteps: Math.max(0, story.length - LISTED_STEPS),
  };
}
