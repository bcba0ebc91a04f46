import './memory.css';
import type { ComponentChildren } from 'preact';
import type { MemoryEntry, MemoryTouch, MemoryView } from '../../../src/core/views/memory/queries.ts';
import { useFocus, useQuery } from '../../bridge/index.ts';
import { Badge, Empty, formatBytes, Icon, Loaded, Note, plural, stepAmongButtons, TextBlock } from '../../ui/index.ts';
import { AsOf, ChooseParts, JumpRow, Part, Section } from '../parts/frame.tsx';
import type { PanelProps } from '../props.ts';
import { withStore } from './with-store.ts';

/** With more memories than this, each starts folded, but for the last one that was used by the selection. */
const OPEN_MEMORIES = 4;

const ORIGINS = {
  written: { text: 'written here', tone: 'good', title: 'This session wrote it' },
  found: { text: 'found here', tone: 'neutral', title: 'It was already there when a turn of this session began' },
  store: { text: 'from another session', tone: 'neutral', title: 'This session meets it when its next turn begins' },
} as const;

const TOUCH_ICONS = { found: 'inbox', wrote: 'edit', deleted: 'trash', read: 'eye' };

export function Memory({ sessionId }: PanelProps) {
  const { selection } = useFocus();
  const query = useQuery('memory.view', { sessionId, selection });
  const store = useQuery('memory.list', query.value?.isUsersOwn ? {} : null).value;
  return (
    <Loaded query={query}>
      {(view) => {
        const memories = store && !view.moment.selected ? withStore(view.memories, store) : view.memories;
        if (view.state === 'off' && view.touches.length === 0) {
          return (
            <Empty icon="database" title="Memory is switched off" actions={<ChooseParts />}>
              This session neither reads nor writes the long-term store, so nothing that it writes outlives it.
            </Empty>
          );
        }
        const touched = selection ? view.touches.findLast((touch) => touch.selection.seq <= selection.seq) : undefined;
        return (
          <>
            <Part tab="memory" busy={query.busy} target="[data-touched='true']">
              <Lifetimes view={view} memories={memories} touchedPath={touched?.path} />
              {view.touches.length > 0 && <Touches touches={view.touches} selectedSeq={selection?.seq} />}
            </Part>
            <AsOf moment={view.moment} />
          </>
        );
      }}
    </Loaded>
  );
}

function Lifetimes(props: { view: MemoryView; memories: MemoryEntry[]; touchedPath: string | undefined }) {
  const { view, memories, touchedPath } = props;
  const { files, totalFiles } = view;
  return (
    <>
      {(!view.isUsersOwn || view.state === 'off') && (
        <div class="part-summary">
          {!view.isUsersOwn && (
            <Note>
              This is the {view.isServers ? 'server' : 'recording'}'s memory. Your own is neither shown nor touched.
            </Note>
          )}
          {view.state === 'off' && <Note>Memory is now switched off, so later turns do not use it.</Note>}
        </div>
      )}
      <div class="lifetimes">
        <Lifetime kind="memory" icon="database" title="Long-term memory" count={memories.length}>
          <p class="part-text">
            Files under /memories/ outlive the session. Every session shares them, and a rewind leaves them be.
          </p>
          {memories.length === 0 && (
            <p class="part-text lifetime-none">Nothing yet. Ask the agent to remember something.</p>
          )}
          <ul>
            {memories.map((memory) => (
              <Remembered
                key={memory.path}
                memory={memory}
                open={memories.length <= OPEN_MEMORIES}
                isTouched={memory.path === touchedPath}
              />
            ))}
          </ul>
        </Lifetime>
        <Lifetime kind="file" icon="files" title="Session files" count={totalFiles}>
          <p class="part-text">
            Every other file is this session's alone. A new session starts with none, and a rewind takes them back.
          </p>
          {totalFiles === 0 && <p class="part-text lifetime-none">No files yet.</p>}
          <ul onKeyDown={stepAmongButtons}>
            {files.map(({ path, sizeBytes, by, selection }) => (
              <JumpRow key={path} to={selection} title={`${path}, written by ${by}`}>
                <Icon name="file" />
                <span class="clip spacer">{path}</span>
                <span class="number muted">{formatBytes(sizeBytes)}</span>
              </JumpRow>
            ))}
          </ul>
          {totalFiles > files.length && <p class="part-text">Files lists the other {totalFiles - files.length}.</p>}
        </Lifetime>
      </div>
    </>
  );
}

function Lifetime(props: { kind: string; icon: string; title: string; count: number; children: ComponentChildren }) {
  return (
    <section class="lifetime" data-kind={props.kind} aria-label={props.title}>
      <header class="part-row">
        <Icon name={props.icon} />
        <h2 class="title spacer">{props.title}</h2>
        <span class="muted">{plural(props.count, 'file')}</span>
      </header>
      {props.children}
    </section>
  );
}

function Remembered({ memory, open, isTouched }: { memory: MemoryEntry; open: boolean; isTouched: boolean }) {
  const { text, tone, title } = ORIGINS[memory.origin];
  return (
    <li>
      <details class="memory" open={open || isTouched} data-touched={isTouched}>
        <summary class="part-row hoverable">
          <Icon name="chevron-right" />
          <span class="clip spacer" title={memory.path}>
            {memory.path}
          </span>
          <span class="number muted">{formatBytes(memory.sizeBytes)}</span>
        </summary>
        <div class="memory-body stack">
          <TextBlock plain label={`Text of ${memory.path}`}>
            {memory.preview}
            {memory.isCut && '…'}
          </TextBlock>
          <div class="memory-badges">
            <Badge tone={tone} title={title}>
              {text}
            </Badge>
            {memory.inPrompt && <Badge title="Its text is sent in each call of the turn">in the prompt</Badge>}
            {memory.reads > 0 && <Badge>read {memory.reads}×</Badge>}
          </div>
        </div>
      </details>
    </li>
  );
}

function Touches({ touches, selectedSeq }: { touches: MemoryTouch[]; selectedSeq: number | undefined }) {
  return (
    <Section title="Memory in this session">
      <ol data-kind="memory" onKeyDown={stepAmongButtons}>
        {touches.map(({ kind, path, by, selection, rewound }) => (
          <JumpRow
            key={`${selection.seq} ${selection.row}`}
            to={selection}
            aria-current={selection.seq === selectedSeq}
          >
            <span class="memory-verb kind-text">
              <Icon name={TOUCH_ICONS[kind]} /> {kind}
            </span>
            <span class="clip spacer">{path}</span>
            {rewound && (
              <Badge title="It was written on another branch, and memory belongs to none">another branch</Badge>
            )}
            <span class="number muted">{kind === 'found' ? `left by ${by}` : `by ${by}`}</span>
          </JumpRow>
        ))}
      </ol>
    </Section>
  );
}
