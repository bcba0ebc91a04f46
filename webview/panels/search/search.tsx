import './search.css';
import { useEffect, useState } from 'preact/hooks';
import type { Excerpt } from '../../../src/core/answers/why/phrase.ts';
import type { PhraseView, Step } from '../../../src/core/answers/why/views.ts';
import { canRun, runCommand, useQuery, useViewState } from '../../bridge/index.ts';
import {
  Badge,
  EditedMark,
  Empty,
  formatCount,
  Icon,
  LinkButton,
  Loaded,
  Note,
  plural,
  TextField,
} from '../../ui/index.ts';
import { showInContext } from '../findings/show-in-context.ts';
import type { PanelProps } from '../props.ts';
import { Strips } from './strips.tsx';

const TYPING_PAUSE_MS = 200;
const LONGEST_PHRASE_CHARS = 500;

export function Search({ sessionId }: PanelProps) {
  const [typed, setTyped] = useViewState('search.phrase', '');
  const wanted = typed.trim().slice(0, LONGEST_PHRASE_CHARS).toWellFormed();
  const [phrase, setPhrase] = useState(wanted);
  useEffect(() => {
    const timer = setTimeout(() => setPhrase(wanted), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [wanted]);
  const query = useQuery('search.phrase', phrase === '' ? null : { sessionId, phrase });
  return (
    <>
      <div class="toolbar search-toolbar">
        <TextField
          icon="search"
          label="Phrase to trace"
          placeholder="A phrase that the agent should know"
          value={typed}
          onInput={setTyped}
        />
        {query.busy && <Icon name="loading" label="Searching" spin />}
      </div>
      {phrase === '' ? (
        <Empty icon="search" title="Where did it go?">
          Type a phrase to see which calls carried it, at which call it left the context, what removed it, and whether a
          file still holds it.
        </Empty>
      ) : (
        <Loaded query={query}>{(view) => <Answer sessionId={sessionId} view={view} />}</Loaded>
      )}
    </>
  );
}

const UNSEEN = 'Not in what can be seen';
const VERDICTS: Record<PhraseView['verdict'], string> = {
  present: 'Still in the context',
  lost: 'No longer in the context',
  never: 'Never in the context',
};

function Answer({ sessionId, view }: { sessionId: string; view: PhraseView }) {
  const { calls, carried, inContext, text, cause, strips, steps, files, hasUnseen } = view;
  if (strips.length === 0 && !files?.length && !inContext) {
    const title = cause === 'unseen' ? UNSEEN : 'No call carried it';
    return (
      <Empty icon="search-stop" title={view.noContent ? 'Not known' : title}>
        {text} {files && cause !== 'unseen' && 'No file holds it.'}
      </Empty>
    );
  }
  return (
    <div class="search stack">
      <div class="search-verdict stack" role="status">
        <p class="row">
          <Badge tone={inContext ? 'good' : 'warning'} icon={inContext ? 'check' : 'eye-closed'}>
            {cause === 'unseen' ? UNSEEN : VERDICTS[view.verdict]}
          </Badge>
          <span class="muted">
            Carried by {formatCount(carried)} of {plural(calls, 'call')}
          </span>
        </p>
        <p class="search-answer">{text}</p>
      </div>
      {hasUnseen && cause !== 'unseen' && (
        <Note>Some of the input was billed but not seen, and cannot be searched.</Note>
      )}
      {strips.length > 0 && <Strips view={view} />}
      {steps.length > 0 && <Story view={view} />}
      <Files sessionId={sessionId} files={files} />
    </div>
  );
}

function Files({ sessionId, files }: { sessionId: string; files: PhraseView['files'] }) {
  return (
    <section class="stack" aria-label="Files">
      <h2 class="caption">Files</h2>
      {files === null && <p class="muted">Only this session’s calls were seen, so its files are not known.</p>}
      {files?.length === 0 && <p class="muted">No file holds it now.</p>}
      {files?.map(({ path, excerpt }) => (
        <div key={path} class="search-step" data-kind="file">
          <Icon name="file" class="lead" />
          <div>
            {canRun('agentXray.files.open') ? (
              <LinkButton
                title="Open the file"
                onClick={() => void runCommand('agentXray.files.open', { sessionId, path })}
              >
                {path}
              </LinkButton>
            ) : (
              path
            )}{' '}
            holds it.
            {path.startsWith('/large_tool_results/') && ' A result too large for the context was evicted to this file.'}
            <Quote excerpt={excerpt} />
          </div>
        </div>
      ))}
    </section>
  );
}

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

function Story({ view: { steps, moreSteps, strips } }: { view: PhraseView }) {
  return (
    <section class="stack" aria-label="What happened to it">
      <h2 class="caption">What happened to it</h2>
      {steps.map(({ type, title, call, edited, laneName, text, excerpt, selection, lastSeen }, at) => (
        <div key={at} class="search-step" data-kind={LOOKS[type].kind}>
          <Icon name={LOOKS[type].icon} class="lead" />
          <div>
            <b class="strong">{title ?? LOOKS[type].title}</b>
            {call !== undefined && (
              <>
                {' at '}
                <LinkButton onClick={() => showInContext(selection)}>call {call}</LinkButton> {edited && <EditedMark />}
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

function Quote({ excerpt: { before, match, after } }: { excerpt: Excerpt }) {
  return (
    <div class="search-quote mono">
      {before}
      <mark>{match}</mark>
      {after}
    </div>
  );
}
