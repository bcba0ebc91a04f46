import type { Excerpt } from '../../../src/core/answers/why/phrase.ts';
import type { PhraseView, Step } from '../../../src/core/answers/why/views.ts';
import { Icon, LinkButton, plural } from '../../ui/index.ts';
import { showInContext } from '../findings/show-in-context.ts';

const LOOKS: Record<Step['type'], { title: string; icon: string; kind: string }> = {
  entered: { title: 'Entered', icon: 'sign-in', kind: 'user' },
  written: { title: 'Written', icon: 'sparkle', kind: 'model' },
  summary: { title: 'Lost to a summary', icon: 'fold', kind: 'compaction' },
  eviction: { title: 'Evicted', icon: 'sign-out', kind: 'error' },
  truncation: { title: 'Truncated', icon: 'sign-out', kind: 'error' },
  edit: { title: 'Edited out', icon: 'edit', kind: 'error' },
  boundary: { title: 'Stopped at a subagent’s boundary', icon: 'hubot', kind: 'subagent' },
  rewind: { title: 'Left by a rewind', icon: 'discard', kind: 'gate' },
  unseen: { title: 'Out of sight', icon: 'eye-closed', kind: 'session' },
};

export function Story({ view: { steps, moreSteps, strips } }: { view: PhraseView }) {
  return (
    <section aria-label="What happened to it">
      <h2 class="caption">What happened to it</h2>
      {steps.map(({ type, call, laneName, text, excerpt, selection, lastSeen }, at) => (
        <div key={at} class="search-step" data-kind={LOOKS[type].kind}>
          <Icon name={LOOKS[type].icon} />
          <div>
            <b>{LOOKS[type].title}</b>
            {call !== undefined && (
              <>
                {' at '}
                <LinkButton onClick={() => showInContext(selection)}>call {call}</LinkButton>
              </>
            )}
            {strips.length > 1 && <span class="muted"> · {laneName}</span>}
            <div class="muted">
              {text}{' '}
              {lastSeen && (
                <LinkButton onClick={() => showInContext(lastSeen.selection)}>
                  Last seen in call {lastSeen.call}
                </LinkButton>
              )}
            </div>
            {excerpt && <Quote excerpt={excerpt} />}
          </div>
        </div>
      ))}
      {moreSteps > 0 && (
        <p class="muted">{plural(moreSteps, 'later step is', 'later steps are')} not listed. Try a longer phrase.</p>
      )}
    </section>
  );
}

export function Quote({ excerpt: { before, match, after } }: { excerpt: Excerpt }) {
  return (
    <div class="search-quote mono">
      {before}
      <mark>{match}</mark>
      {after}
    </div>
  );
}
