import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallView, RowGroup, RowKind } from '../../../src/core/accounting/rows/views.ts';
import { requestRowOf } from '../../../src/core/protocol/view.ts';
import { setFocus, useChoice, useFocus, useQuery } from '../../bridge/index.ts';
import { VirtualList } from '../../ui/index.ts';
import { COLUMNS, type Line, lookOf } from './row-look.tsx';
import { RowText } from './row-text.tsx';

/** A long list of schemas is the same in every call, and would push the messages out of sight. */
function startsFolded({ kind, rowCount }: RowGroup): boolean {
  return kind === 'tool' && rowCount > 8;
}

function linesOf(groups: RowGroup[], folded: RowKind[]): Line[] {
  return groups.flatMap((group): Line[] => {
    const heading: Line = { type: 'group', key: `group ${group.kind}`, group };
    if (folded.includes(group.kind)) return [heading];
    const more: Line[] = group.rows.length < group.rowCount ? [{ type: 'more', key: `more ${group.kind}`, group }] : [];
    return [heading, ...more, ...group.rows.map((row): Line => ({ type: 'row', key: row.key, row }))];
  });
}

/** A row is named by its content, so the one that is open stays open from call to call. */
export function Rows({ sessionId, call, onMore }: { sessionId: string; call: CallView; onMore: () => void }) {
  const wanted = requestRowOf(useFocus().selection);
  const [chosen, choose] = useChoice<Partial<Record<RowKind, boolean>>>('context', 'folded', {});
  const folded = call.groups.filter((group) => chosen[group.kind] ?? startsFolded(group)).map(({ kind }) => kind);
  const [cursor, setCursor] = useState<string>();
  const [openKey, setOpenKey] = useState<string>();
  const tallies = useQuery('ledger.rowTallies', { sessionId, seq: call.seq }).value;
  const lines = linesOf(call.groups, folded);
  const indexOf = (key: string | undefined) => lines.findIndex((line) => line.key === key);

  // Another panel has pointed at a row.
  const holder = call.groups.find(({ rows }) => rows.some(({ key }) => key === wanted))?.kind;
  useLayoutEffect(() => {
    if (!holder || wanted === cursor) return;
    if (folded.includes(holder)) choose({ ...chosen, [holder]: false });
    setCursor(wanted);
    setOpenKey(wanted);
  }, [wanted, holder]);
  // It may lie among the earlier rows, which a long request lists only on demand.
  const listed = call.groups.reduce((sum, { rows }) => sum + rows.length, 0);
  useLayoutEffect(() => {
    if (wanted !== undefined && !holder && call.groups.some(({ rows, rowCount }) => rows.length < rowCount)) onMore();
  }, [wanted, holder, listed]);

  function select(index: number): void {
    const line = lines[index];
    setCursor(line?.key);
    setFocus({ selection: { seq: call.seq, row: line?.type === 'row' ? line.key : undefined } });
  }

  function activate(index: number): void {
    const line = lines[index];
    if (!line || line.type === 'more') return onMore();
    if (line.type === 'row') return setOpenKey(line.key === openKey ? undefined : line.key);
    const { kind } = line.group;
    choose({ ...chosen, [kind]: !folded.includes(kind) });
  }

  const opened = lines[indexOf(openKey)];
  const largest = call.groups.flatMap(({ rows }) => rows).reduce((most, { tokens }) => Math.max(most, tokens), 1);
  return (
    <VirtualList
      label="Rows of the request"
      class="context-rows"
      columns={COLUMNS}
      count={lines.length}
      rowAt={(index) => lines[index]}
      lookOf={(line) => lookOf(line, { call, largest, folded, tallies })}
      selected={indexOf(cursor) < 0 ? undefined : indexOf(cursor)}
      onSelect={select}
      onActivate={activate}
      open={
        opened?.type === 'row'
          ? { index: indexOf(openKey), content: <RowText key={opened.key} {...{ sessionId, call }} row={opened.row} /> }
          : undefined
      }
    />
  );
}
