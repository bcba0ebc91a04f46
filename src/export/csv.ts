/** The bill as a table for a spreadsheet: one line for each attempt, on every branch, and one for each thing unread. */
import { type Charge, cacheReadOf, chargesOf } from '../core/accounting/bill/cost.ts';
import { groupByTurn } from '../core/accounting/bill/groups.ts';
import { errorOf, marksOf, shownStateOf } from '../core/accounting/bill/marks.ts';
import { describeUnread, type UnreadItem, unreadItemsOf } from '../core/accounting/bill/unread.ts';
import { laneLabels } from '../core/session/lanes.ts';
import { durationOf } from '../core/session/records.ts';
import type { SessionIndex } from '../core/session/session-index.ts';

const COLUMNS = [
  'call',
  'kind',
  'turn',
  'lane',
  'branch',
  'started_at',
  'api',
  'model',
  'status',
  'state',
  'input_tokens',
  'cache_read_tokens',
  'cache_write_tokens',
  'output_tokens',
  'reasoning_tokens',
  'cost_usd',
  'spent_usd',
  'first_token_ms',
  'duration_ms',
  'tool_calls',
  'error',
  'request_edit',
  'answer_edit',
  'replayed',
] as const;

/** What is not known is an empty cell. */
type Cell = string | number | null | undefined;

/** A spreadsheet runs a cell that starts with one of these, even after blanks or in their full-width forms. */
const FORMULA_START = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/;

type Cells = Partial<Record<(typeof COLUMNS)[number], Cell>>;

function cellsOf(index: SessionIndex, group: string, charge: Charge): Cells {
  const { exchange, usage, usd } = charge;
  const { call, untimed } = exchange;
  const marks = marksOf(exchange);
  return {
    call: call?.number,
    kind: call ? (exchange.purpose ?? 'completion') : 'image',
    turn: group,
    lane: laneLabels(index).get(exchange.lane) ?? exchange.lane,
    branch: exchange.branch,
    started_at: untimed ? null : new Date(exchange.at).toJSON(),
    api: call?.reader.api,
    model: charge.model,
    status: exchange.http?.status,
    state: shownStateOf(charge),
    input_tokens: usage?.input,
    cache_read_tokens: cacheReadOf(charge),
    cache_write_tokens: usage?.cacheWrite,
    output_tokens: usage?.output,
    reasoning_tokens: usage?.reasoning,
    cost_usd: usd,
    spent_usd: charge.spent ? usd : 0,
    first_token_ms: call?.firstTokenMs,
    duration_ms: durationOf(exchange),
    tool_calls: call?.response.toolCalls.map(({ name }) => name).join(' '),
    error: errorOf(exchange),
    request_edit: marks?.request,
    answer_edit: marks?.answer,
    replayed: marks?.replayed && 'true',
  };
}

function unreadCells({ source, ...unread }: UnreadItem): Cells {
  if ('message' in source) return { kind: 'unread', state: unread.reason, error: source.message };
  return {
    kind: 'unread',
    branch: source.branch,
    started_at: source.untimed ? null : new Date(source.at).toJSON(),
    status: source.http?.status,
    state: unread.reason,
    duration_ms: durationOf(source),
    error: `Not counted: ${describeUnread([{ ...unread, count: 1 }]).join('')}.`,
  };
}

function writeCell(cell: Cell): string {
  if (typeof cell === 'number') return cell.toLocaleString('en-US', { useGrouping: false, maximumFractionDigits: 10 });
  // Control characters would reach the terminal when this is printed.
  const printable = (cell ?? '').replace(/[^\P{Cc}\t\r\n]/gu, '\uFFFD');
  const text = FORMULA_START.test(printable) ? `'${printable}` : printable;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function exportCsv(index: SessionIndex): string {
  const groups = groupByTurn(index, chargesOf(index), (charge) => charge.exchange);
  const unread = new Map(unreadItemsOf(index).map((item) => [item.source, item]));
  const charged = groups.flatMap(({ label, items }) =>
    items.map((charge) => {
      const cells = cellsOf(index, label, charge);
      // It has a line already, which then says what is missing.
      const item = unread.get(charge.exchange);
      unread.delete(charge.exchange);
      cells.error ??= item && unreadCells(item).error;
      return { seq: charge.exchange.seq, cells };
    }),
  );
  const rows = [...charged, ...[...unread.values()].map((item) => ({ seq: item.source.seq, cells: unreadCells(item) }))]
    .toSorted((a, b) => a.seq - b.seq)
    .map(({ cells }) => cells);
  const lines = [COLUMNS, ...rows.map((row) => COLUMNS.map((column) => row[column]))];
  return lines.map((cells) => `${cells.map(writeCell).join(',')}\r\n`).join('');
}
