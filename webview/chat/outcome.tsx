/** How a turn ended, when that was not well, and the way on from there. */
import type { Failure } from '../../src/log/events.ts';
import type { TranscriptTurn } from '../../src/xray/transcript/views.ts';
import { act } from '../bridge/index.ts';
import { Button, Icon, LinkButton, Note } from '../ui/index.ts';
import { command, useSession } from './session.ts';
import { useAction } from './use-action.ts';

const TITLES: Record<Failure['code'], string> = {
  auth: 'The key was refused',
  'rate-limit': 'Rate limited',
  dropped: 'The connection dropped',
  unreachable: 'The server is unreachable',
  provider: 'The provider refused the call',
  'no-connection': 'No model is connected',
  window: 'The model’s window is too small',
  departed: 'This left the recording',
  server: 'The server refused the request',
  graph: 'The graph failed',
  internal: 'The turn failed',
};

/** What else might mend it, beside trying again. */
const REMEDIES: Partial<Record<Failure['code'], { label: string; command: string }>> = {
  auth: { label: 'Connections…', command: 'manageConnections' },
  unreachable: { label: 'Connections…', command: 'manageConnections' },
  provider: { label: 'Choose Model…', command: 'chooseModel' },
  'no-connection': { label: 'Connect a model', command: 'connect' },
};

export function Outcome({ turn: { state, failure }, canResume }: { turn: TranscriptTurn; canResume: boolean }) {
  const { sessionId, runs, onServer } = useSession();
  const { busy, error, run } = useAction();
  const resume = () => run(() => act('turn.resume', { sessionId }));
  const offered = runs && canResume;

  if (state === 'cancelled' || state === 'cut') {
    return (
      <Note tone={error ? 'error' : state === 'cut' ? 'warning' : 'info'}>
        {error ?? (state === 'cut' ? 'This turn was cut off when its window or daemon closed.' : 'Stopped.')}{' '}
        {offered && <LinkButton onClick={resume}>Resume</LinkButton>}
      </Note>
    );
  }
  if (state !== 'failed') return null;

  const { code = 'internal', message, detail } = failure ?? {};
  const departed = code === 'departed';
  const remedy = onServer ? undefined : REMEDIES[code];
  return (
    <section class="card" data-kind={departed ? 'gate' : 'error'} role={canResume ? 'alert' : undefined}>
      <h2>
        <Icon name={departed ? 'git-compare' : 'error'} />
        {TITLES[code]}
      </h2>
      <p class="as-written">{message}</p>
      {detail && <Detail text={detail} isDiff={departed} />}
      {offered && (
        <div class="card-actions">
          <Button disabled={busy} onClick={resume}>
            {departed ? 'Go back to the recording' : 'Retry'}
          </Button>
          {remedy && (
            <Button appearance="secondary" onClick={() => command(remedy.command)}>
              {remedy.label}
            </Button>
          )}
        </div>
      )}
      {error && <Note tone="error">{error}</Note>}
    </section>
  );
}

const SHOWN_LINES = 60;

function Detail({ text, isDiff }: { text: string; isDiff: boolean }) {
  const toneOf = (line: string) => (isDiff ? { '+': 'good', '-': 'error' }[line.charAt(0)] : undefined);
  const options = {
    title: isDiff ? 'Departure from the recording' : 'Failure',
    text,
    language: isDiff ? 'diff' : undefined,
  };
  return (
    <details open={isDiff}>
      <summary class="muted">{isDiff ? 'What differs' : 'Details'}</summary>
      <pre class="inset" tabIndex={0}>
        {text.split('\n', SHOWN_LINES).map((line, position) => (
          <div key={position} class={toneOf(line) && 'tone-text'} data-tone={toneOf(line)}>
            {line}
          </div>
        ))}
      </pre>
      <LinkButton onClick={() => command('openText', options)}>Open in an editor</LinkButton>
    </details>
  );
}
