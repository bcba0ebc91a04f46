import { useId } from 'preact/hooks';
import type { PhraseView, Strip, StripCell } from '../../../src/core/answers/why/views.ts';
import { setFocus, useFocus } from '../../bridge/index.ts';
import { ACROSS, formatCount, Icon, MARK_ICONS, plural, stepTo } from '../../ui/index.ts';
import { showInContext } from '../findings/show-in-context.ts';

const WIDEST_CELL_PX = 28;

const STATES: Record<StripCell['state'], string> = {
  carried: 'carried it',
  written: 'wrote it',
  absent: 'without it',
};

/** A strip for each lane. All share one axis, the session's calls in order, so that they can be read against each other. */
export function Strips({ view: { strips, calls, moreLanes } }: { view: PhraseView }) {
  return (
    <section class="stack" aria-label="Calls">
      <div class="strips">
        {strips.map((strip) => (
          <LaneStrip key={strip.lane} strip={strip} total={calls} />
        ))}
      </div>
      <div class="strip-legend legend">
        {Object.entries(STATES).map(([state, words]) => (
          <span key={state}>
            <span class="strip-cell" data-state={state} /> {words}
          </span>
        ))}
        {strips.some(({ cells }) => cells.some(({ abandoned }) => abandoned)) && (
          <span>
            <span class="strip-cell" data-state="carried" data-abandoned="true" /> rewound
          </span>
        )}
        {strips.some(({ cells }) => cells.some(({ edited }) => edited)) && (
          <span>
            <Icon name={MARK_ICONS.edited} /> edited
          </span>
        )}
        {moreLanes > 0 && <span>It is in {plural(moreLanes, 'more lane')} too.</span>}
      </div>
    </section>
  );
}

function LaneStrip({ strip: { name, depth, cells, calls, carried }, total }: { strip: Strip; total: number }) {
  const id = useId();
  const seq = useFocus().selection?.seq;
  const selected = cells.findIndex(({ selection }) => selection.seq === seq);

  function handleKey(event: KeyboardEvent): void {
    const current = cells[selected];
    if (event.key === 'Enter' && current) return showInContext(current.selection);
    const next = cells[stepTo(event, selected, cells.length, ACROSS) ?? -1];
    if (next) setFocus({ selection: next.selection });
  }

  function drawCell({ firstCall, lastCall, state, abandoned, edited, selection }: StripCell, at: number) {
    const which = firstCall === lastCall ? `Call ${firstCall}` : `Calls ${firstCall} to ${lastCall}`;
    const words = `${which}: ${STATES[state]}${edited ? ', edited' : ''}${abandoned ? ', on a branch that was left' : ''}`;
    const share = (count: number) => `${(100 * count) / total}%`;
    return (
      <span
        key={firstCall}
        id={`${id}-${at}`}
        role="option"
        class="strip-cell"
        title={words}
        aria-label={words}
        aria-selected={at === selected}
        data-state={state}
        data-abandoned={abandoned}
        style={{ left: share(firstCall - 1), width: `calc(${share(lastCall - firstCall + 1)} - 1px)` }}
        onClick={() => setFocus({ selection })}
        onDblClick={() => showInContext(selection)}
      >
        {edited && <Icon name={MARK_ICONS.edited} />}
      </span>
    );
  }

  return (
    <>
      <span class="clip" title={name} style={{ paddingLeft: `${depth * 10}px` }}>
        {name}
      </span>
      <span class="number muted">
        {formatCount(carried)}/{formatCount(calls)}
      </span>
      <div
        class="strip"
        role="listbox"
        tabIndex={0}
        aria-label={`Calls of ${name}`}
        aria-orientation="horizontal"
        aria-activedescendant={selected < 0 ? undefined : `${id}-${selected}`}
        style={{ maxWidth: `${total * WIDEST_CELL_PX}px` }}
        onKeyDown={handleKey}
      >
        {cells.map(drawCell)}
      </div>
    </>
  );
}
