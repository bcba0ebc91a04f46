/** Follows what the user said through a conversation: when it left, and whether it had to be got again. */
import { lifetimesOf } from '../../accounting/bill/lifetimes.ts';
import { piecesOf } from '../../accounting/rows/layouts.ts';
import type { Piece } from '../../accounting/rows/pieces.ts';
import { Memo } from '../../session/memo.ts';
import type { CallRecord } from '../../session/records.ts';
import type { SessionIndex } from '../../session/session-index.ts';
import { sideCallOf, stepBefore } from '../../session/side-calls.ts';
import { isObservation } from '../../session/wording.ts';
import { type Explanation, explainRemoval, findSummary } from '../why/removal.ts';
import type { Removal } from '../why/views.ts';
import { findSpecific, type Sentence, sentencesOf, type Specific } from './specifics.ts';

/** Only this many are followed, which bounds the work for one call. */
const MOST_FOLLOWED = 60;
const MANY_ROWS = 20;
const PHRASE_CHARS = 60;
/** A shorter specific turns up in a tool's result by chance. */
const DISTINCT_CHARS = 3;
const ASKS = /\b(?:what|which|who|where|remind|provide|give|tell|confirm|repeat|resend|share|again)\b/;

/** Some of a sentence of the user's that its conversation no longer has. */
export interface Loss {
  sentence: string;
  specifics: Specific[];
  saidIn: CallRecord;
  lostIn: CallRecord;
  cause: Extract<Removal, 'summary' | 'eviction' | 'truncation' | 'boundary'>;
  /** Text that the call before held, and `lostIn` does not. */
  phrase: string;
  again?: { how: 'fetched' | 'asked' | 'repeated'; call: CallRecord; tool?: string };
}

/** Its message is gone, but another row may still repeat it. */
type Orphan = Pick<Loss, 'sentence' | 'specifics' | 'saidIn'> & { piece: Piece };

const sentences = new Memo<Piece, Sentence[]>();

type MayDrop = (step: CallRecord, call: CallRecord) => boolean;

/** Says, without reading them, whether a call may lack a message of the step before: some call since was the last to carry one. */
export function dropsOf(index: SessionIndex): MayDrop {
  const messages = [...lifetimesOf(index).rows.values()].filter(({ kind }) => kind === 'message');
  const lasts = new Set(messages.map(({ last }) => last));
  // A side call may carry a message after the agent has let it go.
  let count = 0;
  const sideLasts = index.calls.map(
    (call) => (count += Number(lasts.has(call) && sideCallOf(index, call) !== undefined)),
  );
  return (step, call) =>
    lasts.has(step) ||
    sideLasts[step.number - 1] !== sideLasts[call.number - 1] ||
    // A refused request is not counted among those that carried anything.
    (!step.response.usage && lasts.has(step.previous ?? step)) ||
    call.wire?.hasOnlyGrown === false;
}

export function lossesIn(index: SessionIndex, conversation: CallRecord[], mayDrop: MayDrop): Loss[] {
  const losses: Loss[] = [];
  let orphans: Orphan[] = [];
  for (const [at, call] of conversation.entries()) {
    const step = conversation[at - 1];
    if (!step) continue;
    if (mayDrop(step, call)) {
      const drop = new Drop(index, step, call);
      orphans = [...orphans.slice(-MOST_FOLLOWED), ...drop.orphans(conversation)].flatMap((orphan) => {
        const { kept, loss } = drop.sift(orphan);
        if (loss) losses.push(loss);
        return kept.length > 0 ? { ...orphan, specifics: kept } : [];
      });
    }
    const open = losses
      .toSpliced(MOST_FOLLOWED / 2, Math.max(0, losses.length - MOST_FOLLOWED))
      .filter(({ again }) => !again);
    if (open.length > 0) noteReturns(index, step, call, open);
  }
  return losses;
}

/** Two neighbouring requests, of which the later lacks something. */
class Drop {
  private readonly index: SessionIndex;
  private readonly step: CallRecord;
  private readonly call: CallRecord;
  private readonly before: Piece[];
  private readonly after: Piece[];
  private readonly dropped: Piece[];
  private readonly added: Piece[];
  /** Where many rows went at once, they went for one reason. */
  private wholesale?: Explanation;
  private left?: { text: string; summary: string };

