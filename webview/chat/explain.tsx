/** Explain mode: the chat's column and composer, turned from the agent to the tutor. */
import './explain.css';
import type { TutorAnswer } from '../../src/core/protocol/sidecar.ts';
import { commandNameOf } from '../../src/core/protocol/typed-line.ts';
import type { Selection } from '../../src/core/session/selection.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import {
  act,
  client,
  runCommand,
  setFocus,
  useFocus,
  usePreferences,
  useQuery,
  useViewState,
} from '../bridge/index.ts';
import { ExplanationView, useTutorModel } from '../tutor/explanation.tsx';
import { formatUsd, Icon, IconButton, LinkButton, Loaded, Markdown, Note, useAction } from '../ui/index.ts';
import { ExplainToggle } from './explain-toggle.tsx';
import { PromptField } from './prompt-field.tsx';
import { command, showInXray } from './session.ts';
import { useFollow } from './use-follow.ts';

const CHIPS = {
  overview: { kind: 'model', icon: 'pulse' },
  tool: { kind: 'tool', icon: 'tools' },
  middleware: { kind: 'schema', icon: 'layers' },
  pause: { kind: 'gate', icon: 'shield' },
  finding: { kind: 'subagent', icon: 'lightbulb' },
};

export function Explain({ sessionId, status }: { sessionId: string; status: SessionStatus }) {
  const answers = useQuery('sidecar.answers', { sessionId });
  const suggestions = useQuery('explain.suggestions', { sessionId }).value ?? [];
  const selection = useFocus().selection ?? undefined;
  const [draft, setDraft] = useViewState(`question ${sessionId}`, '');
  const last = answers.value?.at(-1);
  const follow = useFollow(last?.id);
  const action = useAction();
  const isCommand = commandNameOf(draft) !== undefined;
  const isAnswering = last?.state === 'running';
  const unasked = suggestions.filter(({ question }) => !answers.value?.some((each) => each.question === question));

  /** The editor shows why a question could not be put, and it then returns to the composer. */
  function ask(question: string, about?: Selection, onRefused?: () => void): void {
    action.run(async () => {
      if (!(await runCommand('agentXray.explain', { question, selection: about, reveal: false }))) onRefused?.();
    });
  }
  function submit(): void {
    if (draft.trim() === '' || isCommand || isAnswering || action.busy) return;
    setDraft('');
    ask(draft, selection, () => setDraft(draft));
  }
  function showDigest(): void {
    action.run(async () => {
      const { text } = await client.query('explain.digest', { sessionId, question: draft, selection });
      await runCommand('agentXray.openText', { title: 'Digest for the tutor', text, language: 'text' });
    });
  }

  return (
    <>
      <main class="chat-scroll" ref={follow.scrollerRef} onScroll={follow.onScroll} aria-label="Tutor">
        <div class="chat-column" ref={follow.contentRef}>
          <Introduction status={status} onShowDigest={showDigest} />
          <Loaded query={answers}>
            {(all) =>
              all.map((answer) => (
                <Answer
                  key={answer.id}
                  answer={answer}
                  onRetry={answer === last ? () => ask(answer.question, answer.selection) : undefined}
                />
              ))
            }
          </Loaded>
          {!isAnswering && unasked.length > 0 && (
            <div class="tutor-chips" role="group" aria-label="Suggested questions">
              {unasked.map(({ id, question }) => (
                <button key={id} type="button" data-kind={CHIPS[id].kind} onClick={() => ask(question)}>
                  <Icon name={CHIPS[id].icon} class="lead" />
                  <span>{question}</span>
                </button>
              ))}
            </div>
          )}
        </div>
      </main>
      <footer class="composer stack">
        {status.gates.length > 0 && status.can.grow && (
          <Note tone="warning">
            The agent is waiting for you.{' '}
            <LinkButton onClick={() => setFocus({ explaining: false })}>Go back to it</LinkButton>
          </Note>
        )}
        {isCommand && (
          <Note>
            The tutor takes no commands. For those,{' '}
            <LinkButton onClick={() => setFocus({ explaining: false })}>go back to the agent</LinkButton>.
          </Note>
        )}
        {action.error && <Note tone="error">{action.error}</Note>}
        <div class="composer-box">
          <PromptField
            autoFocus={document.hasFocus()}
            label="Question for the tutor"
            placeholder={selection ? 'Ask about the selected event' : 'Ask about this session'}
            value={draft}
            onChange={setDraft}
            onSubmit={submit}
            onCancel={() => setFocus({ explaining: false })}
          />
          <div class="composer-tools">
            <span class="spacer" />
            <ExplainToggle />
            {isAnswering ? (
              <IconButton
                icon="debug-stop"
                label="Stop the tutor"
                onClick={() => action.run(() => act('tutor.stop', { sessionId }))}
              />
            ) : (
              <IconButton icon="send" label="Ask" disabled={draft.trim() === '' || isCommand} onClick={submit} />
            )}
          </div>
        </div>
      </footer>
      <span class="sr-only" role="status">
        {isAnswering ? 'The tutor is answering.' : 'The tutor is ready.'}
      </span>
    </>
  );
}

/** Says where a question goes before one is asked. */
function Introduction({ status, onShowDigest }: { status: SessionStatus; onShowDigest: () => void }) {
  const model = useTutorModel(status.can.configure ? status.config : undefined);
  const { tutorUsesModel } = usePreferences();
  return (
    <header class="tutor-introduction">
      <h1 class="strong">
        <Icon name="mortar-board" /> Tutor
      </h1>
      <p class="muted">
        Ask what happened here, and why. The agent sees none of it.{' '}
        {!tutorUsesModel ? (
          <>
            The tutor’s model is <LinkButton onClick={() => command('openSettings', 'tutor')}>switched off</LinkButton>,
            so answers come from the log alone.
          </>
        ) : model === undefined ? (
          <>
            The suggested questions are answered from the log alone. For your own,{' '}
            <LinkButton onClick={() => command('connect')}>connect a model</LinkButton>.
          </>
        ) : (
          <>
            Each question sends <LinkButton onClick={onShowDigest}>a digest of the log</LinkButton> to {model}.
          </>
        )}
      </p>
    </header>
  );
}

function Answer({ answer, onRetry }: { answer: TutorAnswer; onRetry?: () => void }) {
  const { question, state, text, links, explanation, error, model, usd } = answer;
  const resolveLink = (href: string) => {
    const selection = Object.hasOwn(links, href) ? links[href] : undefined;
    return selection && (() => showInXray(selection));
  };
  const footer = [
    explanation && 'From the log, with no model',
    state === 'stopped' && 'Stopped',
    model,
    model && (usd === null ? 'cost unknown' : formatUsd(usd)),
  ].filter(Boolean);
  return (
    <article class="tutor-answer stack" data-state={state}>
      <div class="prompt" data-kind="memory">
        <span class="as-written">{question}</span>
      </div>
      {explanation && <ExplanationView explanation={explanation} onFollow={showInXray} />}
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
