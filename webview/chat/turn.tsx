import { useMemo, useState } from 'preact/hooks';
import { formatCalls } from '../../src/core/text/calls.ts';
import type { Controls, Entry, TranscriptTurn, TurnFile } from '../../src/core/views/chat/views.ts';
import type { SessionStatus } from '../../src/core/views/status/queries.ts';
import { useQuery } from '../bridge/index.ts';
import { formatCost, formatDuration, formatShare, formatTokens, Icon, IconButton, LinkButton } from '../ui/index.ts';
import { Entries } from './entries.tsx';
import { Outcome } from './outcome.tsx';
import { Prompt } from './prompt.tsx';
import { command, showInXray, useSession } from './session.ts';

interface TurnProps {
  turn: TranscriptTurn;
  /** Only for the last turn of an idle session. */
  controls?: Controls;
  sessionState: SessionStatus['state'];
}

/** Preact skips an element that it has already drawn, so only the turn that changed costs anything. */
export function TurnView({ turn, controls, sessionState }: TurnProps) {
  return useMemo(
    () => <Turn turn={turn} controls={controls} sessionState={sessionState} />,
    [turn, controls, sessionState],
  );
}

function Turn({ turn, controls, sessionState }: TurnProps) {
  const { id, state, entries, conversation, files } = turn;
  const byParent = Map.groupBy(entries, ({ parent }) => parent);
  const own = byParent.get(undefined) ?? [];
  const promptAt = own.findIndex(({ kind }) => kind === 'prompt');
  const prompt = own[promptAt];
  const isAfterTurn = (entry: Entry) => entry.kind === 'compaction' && entry.afterTurn;
  const body = own.slice(promptAt + 1);

  return (
    <article class="turn stack" data-state={state}>
      {conversation && <h2 class="caption">{conversation}</h2>}
      <Entries entries={own.slice(0, Math.max(0, promptAt))} byParent={byParent} />
      {prompt?.kind === 'prompt' && <Prompt entry={prompt} turnId={id} canRewind={sessionState === 'idle'} />}
      <Entries entries={body.filter((entry) => !isAfterTurn(entry))} byParent={byParent} />
      {state === 'running' && sessionState === 'running' && <Activity entries={entries} />}
      <Outcome turn={turn} controls={controls} />
      {state !== 'running' && files.length > 0 && <WrittenFiles files={files} />}
      <TurnCost turn={turn} />
      <Entries entries={body.filter(isAfterTurn)} byParent={byParent} />
    </article>
  );
}

function Activity({ entries }: { entries: Entry[] }) {
  const preparing = entries.flatMap((entry) => (entry.kind === 'answer' && !entry.parent ? entry.preparing : []));
  // A daemon's first turn has to load LangChain, which takes some seconds.
  const doing = entries.some(({ kind }) => kind === 'answer') ? 'Working…' : 'Starting the harness…';
  return (
    <p class="activity muted row">
      <Icon name="loading" spin />
      <span class="clip">{preparing.length > 0 ? `Writing a call to ${preparing.at(-1)}…` : doing}</span>
    </p>
  );
}

function TurnCost({ turn: { totals, durationMs, entries } }: { turn: TranscriptTurn }) {
  const { scripted } = useSession();
  if (totals.calls === 0 || (totals.input === 0 && durationMs === undefined)) return null;
  const notSpent = totals.usd && totals.spentUsd === 0 ? (scripted ? ' scripted' : ' recorded') : '';
  const tokens = `${formatTokens(totals.input)} in, ${formatTokens(totals.output)} out`;
  const firstCall = entries.find(({ kind }) => kind === 'answer');

  return (
    <button
      type="button"
      class="turn-cost muted"
      title={`${tokens}. ${notSpent ? 'Nothing was spent here. ' : ''}Open the Ledger`}
      onClick={() => showInXray({ tab: 'ledger', seq: firstCall?.seq })}
    >
      <span>{totals.usd === null ? 'cost unknown' : `${formatCost(totals)}${notSpent}`}</span>
      {durationMs !== undefined && <span>{formatDuration(durationMs)}</span>}
      <span>{formatCalls(totals)}</span>
      {totals.input > 0 && <span class="turn-tokens">{tokens}</span>}
      {totals.cacheRead > 0 && <span>{formatShare(totals.cacheShare)} cached</span>}
    </button>
  );
}

const SHOWN_FILES = 6;

const isMemory = ({ path }: TurnFile) => path.startsWith('/memories/');

/** The files that a turn wrote, as they are now. */
function WrittenFiles({ files }: { files: TurnFile[] }) {
  const { sessionId, can } = useSession();
  const [showsAll, setShowsAll] = useState(false);
  // Any session may delete a memory, and this one's log hears of it only at its next turn.
  const memory = useQuery('memory.list', can.configure && files.some(isMemory) ? {} : null).value;
  const isGone = (file: TurnFile) =>
    memory && isMemory(file) ? !memory.some(({ path }) => path === file.path) : file.isDeleted;
  const shown = showsAll ? files : files.slice(0, SHOWN_FILES);

  return (
    <div class="turn-files" role="group" aria-label="Files written">
      {shown.map((file) => {
        const { path, writtenAs } = file;
        return isGone(file) ? (
          <span key={path} class="tool-button muted" title={`${path} has been deleted`}>
            <Icon name="trash" label="Deleted" />
            <s>{path}</s>
          </span>
        ) : (
          <IconButton
            key={path}
            icon="file"
            label={`Open ${path}${writtenAs ? `, which was written as ${writtenAs}` : ''}`}
            onClick={() => command('files.open', { sessionId, path }, 'toRead')}
          >
            {path}
          </IconButton>
        );
      })}
      {shown.length < files.length && (
        <LinkButton onClick={() => setShowsAll(true)}>Show all {files.length}</LinkButton>
      )}
    </div>
  );
}