  constructor(index: SessionIndex, step: CallRecord, call: CallRecord) {
    this.index = index;
    this.step = step;
    this.call = call;
    this.before = piecesOf(index, step);
    this.after = piecesOf(index, call);
    const [had, has] = [new Set(this.before.map(({ key }) => key)), new Set(this.after.map(({ key }) => key))];
    this.dropped = this.before.filter(({ key }) => !has.has(key));
    this.added = this.after.filter(({ key }) => !had.has(key));
  }

  orphans(conversation: CallRecord[]): Orphan[] {
    return this.dropped.flatMap((piece) => {
      if (piece.band !== 'user' || piece.source?.type !== 'text') return [];
      const found = sentences.get(piece, () => sentencesOf(this.newTextOf(piece)));
      if (found.length === 0) return [];
      const saidIn = this.firstWith(piece, conversation);
      if (!this.isTyped(piece, saidIn) || !this.causeOf(piece)) return [];
      return found.map(({ text, specifics }) => ({ sentence: text, specifics, saidIn, piece }));
    });
  }

  sift({ piece, ...orphan }: Orphan): { kept: Specific[]; loss?: Loss } {
    this.left ??= {
      text: this.after
        .map(({ text, kind }) => (kind === 'overhead' ? '' : text))
        .join('\n')
        .toLowerCase(),
      summary: findSummary(this.index, this.added, this.step, this.call)?.text.toLowerCase() ?? '',
    };
    const { text, summary } = this.left;
    const kept = orphan.specifics.filter(
      (each) => findSpecific(each, text) >= 0 || findSpecific(each, summary, true) >= 0,
    );
    const specifics = orphan.specifics.filter((each) => !kept.includes(each));
    const [first] = specifics;
    if (!first) return { kept };
    const isOwn = this.dropped.includes(piece);
    const holder = isOwn
      ? piece
      : this.dropped.find((each) => findSpecific(first, each.text.toLowerCase(), each.band !== 'results') >= 0);
    const cause = holder && this.causeOf(holder);
    if (!holder || !cause) return { kept };
    const phrase = isOwn ? orphan.sentence : wordsAt(holder.text, findSpecific(first, holder.text.toLowerCase(), true));
    return { kept, loss: { ...orphan, specifics, lostIn: this.call, cause, phrase } };
  }

  /** Where a conversation is sent as one text, the user has added only what follows the last answer. */
  private newTextOf({ text }: Piece): string {
    const isOneText = this.before.filter(({ kind }) => kind === 'message').length === 1;
    const answer = isOneText ? stepBefore(this.index, this.step)?.response.text.trim() : undefined;
    if (!answer || !text.includes(answer)) return text;
    const added = text.slice(text.lastIndexOf(answer) + answer.length);
    return isObservation(added.trimStart(), answer) ? '' : added;
  }

  /** A side call or another conversation may have had the same text before this one did. */
  private firstWith({ key }: Piece, conversation: CallRecord[]): CallRecord {
    const first = lifetimesOf(this.index).rows.get(key)?.first;
    if (first?.lane === this.step.lane && !sideCallOf(this.index, first)) return first;
    const calls = conversation.filter(({ seq }) => seq >= (first?.seq ?? 0) && seq <= this.step.seq);
    let [low, high] = [0, calls.length - 1];
    // It is most often the very next call.
    for (let at = 0; low < high; at = (low + high) >> 1) {
      if (piecesOf(this.index, calls[at] ?? this.step).some((piece) => piece.key === key)) high = at;
      else low = at + 1;
    }
    return calls[low] ?? this.step;
  }

