import { useLayoutEffect, useState } from 'preact/hooks';
import type { CallView, RowGroup, RowKind, RowView } from '../../../src/xray/context/views.ts';
import { client, runCommand, setFocus, useFocus, useQuery, useViewState } from '../../bridge/index.ts';
import {
  Badge,
  Cell,
  formatCount,
  formatShare,
  formatUsd,
  Icon,
  Loaded,
  plural,
  type RowLook,
  TextBlock,
  VirtualList,
} from '../../ui/index.ts';
import { EditorButton } from '../../xray/editor-button.tsx';
import { BANDS } from './bands.ts';

export const WHOLE_TEXT_CHARS = 64_000_000;

const GROUPS: Record<RowKind, string> = {
  system: 'System prompt',
  tool: 'Tool schemas',
  message: 'Messages',
  overhead: 'Overhead',
  unseen: 'Unseen',
};

type Line = { key: string } & ({ type: 'group' | 'more'; group: RowGroup } | { type: 'row'; row: RowView });

const header = (
  <>
    <Cell heading class="list-main">
      Row
    </Cell>
    <Cell heading class="context-bar" title="The hatched part was read from the cache.">
      Size
    </Cell>
    <Cell heading class="number context-tokens">
      Tokens
    </Cell>
    <Cell heading class="number context-cached">
      Cached
    </Cell>
    <Cell heading class="number context-share">
      Share
    </Cell>
    <Cell heading class="number context-cost" title="What this call paid for the row">
      Cost
    </Cell>
  </>
);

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
  const wanted = useFocus().selection?.row;
  const [chosen, choose] = useViewState<Partial<Record<RowKind, boolean>>>('context.folded', {});
  const folded = call.groups.filter((group) => chosen[group.kind] ?? startsFolded(group)).map(({ kind }) => kind);
  const [cursor, setCursor] = useState<string>();
  const [openKey, setOpenKey] = useState<string>();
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
      header={header}
      count={lines.length}
      renderRow={(index) => lines[index] && lookOf(lines[index], call, largest, folded)}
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

function lookOf(line: Line, call: CallView, largest: number, folded: RowKind[]): RowLook {
  const figures = ({ tokens, cached, usd }: RowGroup | RowView) => (
    <>
      <Cell class="context-bar">
        {line.type === 'row' && (
          <span class="size-bar" style={{ width: `${(100 * tokens) / largest}%` }}>
            <span class="swatch" data-cached="true" style={{ flexGrow: cached }} />
            <span class="swatch" style={{ flexGrow: tokens - cached }} />
          </span>
        )}
      </Cell>
      <Cell class="number context-tokens">{formatCount(tokens)}</Cell>
      <Cell class="number context-cached muted">{cached > 0 && formatCount(cached)}</Cell>
      <Cell class="number context-share muted">{formatShare(tokens / call.tokens)}</Cell>
      <Cell class="number context-cost muted">{usd === null ? '–' : formatUsd(usd, 6)}</Cell>
    </>
  );
  if (line.type === 'row') {
    const { row } = line;
    const cells = (
      <>
        <Cell class="list-main context-name">
          <span class="swatch" />
          <span class="context-label clip">{row.label}</span>
          {row.isNew && call.previousSeq !== undefined && !['overhead', 'unseen'].includes(row.kind) && (
            <Badge tone="good">new</Badge>
          )}
          {row.held && <Badge title="It is not in the request: the provider held it from an earlier call.">held</Badge>}
          {row.key === call.cacheBreak?.rowKey && <Badge tone="warning">cache ends</Badge>}
          <span class="clip muted">{row.preview}</span>
        </Cell>
        {figures(row)}
      </>
    );
    return { cells, attributes: { 'data-kind': BANDS[row.band].kind, 'data-band': row.band, 'aria-level': 2 } };
  }
  const { group } = line;
  if (line.type === 'more') {
    return {
      cells: (
        <Cell class="list-main context-name link-button">
          Show more of the {plural(group.rowCount - group.rows.length, 'earlier row')}
        </Cell>
      ),
    };
  }
  const cells = (
    <>
      <Cell class="list-main">
        <Icon name={folded.includes(group.kind) ? 'chevron-right' : 'chevron-down'} />
        {GROUPS[group.kind]} <span class="muted">{formatCount(group.rowCount)}</span>
      </Cell>
      {figures(group)}
    </>
  );
  return {
    cells,
    attributes: {
      'data-group': group.kind,

      'aria-level': 1,
      'aria-expanded': !folded.includes(group.kind),
    },
  };
}

function RowText({ sessionId, call, row }: { sessionId: string; call: CallView; row: RowView }) {
  const params = { sessionId, seq: call.seq, key: row.key };
  const query = useQuery('context.row', params);

  async function openWhole(): Promise<void> {
    const { text } = await client.query('context.row', { ...params, limit: WHOLE_TEXT_CHARS });
    await runCommand('agentXray.openText', { title: `Call ${call.number}: ${row.label}`, text });
  }

  return (
    <Loaded query={query}>
      {({ text, totalChars }) => (
        <>
          <TextBlock plain label={row.label}>
            {text.replace(/^\n+/, '')}
          </TextBlock>
          <div class="row-text-bar">
            <span class="muted">
              {text.length < totalChars && `The first ${formatCount(text.length)} of `}
              {plural(totalChars, 'character')}
            </span>
            <EditorButton label="Open in the editor" open={openWhole} />
          </div>
        </>
      )}
    </Loaded>
  );
}
