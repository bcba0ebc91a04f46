import { useMemo, useState } from 'preact/hooks';
import { isOwnUrl, OWN_ORIGIN } from '../../src/core/protocol/own-url.ts';
import type { AnswerEntry, CompactionEntry, Entry, StateEntry } from '../../src/core/views/chat/views.ts';
import { runCommand } from '../bridge/index.ts';
import { Icon, JsonView, Markdown, Marks, Note, plural } from '../ui/index.ts';
import { showInXray } from './session.ts';
import { ToolCard } from './tool-card.tsx';

interface EntriesProps {
  entries: Entry[];
  /** Each subagent's entries, by the key of the tool call that started it. */
  byParent: Map<string | undefined, Entry[]>;
}

export function Entries({ entries, byParent }: EntriesProps) {
  return (
    <>
      {entries.map((entry) => {
        const { key } = entry;
        switch (entry.kind) {
          case 'answer':
            return <Answer key={key} entry={entry} />;
          case 'tool':
            return (
              <ToolCard key={key} entry={entry}>
                <Entries entries={byParent.get(key) ?? []} byParent={byParent} />
              </ToolCard>
            );
          case 'compaction':
            return <CompactionMark key={key} entry={entry} />;
          case 'state':
            return <GraphState key={key} entry={entry} />;
          case 'note':
            return (
              <Note key={key} tone={entry.level}>
                {entry.message}
              </Note>
            );
          case 'prompt':
            return null;
        }
      })}
    </>
  );
}

/** Only the session's own browser can open one of the agent's pages. */
function openOwnPage(href: string) {
  const url = /^\/.*\.html?([?#]|$)/i.test(href) ? OWN_ORIGIN + href : href;
  return isOwnUrl(url) ? () => void runCommand('agentXray.openBrowser', url) : undefined;
}

function Answer({ entry }: { entry: AnswerEntry }) {
  const { text, reasoning, streaming, problem, marks, seq } = entry;
  const prose = useMemo(() => text !== '' && <Markdown text={text} resolveLink={openOwnPage} />, [text]);
  if (!prose && reasoning === '' && !problem && !marks) return null;
  return (
    <div class="answer stack" aria-busy={streaming}>
      {marks && (
        <button
          type="button"
          class="attempt row"
          title="Show this call in the X-ray"
          onClick={() => showInXray({ seq })}
        >
          <Marks marks={marks} />
        </button>
      )}
      {reasoning !== '' && <Reasoning text={reasoning} inProgress={streaming && text === ''} />}
      {prose}
      {problem && (
        <button
          type="button"
          class="attempt muted row"
          title={`${problem}\nShow this call in the X-ray`}
          onClick={() => showInXray({ seq })}
        >
          <Icon name="debug-disconnect" />
          <span class="clip">{problem}</span>
        </button>
      )}
    </div>
  );
}

function Reasoning({ text, inProgress }: { text: string; inProgress: boolean }) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? inProgress;
  const firstLine = text.trimStart().slice(0, 160).split('\n', 1)[0]?.replaceAll('**', '');
  return (
    <div class="reasoning muted">
      <button type="button" class="row" aria-expanded={open} onClick={() => setChosen(!open)}>
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
        <span>Reasoning</span>
        {!open && <i class="clip">{firstLine}</i>}
      </button>
      {open && <Markdown text={text} />}
    </div>
  );
}

function GraphState({ entry }: { entry: StateEntry }) {
  return (
    <details class="graph-state" open>
      <summary class="muted">State</summary>
      <div class="inset" tabIndex={0}>
        <JsonView value={entry.values} openDepth={2} />
      </div>
    </details>
  );
}

function CompactionMark({ entry: { replacedMessages, automatic, seq } }: { entry: CompactionEntry }) {
  return (
    <button
      type="button"
      class="compaction"
      data-kind="compaction"
      title="Show the summary in the X-ray"
      onClick={() => showInXray({ seq })}
    >
      <span class="compaction-rule kind-text row">
        <Icon name="fold" />
        {automatic ? 'Compacted automatically' : 'Compacted'}
      </span>
      <span class="muted">
        The model now gets a summary in place of {plural(replacedMessages, 'message')}. You still see them all.
      </span>
    </button>
  );
}
