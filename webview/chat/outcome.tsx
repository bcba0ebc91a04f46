/** How a turn ended, when that was not well, and the way on from there. */
import type { Failure } from '../../src/core/log/events.ts';
import { goLean } from '../../src/core/protocol/setting-commands.ts';
import type { Controls, TranscriptTurn } from '../../src/core/views/chat/views.ts';
import { act, client, useQuery } from '../bridge/index.ts';
import { Button, Icon, LinkButton, Note, useAction } from '../ui/index.ts';
import { command, useSession } from './session.ts';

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
  input: 'The graph cannot take this prompt',
  internal: 'The turn failed',
};

/** What else might mend it, beside trying again. */
const REMEDIES: Partial<Record<Failure['code'], { label: string; command: string }>> = {
  auth: { label: 'Connections…', command: 'manageConnections' },
  unreachable: { label: 'Connections…', command: 'manageConnections' },
  provider: { label: 'Choose Model…', command: 'chooseModel' },
  'no-connection': { label: 'Choose Model…', command: 'chooseModel' },
  window: { label: 'Choose Model…', command: 'chooseModel' },
};

const CONNECT = { label: 'Connect a model', command: 'connect' };

export function Outcome({ turn: { state, failure }, controls }: { turn: TranscriptTurn; controls?: Controls }) {
  const { sessionId, can } = useSession();
  const { busy, error, run } = useAction();
  const resume = () => run(() => act('turn.resume', { sessionId }));
  const { canResume, whyNotResume, leanRetry } = controls ?? {};
  const connections = useQuery('connections.list', controls && failure?.code === 'no-connection' ? {} : null).value;

  if (state === 'cancelled' || state === 'cut') {
    return (
      <Note tone={error ? 'error' : state === 'cut' ? 'warning' : 'info'}>
        {error ?? (state === 'cut' ? 'This turn was cut off when its window or daemon closed.' : 'Stopped.')}{' '}
        {canResume ? <LinkButton onClick={resume}>Resume</LinkButton> : whyNotResume}
      </Note>
    );
  }
  if (state !== 'failed') return null;

  const { code = 'internal', message, detail } = failure ?? {};
  const departed = code === 'departed';
  const isOurs = controls !== undefined && can.configure && !leanRetry;
  const remedy = isOurs && (connections?.length === 0 ? CONNECT : REMEDIES[code]);
  return (
    <section class="card stack" data-kind={departed ? 'gate' : 'error'} role={controls ? 'alert' : undefined}>
      <h2 class="row strong">
        <Icon name={departed ? 'git-compare' : 'error'} />
        {TITLES[code]}
      </h2>
      <p class="as-written">{message}</p>
      {detail && <Detail text={detail} isDiff={departed} />}
      {whyNotResume && <p class="muted">{whyNotResume}</p>}
      {(canResume || remedy) && (
        <div class="card-actions">
          {leanRetry && (
            <Button
              disabled={busy}
              title="Switch every part off, and send this prompt again"
              onClick={() => run(() => goLean(client, sessionId))}
            >
              Use the lean harness
            </Button>
          )}
          {canResume && (
            <Button appearance={leanRetry && 'secondary'} disabled={busy} onClick={resume}>
              {departed ? 'Go back to the recording' : 'Retry'}
            </Button>
          )}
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
