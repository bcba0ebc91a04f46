import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../src/core/log/user-error.ts';
import { connectionOf } from '../../src/core/protocol/connections.ts';
import { readLine } from '../../src/core/protocol/typed-line.ts';
import { isLean } from '../../src/core/text/lean.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { act, client, runCommand, setFocus, useQuery, useViewState } from '../bridge/index.ts';
import { Icon, IconButton, LinkButton, Note, useAction } from '../ui/index.ts';
import { ExplainToggle } from './explain-toggle.tsx';
import { PromptField } from './prompt-field.tsx';
import { command } from './session.ts';
import { BUILT_IN, type BuiltIn, type Suggestion, suggest } from './slash-commands.ts';

interface ComposerProps {
  sessionId: string | null;
  status: SessionStatus | undefined;
  isCompacting: boolean;
  /** Told of a compaction that is asked for here, which the log shows only while its request is open. */
  onCompaction: (work: Promise<unknown>) => void;
}

/** What came of the last command. */
interface Reply {
  sessionId: string | null;
  tone: 'info' | 'warning' | 'error';
  text: string;
  /** It could not be run, and may have been meant for the agent. */
  mayBePrompt?: boolean;
}

export function Composer({ sessionId, status, isCompacting, onCompaction }: ComposerProps) {
  const [draft, setDraft] = useViewState(`draft ${sessionId}`, '');
  const [menu, setMenu] = useState({ active: 0, dismissed: false });
  const [reply, setReply] = useState<Reply>();
  const plugins = useQuery('commands.list', {}).value ?? [];
  const model = useModel(status);
  const canConfigure = status?.can.configure ?? true;
  const send = useAction();
  const stop = useAction();
  const root = useRef<HTMLElement>(null);
  const busy = isCompacting || (status !== undefined && status.state !== 'idle');
  const suggestions = menu.dismissed ? [] : suggest(draft, plugins);
  const active = suggestions[menu.active];

  // The editor gives the focus to the page, which has to pass it on.
  useEffect(() => {
    const passOn = () => document.activeElement === document.body && root.current?.querySelector('textarea')?.focus();
    if (document.hasFocus()) passOn();
    window.addEventListener('focus', passOn);
    return () => window.removeEventListener('focus', passOn);
  }, []);

  // What was said of an earlier compaction would be read as being about this one.
  useEffect(() => {
    if (isCompacting) setReply((said) => (said?.tone === 'info' ? undefined : said));
  }, [isCompacting]);

  function edit(text: string): void {
    setDraft(text);
    setReply(undefined);
    setMenu({ active: 0, dismissed: false });
  }

  function submit(text = draft): void {
    if (text.trim() === '' || send.busy) return;
    const typed = readLine(text, BUILT_IN, plugins);
    if (typed.kind === 'prompt') return sendPrompt(text);
    if (typed.kind === 'command') return void runBuiltIn(typed.command, typed.argument, text);
    setMenu({ active: 0, dismissed: true });
    setReply({ sessionId, tone: 'warning', text: typed.message, mayBePrompt: true });
  }

  async function runBuiltIn(builtIn: BuiltIn, argument: string, text: string): Promise<void> {
    const isCompaction = builtIn === BUILT_IN.compact;
    edit('');
    try {
      const work = builtIn.run({ client, sessionId, open: command }, argument);
      if (work && isCompaction && !busy) onCompaction(work);
      const said = await work;
      if (said) setReply({ sessionId, tone: 'info', text: said });
    } catch (error) {
      // A compaction may fail a minute later, when the next prompt is half written.
      if (!isCompaction) setDraft(text);
      setReply({ sessionId, tone: 'error', text: messageOf(error) });
    }
  }

  function sendPrompt(text: string): void {
    edit('');
    send.run(async () => {
      let sent = false;
      try {
        if (canConfigure && model.missing && !(await runCommand('agentXray.connect'))) return;
        const id = sessionId ?? (await act('session.create', {})).sessionId;
        await act('turn.send', { sessionId: id, text });
        sent = true;
        if (sessionId === null) setFocus({ sessionId: id });
      } finally {
        if (!sent) setDraft(text);
      }
    });
  }

  function accept({ name, runsAtOnce }: Suggestion): void {
    if (runsAtOnce) submit(`/${name}`);
    else edit(`/${name} `);
    root.current?.querySelector('textarea')?.focus();
  }

  function takeKey({ key, shiftKey }: KeyboardEvent): boolean {
    if (!active || shiftKey) return false;
    const step = key === 'ArrowDown' ? 1 : key === 'ArrowUp' ? suggestions.length - 1 : 0;
    if (step > 0) setMenu({ ...menu, active: (menu.active + step) % suggestions.length });
    else if (key === 'Escape') setMenu({ active: 0, dismissed: true });
    else if (key === 'Tab') edit(`/${active.name} `);
    else if (key === 'Enter') accept(active);
    else return false;
    return true;
  }

  const error = send.error ?? stop.error;
  return (
    <footer class="composer stack" ref={root}>
      {active && <Suggestions suggestions={suggestions} active={active} onPick={accept} />}
      <div class="composer-notes" role="status">
        {isCompacting && (
          <p class="activity muted row">
            <Icon name="loading" spin />
            <span class="clip">Compacting the conversation…</span>
          </p>
        )}
        {reply?.sessionId === sessionId && (
          <Note tone={reply.tone}>
            {reply.text}{' '}
            {reply.mayBePrompt && <LinkButton onClick={() => sendPrompt(draft)}>Send it as a prompt</LinkButton>}
          </Note>
        )}
        {error && <Note tone="error">{error}</Note>}
      </div>
      <div class="composer-box">
        <PromptField
          label="Message"
          placeholder={busy ? 'Queue a message for the next turn' : 'Ask the agent, or type / for commands'}
          value={draft}
          onChange={edit}
          onSubmit={() => submit()}
          takeKey={takeKey}
          attributes={{
            'aria-controls': active && 'suggestions',
            'aria-activedescendant': active && `slash-${active.name}`,
          }}
        />
        <div class="composer-tools">
          {canConfigure && (
            <>
              <IconButton
                icon="sparkle"
                label="Choose the model"
                onClick={() => command(model.missing ? 'connect' : 'chooseModel')}
              >
                {model.name}
              </IconButton>
              <IconButton
                icon="settings"
                label="Harness, policy and limits"
                onClick={() => command('configureSession')}
              >
                {model.isLean && !busy && 'Lean'}
              </IconButton>
            </>
          )}
          <span class="spacer" />
          {sessionId !== null && <ExplainToggle iconOnly={busy} />}
          {busy && sessionId !== null && (
            <IconButton
              icon="debug-stop"
              label={isCompacting ? 'Stop compacting' : 'Stop the turn'}
              onClick={() => stop.run(() => act('turn.cancel', { sessionId }))}
            >
              Stop
            </IconButton>
          )}
          <IconButton
            icon="send"
            label={busy ? 'Queue' : 'Send'}
            disabled={draft.trim() === ''}
            onClick={() => submit()}
          />
        </div>
      </div>
    </footer>
  );
}

