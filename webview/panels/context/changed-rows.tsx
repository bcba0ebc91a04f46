import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ChangesView, RowChange } from '../../../src/core/accounting/rows/views.ts';
import { setFocus, useFocus } from '../../bridge/index.ts';
import { Badge, type Column, formatCount, stepTo, Table } from '../../ui/index.ts';
import { BANDS } from './bands.ts';
import { Difference } from './cache-miss.tsx';
import { RowText } from './row-text.tsx';

const TONES = { added: 'good', dropped: 'error', altered: 'warning' } as const;
const DOWNWARDS = { back: 'ArrowUp', forward: 'ArrowDown', page: 10 };

const growthOf = (row: RowChange) => row.tokensAfter - row.tokensBefore;

const CHANGE: Column<RowChange> = {
  title: 'Change',
  cell: ({ change }) => <Badge tone={TONES[change]}>{change}</Badge>,
  sortBy: ({ change }) => change,
};

const TOKENS: Column<RowChange> = {
  title: 'Tokens',
  numeric: true,
  sortBy: growthOf,
  cell: (row) => `${growthOf(row) < 0 ? '−' : '+'}${formatCount(Math.abs(growthOf(row)))}`,
};

/** As in the other lists, the arrows select a row, and a click or Enter also opens it. */
export function ChangedRows({ sessionId, view }: { sessionId: string; view: ChangesView }) {
  const { changes, previous, seq } = view;
  const { selection } = useFocus();
  const selected = changes.find(({ key }) => key === selection?.row);
  const [openKey, setOpenKey] = useState(selected?.key);
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    root.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: 'nearest' });
  }, [selected?.key]);

  function handleKey(event: KeyboardEvent): void {
    const names = [...(root.current?.querySelectorAll<HTMLElement>('.change-name') ?? [])];
    if (event.key === 'Escape') {
      names.find(({ ariaExpanded }) => ariaExpanded === 'true')?.focus();
      return setOpenKey(undefined);
    }
    const at = names.indexOf(event.target as HTMLElement);
    const next = at < 0 ? undefined : names[stepTo(event, at, names.length, DOWNWARDS) ?? -1];
    if (!next) return;
    next.focus();
    setFocus({ selection: { seq, row: next.dataset.key } });
  }

  function cell(row: RowChange) {
    const { key, band, label, preview, difference, change } = row;
    const isOpen = key === openKey;
    return (
      <>
        <button
          type="button"
          class="change-name"
          data-kind={BANDS[band].kind}
          data-key={key}
          tabIndex={row === (selected ?? changes[0]) ? 0 : -1}
          aria-current={row === selected}
          aria-expanded={isOpen}
          onClick={() => {
            setFocus({ selection: { seq, row: key } });
            setOpenKey(isOpen ? undefined : key);
          }}
        >
          <span class="swatch" />
          <span class="context-label clip">{label}</span>
          <span class="clip muted">{preview}</span>
        </button>
        {difference && <Difference difference={difference} />}
        {isOpen && (
          <div class="change-text">
            <RowText sessionId={sessionId} call={change === 'dropped' && previous ? previous : view} row={row} />
          </div>
        )}
      </>
    );
  }

  return (
    <div ref={root} class="changed-rows" onKeyDown={handleKey}>
      <Table
        label="Changed rows"
        columns={[CHANGE, { title: 'Row', cell }, TOKENS]}
        rows={changes}
        keyOf={({ change, key }) => change + key}
      />
    </div>
  );
}
