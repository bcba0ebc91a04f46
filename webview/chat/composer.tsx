import { useEffect, useRef, useState } from 'preact/hooks';
import type { SessionStatus } from '../../src/xray/status/queries.ts';
import { act, runCommand, setFocus, useQuery, useViewState } from '../bridge/index.ts';
import { IconButton, Note } from '../ui/index.ts';
import { ExplainToggle } from './explain-toggle.tsx';
import { PromptField } from './prompt-field.tsx';
import { command } from './session.ts';
import { builtIn, type Suggestion, suggest } from './slash-commands.ts';
import { useAction } from './use-action.ts';

export function Composer({ sessionId, status }: { sessionId: string | null; status: SessionStatus | undefined }) {
  const [draft, setDraft] = useViewState(`draft ${sessionId}`, '');
  const [menu, setMenu] = useState({ active: 0, dismissed: false });
  const plugins = useQuery('commands.list', {}).value ?? [];
  const model = useModel(status);
  const onServer = status?.source === 'server';
  const send = useAction();
  const stop = useAction();
  const root = useRef<HTMLElement>(null);
  const busy = status !== undefined && status.state !== 'idle';
  const suggestions = menu.dismissed ? [] : suggest(draft, plugins);
  const active = suggestions[menu.active];

  // The editor gives the focus to the page, which has to pass it on.
  useEffect(() => {
    const passOn = () => document.activeElement === document.body && root.current?.querySelector('textarea')?.focus();
    if (document.hasFocus()) passOn();
    window.addEventListener('focus', passOn);
    return () => window.removeEventListener('focus', passOn);
  }, []);

  function edit(text: string): void {
    setDraft(text);
    setMenu({ active: 0, dismissed: false });
  }

  function submit(text = draft): void {
    if (text.trim() === '' || send.busy) return;
    const editorCommand = builtIn(text);
    edit('');
    if (editorCommand) return void runCommand(editorCommand);
    send.run(async () => {
      let sent = false;
      try {
        if (!onServer && model.missing && !(await runCommand('agentXray.connect'))) return;
        const id = sessionId ?? (await act('session.create', {})).sessionId;
        await act('turn.send', { sessionId: id, text });
        sent = true;
        if (sessionId === null) setFocus({ sessionId: id });
      } finally {
        if (!sent) setDraft(text);
      }
    });
  }

  function accept({ name, command: runsAtOnce }: Suggestion): void {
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
    <footer class="composer" ref={root}>
      {active && <Suggestions suggestions={suggestions} active={active} onPick={accept} />}
      {error && <Note tone="error">{error}</Note>}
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
          {!onServer && (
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
                label="Parts, policy and limits"
                onClick={() => command('configureSession')}
              />
            </>
          )}
          <span class="spacer" />
          {sessionId !== null && <ExplainToggle iconOnly={busy} />}
          {busy && sessionId !== null && (
            <IconButton
              icon="debug-stop"
              label="Stop the turn"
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
function useModel(status: SessionStatus | undefined): { name: string; missing: boolean } {
  const connections = useQuery('connections.list', {}).value;
  const defaults = useQuery('defaults.get', {}).value?.config;
  const config = status?.config ?? defaults;
  const connection =
    connections?.find(({ id }) => id === config?.connectionId) ?? connections?.find((c) => c.isDefault);
  const missing = connections?.length === 0;
  return { name: missing ? 'No model' : (config?.model ?? connection?.model ?? 'Model'), missing };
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
          <span class="mono">/{suggestion.name}</span>
          <span class="muted clip">{suggestion.description}</span>
        </div>
      ))}
    </div>
  );
}
