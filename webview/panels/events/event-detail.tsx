import { useState } from 'preact/hooks';
import type { EventDetail as Detail, EventRow } from '../../../src/core/views/events/views.ts';
import { client, runCommand, setFocus, useQuery, useViewState } from '../../bridge/index.ts';
import { EventExplanation } from '../../tutor/explanation.tsx';
import {
  Facts,
  formatCount,
  IconButton,
  JsonView,
  LinkButton,
  Loaded,
  Markdown,
  Tabs,
  TextBlock,
} from '../../ui/index.ts';
import { EditorButton } from '../editor-button.tsx';
import { MarksNote } from '../marks-note.tsx';
import { formatFigure } from './figure.ts';
import { Frames } from './frames.tsx';

const STEP_EVENTS = 50;

const VIEWS = [
  { id: 'parsed', title: 'Parsed' },
  { id: 'frames', title: 'Raw frames' },
  { id: 'log', title: 'Log' },
];

interface RowProps {
  sessionId: string;
  row: EventRow;
}

export function EventDetail({ sessionId, row, onLane }: RowProps & { onLane: (lane: string) => void }) {
  const query = useQuery('timeline.detail', { sessionId, id: row.id });
  const [wanted, setView] = useViewState('events.view', 'parsed');
  const [isExplained, setExplained] = useViewState('events.explained', false);
  const views = VIEWS.filter(({ id }) => id !== 'frames' || query.value?.hasFrames);
  const view = views.some(({ id }) => id === wanted) ? wanted : 'parsed';
  return (
    <Loaded query={query}>
      {(detail) => (
        <div class="event-detail stack">
          <div class="event-detail-bar row">
            <Tabs compact label="View of the event" tabs={views} current={view} onChange={setView} />
            <span class="spacer" />
            {row.laneLabel && (
              <IconButton icon="filter" label={`Show only ${row.laneLabel}`} onClick={() => onLane(row.lane)}>
                This lane
              </IconButton>
            )}
            {detail.callSeq !== undefined && (
              <IconButton
                icon="layers"
                label="Show what the model was sent"
                onClick={() => setFocus({ tab: 'context', selection: row.selection })}
              >
                Context
              </IconButton>
            )}
            <IconButton
              icon="mortar-board"
              label="Say what this event means"
              pressed={isExplained}
              onClick={() => setExplained(!isExplained)}
            >
              Explain
            </IconButton>
          </div>
          {detail.callSeq !== undefined && (
            <MarksNote
              sessionId={sessionId}
              seq={detail.callSeq}
              name={row.label.replace(/^c/, 'C')}
              marks={row.marks}
            />
          )}
          {isExplained && <EventExplanation sessionId={sessionId} row={row} />}
          {view === 'parsed' && <Parsed sessionId={sessionId} row={row} detail={detail} />}
          {view === 'frames' && <Frames sessionId={sessionId} row={row} />}
          {view === 'log' && <StoredEvents sessionId={sessionId} row={row} />}
        </div>
      )}
    </Loaded>
  );
}

function Parsed({ sessionId, row, detail }: RowProps & { detail: Detail }) {
  async function openWhole(section: number, title: string, format: string): Promise<void> {
    const text = await client.query('timeline.section', { sessionId, id: row.id, section });
    await runCommand('agentXray.openText', { title: `${row.label}: ${title}`, text, language: format });
  }
  return (
    <>
      {detail.facts.length > 0 && <Facts facts={detail.facts.map(([name, value]) => [name, formatFigure(value)])} />}
      {detail.sections.map(({ title, format, text, totalChars }, at) => (
        <section key={at}>
          <div class="event-detail-bar row">
            <h3 class="clip">{title}</h3>
            {text.length < totalChars && (
              <span class="muted">
                first {formatCount(text.length)} of {formatCount(totalChars)} characters
              </span>
            )}
            <span class="spacer" />
            <EditorButton iconOnly label={`Open in the editor: ${title}`} open={() => openWhole(at, title, format)} />
          </div>
          <TextBlock label={title} plain={format === 'text'}>
            {format === 'json' && <JsonView value={JSON.parse(text) as unknown} openDepth={3} />}
            {format === 'markdown' && <Markdown text={text} />}
            {format === 'text' && text}
          </TextBlock>
        </section>
      ))}
    </>
  );
}

function StoredEvents({ sessionId, row }: RowProps) {
  const [offset, setOffset] = useState(0);
  const query = useQuery('timeline.events', { sessionId, id: row.id, offset, limit: STEP_EVENTS });
  return (
    <Loaded query={query}>
      {({ rows, total }) => (
        <TextBlock key={offset} label="Stored events">
          {offset > 0 && <LinkButton onClick={() => setOffset(offset - STEP_EVENTS)}>Earlier events</LinkButton>}
          <JsonView
            value={Object.fromEntries(rows.map((event) => [`#${event?.seq} ${event?.kind}`, event]))}
            openDepth={total > 1 ? 1 : 2}
          />
          {offset + rows.length < total && (
            <LinkButton onClick={() => setOffset(offset + STEP_EVENTS)}>Later events</LinkButton>
          )}
        </TextBlock>
      )}
    </Loaded>
  );
}
