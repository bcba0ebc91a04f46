import type { Row } from './rows.ts';

/** The row of the tool call that the result at this position answers. Without ids, results come in the order of their calls. */
export function askerOf(rows: Row[], position: number): Row | undefined {
  const result = rows[position];
  if (result?.band !== 'results') return undefined;
  const isCall = (row?: Row) => row?.band === 'assistant' && row.toolName !== undefined;
  let at = position - 1;
  if (result.toolCallId) {
    while (at >= 0 && !(isCall(rows[at]) && rows[at]?.toolCallId === result.toolCallId)) at--;
    return rows[at];
  }

  const isOfTool = (row: Row) => result.toolName === undefined || row.toolName === result.toolName;
  while (rows[at]?.band === 'results') at--;
  const end = at + 1;
  while (rows[at]?.band === 'assistant') at--;
  const answered = rows.slice(end, position).filter(isOfTool).length;
  return rows.slice(at + 1, end).filter((row) => isCall(row) && isOfTool(row))[answered];
}
