/** What surrounds the transcript: the session's labels and branches above it, the queue and any notice below. */
import { agentName, isLogId } from '../../src/core/text/coding-agents.ts';
import { whoDid } from '../../src/core/text/who.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { act, useQuery } from '../bridge/index.ts';
import { Badge, Dropdown, Icon, IconButton, LinkButton, Note, plural, useAction } from '../ui/index.ts';
import { ExplainToggle } from './explain-toggle.tsx';
import { command, useSession } from './session.ts';

const LABELS = {
  live: undefined,
  replay: 'replay',
  import: 'imported',
  capture: 'captured',
  server: 'server',
  log: 'log',
};

function whyNoPrompts({ can: { run, grow }, agent, isSecondHand }: SessionStatus): string {
  if (run) return 'The agent really runs, but a recording answers for its model, so it takes no new prompts.';
  if (agentName(agent)) return `This is a log of ${agentName(agent)}. It can only be read here.`;
  if (grow && isSecondHand) return 'This is another program’s trace. Talk to that program; here you can only watch.';
  if (grow) return 'This is another program’s traffic. Talk to that program; here you can only watch.';
  return 'This was read from a file. Nothing runs, so it takes no prompts.';
}

export function SessionBar({ status, onRead }: { status: SessionStatus; onRead: (branch: string) => void }) {
  const { sessionId, can } = useSession();
  const { source, scripted, origin, branch, branches, state } = status;
  const select = useAction();
  const label = agentName(status.agent) ?? LABELS[source];
  if (!label && !scripted && branches.length < 2) return null;

  const options = branches.map(({ id, turns, lastPrompt }, position) => ({
    value: id,
    label: `Branch ${position + 1} · ${plural(turns, 'turn')} · ${lastPrompt.slice(0, 60)}`,
  }));
  return (
    <header class="session-bar row">
      {scripted && (
        <Badge tone="warning" icon="beaker" title="The model’s words were written in advance. No real model was asked.">
          scripted
        </Badge>
      )}
      {label && <Badge>{label}</Badge>}
      {source === 'capture' || isLogId(sessionId) ? <Title /> : label && <Origin text={origin} />}
      {branches.length > 1 && (
        <span class="branch-switcher row">
          <Icon name="git-branch" />
          <Dropdown
            label="Branch"
            value={branch}
            options={options}
            disabled={can.run && state !== 'idle'}
            onChange={(id) =>
              can.run ? select.run(() => act('branch.select', { sessionId, branch: id })) : onRead(id)
            }
          />
        </span>
      )}
      {select.error && <Note tone="error">{select.error}</Note>}
    </header>
  );
}

function Origin({ text }: { text?: string }) {
  if (!text) return null;
  return (
    <span class="muted clip" title={text}>
      {text}
    </span>
  );
}

/** A terminal learns a command's name only after its session has begun, and a coding agent names its files by id. */
function Title() {
  const { sessionId } = useSession();
  const stored = useQuery('sessions.list', isLogId(sessionId) ? null : {}).value;
  const logs = useQuery('logs.list', isLogId(sessionId) ? { id: sessionId } : null).value;
  return <Origin text={(stored ?? logs)?.find(({ id }) => id === sessionId)?.title} />;
}

export function ServerWelcome() {
  return (
    <p class="muted">
      Attached. Your first message starts a thread on the server. If the graph takes something other than messages, send
      its input as a JSON object.
    </p>
  );
}

export function Queue({ queue }: { queue: SessionStatus['queue'] }) {
  const { sessionId, can } = useSession();
  const withdraw = useAction();
  if (queue.length === 0) return null;
  return (
    <section class="queue" aria-label="Queued prompts">
      {queue.map(({ promptId, text, by }) => (
        <div class="queued row" key={promptId} title={`${whoDid('Sent', by)}. It runs when the turn before it ends.`}>
          <Badge icon="clock">queued</Badge>
          <span class="clip spacer">{text.slice(0, 300)}</span>
          {can.run && (
            <IconButton
              icon="close"
              label="Withdraw"
              onClick={() => withdraw.run(() => act('turn.withdraw', { sessionId, promptId }))}
            />
          )}
        </div>
      ))}
      {withdraw.error && <Note tone="error">{withdraw.error}</Note>}
    </section>
  );
}

export function ReadOnlyNote({ sessionId, status }: { sessionId: string; status: SessionStatus }) {
  const canStop = status.can.run && status.state !== 'idle';
  const stop = useAction();
  return (
    <footer class="read-only">
      <Note tone={stop.error ? 'error' : 'info'}>
        {stop.error ?? whyNoPrompts(status)}{' '}
        <LinkButton onClick={() => command('newSession')}>Start your own session</LinkButton>
      </Note>
      {canStop && (
        <IconButton icon="debug-stop" label="Stop" onClick={() => stop.run(() => act('turn.cancel', { sessionId }))}>
          Stop
        </IconButton>
      )}
      <ExplainToggle iconOnly={canStop} />
    </footer>
  );
}
