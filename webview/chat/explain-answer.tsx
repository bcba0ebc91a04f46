import type { TutorAnswer } from '../../src/core/protocol/sidecar.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import { ExplanationView } from '../tutor/explanation.tsx';
import { formatUsd, Icon, LinkButton, Markdown, Note } from '../ui/index.ts';
import { command } from './session.ts';

function showEvent(selection: Selection): void {
  command('openPanel', { ...selection, tab: selection.row?.startsWith('event-row-') === false ? 'context' : 'events' });
}

export function Answer({ answer, onRetry }: { answer: TutorAnswer; onRetry?: () => void }) {
  const { question, state, text, links, explanation, error, model, usd } = answer;
  const resolveLink = (href: string) => {
    const selection = Object.hasOwn(links, href) ? links[href] : undefined;
    return selection && (() => showEvent(selection));
  };
  const footer = [
    explanation && 'From the log, with no model',
    state === 'stopped' && 'Stopped',
    model,
    model && (usd === null ? 'cost unknown' : formatUsd(usd)),
  ].filter(Boolean);
  return (
    <article class="tutor-answer" data-state={state}>
      <div class="prompt" data-kind="memory">
        <span class="as-written">{question}</span>
      </div>
      {explanation && <ExplanationView explanation={explanation} onFollow={showEvent} />}
      {text && <Markdown text={text} resolveLink={resolveLink} webLinks={false} />}
      {error && (
        <Note tone="error">
          {error} {onRetry && <LinkButton onClick={onRetry}>Ask again</LinkButton>}
        </Note>
      )}
      {state === 'running' ? (
        <p class="tutor-footer muted">
          <Icon name="loading" spin /> The tutor is answering…
        </p>
      ) : (
        footer.length > 0 && <p class="tutor-footer muted">{footer.join(' · ')}</p>
      )}
    </article>
  );
}
