/** Why a call no longer carries a row that the one before it in its conversation did. */
import { piecesOf, unseenHeldOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { laneLabels } from '../../session/lanes.ts';
import { quotesOf } from '../../session/quotes.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf } from '../../session/side-calls.ts';
import { isObservation, readsAsSummary } from '../../session/wording.ts';
import { editLoss, type Holds } from './edits.ts';
import { successorOf } from './successor.ts';
import type { Removal } from './views.ts';

const START_CHARS = 20;
/** A summarizer is looked for among this many calls before the one that carries its summary. */
const SUMMARIZER_CALLS = 8;
/** These keep messages from us. Others keep only the head of the prompt. */
const HOLDS_MESSAGES = new Set(['previous-response', 'conversation', 'unlogged']);

export interface Explanation {
  type: Removal;
  /** Where the usual heading of its type would mislead. */
  title?: string;
  /** As a step of the story, which shows the call beside it. */
  text: string;
  /** As the verdict, which stands alone. */
  sentence: string;
  /** Only the provider can read the summary, so the verdict is that it is unseen. */
  isSealed?: boolean;
  /** What took its place. */
  successor?: Piece;
}

/** The call was billed for earlier messages that we cannot see. */
export function hidesMessages(index: SessionIndex, call: CallRecord): boolean {
  return HOLDS_MESSAGES.has(unseenHeldOf(index, call)?.type ?? '');
}

/** Without a `piece`, it was in the answer to `before`. `holds` finds what was lost, where that is only a part of it. */
export function explainRemoval(
  index: SessionIndex,
  before: CallRecord,
  call: CallRecord,
  piece?: Piece,
  holds: Holds = (text) => piece && text.includes(piece.text),
): Explanation {
  const byPerson = editLoss(index, before, call, holds);
  if (byPerson) return { type: 'edit', ...byPerson };
  const [earlier, later] = [piecesOf(index, before), piecesOf(index, call)];
  const name = piece ? nameOf(piece) : 'an answer of the model';
  const [where, when] = [`It was in ${name}`, `in call ${call.number}`];
  const changed = (successor?: Piece): Explanation => {
    const verb = successor ? 'changed' : 'removed';
    const sentence = `Your agent ${verb} ${name} ${when}, and the phrase went with the old text.`;
    return { type: 'edit', text: `${where}, which was ${verb}.`, sentence, successor };
  };
  const isMessage = ({ kind }: Piece) => kind === 'message';
  if (call.seen === 'counts' || ((!piece || isMessage(piece)) && hidesMessages(index, call))) return unseenIn(call);

  const keys = new Set(earlier.map(({ key }) => key));
  const added = later.filter(({ key }) => !keys.has(key));
  const successor =
    piece && isMessage(piece) ? successorOf(piece, earlier.filter(isMessage), later.filter(isMessage)) : undefined;
  const summary = findSummary(index, added, before, call);
  if (piece && successor && wasCut(piece, successor, earlier) && (piece.band === 'results' || successor !== summary)) {
    const sentence = successor.text.startsWith(piece.text.slice(0, START_CHARS))
      ? `Your agent shortened ${name} ${when}, and the phrase was in the part that it cut.`
      : `Your agent replaced ${name} ${when}, and the phrase is not in what it put there.`;
    return { type: 'eviction', text: `${where}, which was cut short or replaced.`, sentence, successor };
  }
  const wasSummary = (of: Piece) =>
    findSummary(index, [of], before.previous ?? before, before) !== undefined || summary?.kind === of.kind;
  if (summary && (!piece || isMessage(piece) || wasSummary(piece))) return summarized(summary, name, call);
  if (call.wire?.takesOver) {
    const taker = laneLabels(index).get(call.lane);
    const sentence = `It was in ${name}, which was not passed on when “${taker}” took over ${when}.`;
    return { type: 'boundary', text: `${where}, which the handoff did not pass on.`, sentence };
  }
  if (piece && !isMessage(piece))
    return changed(added.find(({ kind, label }) => kind === piece.kind && label === piece.label));
  if (successor) return changed(successor);
  return {
    type: 'truncation',
    text: `${where}, which was dropped from the history with nothing in its place.`,
    sentence: `It was in ${name}, which your agent dropped from its history ${when}, with nothing in its place.`,
  };
}

export function unseenIn({ seen, number, reader }: CallRecord): Explanation {
  const text =
    seen === 'counts'
      ? `Only this call’s counts were kept in ${reader.keptIn}, so the model may still have it.`
      : 'The provider holds this conversation, so the model may still have it.';
  return { type: 'unseen', text, sentence: `It cannot be seen from call ${number} on. ${text}` };
}

export function summarized(summary: Piece, name: string, call: CallRecord): Explanation {
  const [where, when] = [`It was in ${name}`, `in call ${call.number}`];
  if (summary.source?.type === 'other' && summary.source.opaque) {
    const doubt = 'It is encrypted, so the model may still have it.';
    return {
      type: 'summary',
      isSealed: true,
      text: `${where}. The provider’s summary replaced that. ${doubt}`,
      sentence: `The provider’s summary replaced ${name} ${when}. That summary is encrypted, so the model may still have the phrase.`,
      successor: summary,
    };
  }
  return {
    type: 'summary',
    text: `${where}. A summary replaced that, and does not repeat it.`,
    sentence: `${where}, which was replaced ${when} by a summary that does not repeat it.`,
    successor: summary,
  };
}

/** An agent that has no tool calls gets its results as user messages. */
function wasCut(piece: Piece, successor: Piece, earlier: Piece[]): boolean {
  if (piece.band === 'results' || piece.toolName !== undefined) return true;
  const at = earlier.findIndex(({ key }) => key === piece.key);
  const asked = earlier[at - 1];
  const followsAnswer = piece.band === 'user' && asked?.band === 'assistant';
  if (followsAnswer && isObservation(piece.text, asked.text)) return true;
  const keepsStart = successor.text.startsWith(piece.text.slice(0, START_CHARS));
  const isShorter = successor.text.length < piece.text.length * (keepsStart ? 1 : 0.5);
  return isShorter && (keepsStart || followsAnswer);
}

/** Known from how the call was placed, by its wording, or as a quotation of what a model answered since the last step. */
export function findSummary(
  index: SessionIndex,
  added: Piece[],
  before: CallRecord,
  call: CallRecord,
): Piece | undefined {
  const between = index.calls.slice(Math.max(before.number, call.number - 1 - SUMMARIZER_CALLS), call.number - 1);
  const maySummarize = (other: CallRecord) =>
    other.wire ? sideCallOf(index, other) === 'summary' : other.lane === call.lane;
  // Where lanes are given, a summarizer's call is taken for the step before.
  const answers = [...between.filter(maySummarize), ...(call.wire ? [] : [before])];
  const quotes = [call.wire?.summary ?? [], ...answers.map(({ response }) => quotesOf(response))].flat();
  const texts = added.filter(({ kind, band, toolName }) => kind !== 'tool' && band !== 'results' && !toolName);
  const isQuoting = ({ band, text }: Piece) =>
    (band !== 'assistant' || (call.wire?.summary ?? between.length > 0)) &&
    quotes.some((quote) => text.includes(quote));
  return (
    texts.find(({ band }) => band === 'summary') ??
    texts.find(isQuoting) ??
    texts.find(({ text, kind }) => readsAsSummary(text, kind === 'system'))
  );
}

/** A row as a sentence names it. */
export function nameOf({ kind, band, label, toolName }: Piece): string {
  if (kind === 'system') return `the system prompt (${label})`;
  if (kind === 'tool') return `the schema of ${label}`;
  if (band === 'results') return `the result of ${toolName ?? 'a tool'}`;
  if (toolName) return `the arguments of ${toolName}`;
  if (band === 'summary') return 'a summary';
  // Programs also write in the model's name.
  if (band === 'assistant') return label === 'reasoning' ? 'the model’s reasoning' : 'an assistant message';
  return band === 'user' ? 'a user message' : 'a system message';
}