/** The model that the next turn will use. */
function useModel(status: SessionStatus | undefined): { name: string; missing: boolean; isLean: boolean } {
  const connections = useQuery('connections.list', {}).value;
  const defaults = useQuery('defaults.get', {}).value?.config;
  const config = status?.config ?? defaults;
  const connection = connections && connectionOf(config, connections);
  const name = connection ? (config?.model ?? connection.model) : connections ? 'No model' : 'Model';
  return { name, missing: connections?.length === 0, isLean: isLean(config) };
}

function Suggestions(props: { suggestions: Suggestion[]; active: Suggestion; onPick: (picked: Suggestion) => void }) {
  const { suggestions, active, onPick } = props;
  const reveal = (row: HTMLElement | null) => row?.scrollIntoView({ block: 'nearest' });
  return (
    <div id="suggestions" class="suggestions" role="listbox" aria-label="Commands">
      {suggestions.map((suggestion) => (
        <div
          key={suggestion.name}
          id={`slash-${suggestion.name}`}
          ref={suggestion === active ? (row) => reveal(row) : undefined}
          role="option"
          aria-selected={suggestion === active}
          title={suggestion.description}
          onClick={() => onPick(suggestion)}
        >
          <span class="mono">
            /{suggestion.name}
            {suggestion.usage && <span class="muted"> {suggestion.usage}</span>}
          </span>
          <span class="muted clip">{suggestion.description}</span>
        </div>
      ))}
    </div>
  );
}
