import './events.css';
import type { EventRow } from '../../../src/core/views/events/views.ts';
import { Badge, Cell, formatOffset, Icon, KINDS, Marks, type RowLook } from '../../ui/index.ts';
import { explainFigure, formatFigure } from './figure.ts';

/** More subagents than this at once share the last rail; their labels still tell them apart. */
const LAST_RAIL = 6;

const looks = new WeakMap<EventRow, RowLook>();

/** Preact skips what it has drawn before, so a scroll costs only the rows that come into sight. */
export function eventLook(row: EventRow): RowLook {
  const look = looks.get(row) ?? draw(row);
  looks.set(row, look);
  return look;
}

function draw(row: EventRow): RowLook {
  const { offsetMs, mark, laneLabel, otherBranch } = row;
  const cells = (
    <>
      {offsetMs !== undefined && <Cell class="event-time number muted">{formatOffset(offsetMs)}</Cell>}
      <Cell class="list-main">
        <Rails row={row} />
        <span class="event-label clip kind-text" title={row.label}>
          {row.label}
        </span>
        {otherBranch && <OtherBranch branch={otherBranch} />}
        <Mark mark={mark} />
        <Marks marks={row.marks} />
        <span class="clip spacer" title={row.prompt ? `${row.prompt} → ${row.text}` : row.text}>
          {row.prompt && (
            <>
              <b class="strong">“{row.prompt}”</b> →{' '}
            </>
          )}
          {row.text}
        </span>
        {laneLabel && !row.edge && <span class="event-lane clip muted">{laneLabel}</span>}
      </Cell>
      <Cell class="event-figure number muted" title={explainFigure(row.figure)}>
        {formatFigure(row.figure)}
      </Cell>
    </>
  );
  return { cells, attributes: attributesOf(row) };
}

export function attributesOf({ kind, laneLabel, rail, otherBranch, isRevealed }: EventRow): RowLook['attributes'] {
  return {
    'data-kind': kind,
    'data-lane': laneLabel,
    'data-rail': rail,
    'data-aside': otherBranch,
    'data-revealed': isRevealed,
  };
}

/** Where its row has no room, it ends in an ellipsis. */
export function Mark({ mark }: { mark: EventRow['mark'] }) {
  if (!mark) return null;
  return (
    <Badge tone={mark.tone} title={mark.text}>
      <span class="mark-text clip">{mark.text}</span>
    </Badge>
  );
}

export function OtherBranch({ branch }: { branch: string }) {
  return (
    <Badge icon="git-branch" title="This is on a branch that the session has left.">
      {branch}
    </Badge>
  );
}

/** The row's icon sits on its own lane's rail, and the rails of other running subagents pass by. */
export function Rails({ row }: { row: EventRow }) {
  const own = Math.min(row.rail, LAST_RAIL);
  const busy = new Set(row.rails.map((rail) => Math.min(rail, LAST_RAIL)));
  return (
    <span class="rails">
      {Array.from({ length: Math.max(0, ...busy) + 1 }, (_, rail) => (
        <span
          key={rail}
          class="rail"
          data-line={busy.has(rail) ? (rail === own ? (row.edge ?? 'own') : 'passing') : undefined}
        >
          {rail === own &&
            (row.running ? (
              <Icon name="loading" label="Running" spin />
            ) : (
              <Icon name={row.icon ?? KINDS[row.kind].icon} />
            ))}
        </span>
      ))}
    </span>
  );
}
