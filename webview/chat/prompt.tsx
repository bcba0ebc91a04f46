import { useState } from 'preact/hooks';
import { commandNameOf, readLine } from '../../src/core/protocol/typed-line.ts';
import type { PromptEntry } from '../../src/core/views/chat/views.ts';
import { act, client, useViewState } from '../bridge/index.ts';
import { Button, formatCount, IconButton, LinkButton, Note, useAction } from '../ui/index.ts';
import { PromptField } from './prompt-field.tsx';
import { useSession } from './session.ts';
import { BUILT_IN } from './slash-commands.ts';

/** What the user said. Editing it runs the conversation again from there, on a new branch. */
export function Prompt({
  entry: { key, text, totalChars, typed, by },
  turnId,
  canRewind,
}: {
  entry: PromptEntry;
  turnId: string;
  canRewind: boolean;
}) {
  const { sessionId, can } = useSession();
  const [draft, setDraft] = useViewState<string | undefined>(`rewind ${sessionId} ${turnId}`, undefined);
  const [whole, setWhole] = useState<string>();
  const rewind = useAction();
  const loading = useAction();

  if (draft !== undefined) {
    const cancel = () => setDraft(undefined);
    const ready = canRewind && draft.trim() !== '';
    const send = async () => {
      // A message that only looks like a command was sent on purpose once, and may be again.
      if (commandNameOf(draft) !== commandNameOf(text)) await requirePrompt(draft);
      await act('turn.rewind', { sessionId, turn: turnId, text: draft });
      cancel();
    };
    const run = () => ready && rewind.run(send);
    return (
      <div class="card stack" data-kind="user">
        <PromptField
          label="Edited message"
          value={draft}
          onChange={setDraft}
          onSubmit={run}
          onCancel={cancel}
          autoFocus
        />
        <p class="muted">Files, plan and sources go back to this point. What came after stays on its own branch.</p>
        <div class="card-actions">
          <Button disabled={!ready || rewind.busy} onClick={run}>
            Run from here
          </Button>
          <Button appearance="secondary" onClick={cancel}>
            Cancel
          </Button>
        </div>
        {rewind.error && <Note tone="error">{rewind.error}</Note>}
      </div>
    );
  }

  const cut = whole === undefined && totalChars !== undefined;
  function withWhole(use: (text: string) => void): void {
    if (cut) loading.run(async () => use((await client.query('transcript.prompt', { sessionId, key })).text));
    else use(whole ?? text);
  }
  return (
    <>
      <div class="prompt" data-kind="user" title={by && `Sent from ${by}`}>
        <p class="as-written spacer">
          {typed && <code class="prompt-command kind-text">{typed}</code>}
          {cut ? `${text}… ` : (whole ?? text)}
          {cut && (
            <LinkButton onClick={() => withWhole(setWhole)}>Show all {formatCount(totalChars)} characters</LinkButton>
          )}
        </p>
        {can.prompt && (
          <IconButton
            icon="edit"
            label="Edit and run from here"
            disabled={!canRewind}
            onClick={() => withWhole((all) => setDraft(typed ?? all))}
          />
        )}
      </div>
      {loading.error && <Note tone="error">{loading.error}</Note>}
    </>
  );
}

async function requirePrompt(text: string): Promise<void> {
  const typed = readLine(text, BUILT_IN, await client.query('commands.list', {}));
  if (typed.kind === 'unknown') throw new Error(typed.message);
  if (typed.kind !== 'prompt') throw new Error('That is a command. Type it in the message box below.');
}
