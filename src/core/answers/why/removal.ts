/** Why a call no longer carries a row that the one before it in its conversation did. */
import { compareRows, likeness, sentRows } from '../../accounting/rows/compare.ts';
import { layoutOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { type Row, rowsOf } from '../../accounting/rows/rows.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import type { Removal } from './views.ts';

const SHORTEST_SUMMARY_CHARS = 40;

export interface Explanation {
  type: Removal;
  text: string;
  /** The row that took its place. */
  rowKey?: string;
}

export function explainRemoval(index: SessionIndex, before: CallRecord, call: CallRecord, piece: Piece): Explanation {
  const earlier = sentRows(rowsOf(index, before));
  const rows = sentRows(rowsOf(index, call));
  const { origins } = compareRows(earlier, rows);
  const successor = rows.find((row) => origins.get(row)?.key === piece.key);
  const keys = new Set(earlier.map(({ key }) => key));
  const summary = rows.find((row) => !keys.has(row.key) && isSummary(index, row, before, call));

  const where = `It was in ${nameOf(piece)}`;
  if (successor && (piece.toolCallId || (piece.band === 'results' && !summary))) {
    return { type: 'eviction', text: `${where}, which was cut short or replaced.`, rowKey: successor.key };
  }
  if (summary && piece.kind === 'message') {
    const isSealed = layoutOf(index, call).slots.some(
      ({ piece: { key, source } }) => key === summary.key && source?.type === 'other' && source.opaque,
    );
    const text = isSealed
      ? `${where}. The provider’s summary replaced that. It is encrypted, so the model may still have it.`
      : `${where}. A summary replaced that, and does not repeat it.`;
    return { type: 'summary', text, rowKey: summary.key };
  }
  if (piece.kind === 'message' && layoutOf(index, call).held && !rows.some(({ held }) => held)) {
    return { type: 'unseen', text: 'The provider holds this conversation, so the model may still have it.' };
  }
  if (piece.kind !== 'message' || (successor && isEdit(piece, successor, earlier, rows))) {
    return { type: 'edit', text: `${where}, which was ${successor ? 'changed' : 'removed'}.`, rowKey: successor?.key };
  }
  return { type: 'truncation', text: `${where}, which was dropped from the history with nothing in its place.` };
}

/** In a sliding window, another message comes to stand in the same place. That is no new version of it. */
function isEdit(piece: Piece, successor: Row, earlier: Row[], rows: Row[]): boolean {
  const keptItsPlace = (row: Row, at: number) => row.kind === 'message' && earlier[at]?.key === row.key;
  const grew = rows.length > earlier.length;
  return grew || rows.some(keptItsPlace) || likeness(piece.text, successor.text) >= 0.5;
}

/** Known by its wording, or as a prompt that quotes what a model answered since the conversation's last step. */
function isSummary(index: SessionIndex, row: Row, before: CallRecord, call: CallRecord): boolean {
  if (row.band === 'summary') return true;
  const isPrompt = row.band === 'user' || row.band === 'instructions';
  if (!isPrompt && (row.band !== 'assistant' || row.toolName)) return false;
  return index.calls.slice(before.number - (isPrompt ? 1 : 0), call.number - 1).some(({ response, lane }) => {
    const answer = response.text.trim();
    const isSubagent = index.lanes.get(lane)?.parent?.id === call.lane;
    return !isSubagent && answer.length >= SHORTEST_SUMMARY_CHARS && row.text.includes(answer);
  });
}

/** A row as a sentence names it. */
export function nameOf({ kind, band, label, toolName }: Piece): string {
  if (kind === 'system') return `the system prompt (${label})`;
  if (kind === 'tool') return `the schema of ${label}`;
  if (band === 'results') return `the result of ${toolName ?? 'a tool'}`;
  if (toolName) return `the arguments of ${toolName}`;
  if (band === 'summary') return 'a summary';
  if (band === 'assistant') return label === 'reasoning' ? 'the model’s reasoning' : 'an answer of the model';
  return band === 'user' ? 'a user message' : 'a system message';
}