  /** Programs also write in the user's name: results, reminders beside results, summaries, and a command's expansion. */
  private isTyped(piece: Piece, saidIn: CallRecord): boolean {
    const earlier = this.before.slice(0, this.before.indexOf(piece)).findLast(({ band }) => band !== 'user');
    if (saidIn.reader.isAgentLog)
      return [...this.index.turns.values()].some(({ text }) => text.includes(piece.text.trim()));
    if (earlier?.band === 'results' || isObservation(piece.text, earlier?.band === 'assistant' ? earlier.text : ''))
      return false;
    return !saidIn.previous || findSummary(this.index, [piece], saidIn.previous, saidIn) === undefined;
  }

  /** Undefined where it went on purpose, or may not have gone at all. */
  private causeOf(piece: Piece): Loss['cause'] | undefined {
    const explained = this.wholesale ?? explainRemoval(this.index, this.step, this.call, piece);
    const { type, successor } = explained;
    if (this.dropped.length > MANY_ROWS && type !== 'eviction' && type !== 'edit') this.wholesale = explained;
    if (type === 'summary') return explained.isSealed ? undefined : type;
    if (type === 'boundary') return type;
    if (type === 'truncation') return this.wentBack() ? undefined : type;
    if (type !== 'eviction' || !successor) return undefined;
    // A program adds what it retrieved to the latest prompt alone, and then sends the prompt as it was typed.
    const typed = successor.text.trim();
    const rest = piece.text.replace(typed, '');
    const wasAdded =
      piece.band === 'user' && rest !== piece.text && (!piece.text.startsWith(typed) || /^\s*\n/.test(rest));
    return wasAdded ? undefined : type;
  }

  /** The end of the conversation was taken back, where a window takes its start. */
  private wentBack(): boolean {
    const answer = this.step.response;
    const isAnswer = ({ band, text, toolName }: Piece) =>
      band === 'assistant' &&
      (toolName ? answer.toolCalls.some(({ name }) => name === toolName) : text.trim() === answer.text.trim());
    const last = this.before.findLast(({ kind }) => kind === 'message');
    const [only, second] = this.after.filter(({ kind }) => kind === 'message');
    // With a single message left, there is no earlier point that it could have gone back to.
    if (this.step.wire && !second && !this.before.some(({ key }) => key === only?.key)) return false;
    return last !== undefined && this.dropped.includes(last) && !this.after.some(isAnswer);
  }
}

function wordsAt(text: string, at: number): string {
  const [line = ''] = text.slice(at, at + PHRASE_CHARS).split('\n');
  return (line.length < PHRASE_CHARS ? line : line.replace(/\s+\S*$/, '')).toWellFormed();
}

/** Looks at what a call adds to its conversation, and at its answer. */
function noteReturns(index: SessionIndex, step: CallRecord, call: CallRecord, losses: Loss[]): void {
  const pieces = piecesOf(index, call);
  const fresh = pieces.slice(pieces.findLastIndex(({ band }) => band === 'assistant') + 1);
  const added = fresh
    .filter(({ band }) => band === 'results' || band === 'user')
    .map((piece) => ({ piece, text: piece.text.toLowerCase() }));
  const questions = (call.response.text.toLowerCase().match(/[^.!?\n]{1,300}\?/g) ?? []).filter((question) =>
    ASKS.test(question),
  );
  for (const loss of losses) {
    const distinct = loss.specifics.filter(
      ({ text, isInstruction }) => text.length >= DISTINCT_CHARS && !isInstruction,
    );
    const isBack = ({ piece, text }: (typeof added)[number]) =>
      (piece.band === 'user' ? loss.specifics : distinct.map((each) => ({ ...each, stems: [] }))).some(
        (each) => findSpecific(each, text) >= 0,
      );
    const back = loss.lostIn === call ? undefined : added.find(isBack)?.piece;
    const isAskedFor = ({ cue }: Specific) => cue !== undefined && questions.some((question) => question.includes(cue));
    if (back && (back.band === 'results' || isObservation(back.text, step.response.text)))
      loss.again = { how: 'fetched', call, tool: back.toolName };
    else if (back)
      loss.again = step.response.text.includes('?') ? { how: 'asked', call: step } : { how: 'repeated', call };
    else if (loss.specifics.some(isAskedFor)) loss.again = { how: 'asked', call };
  }
}
