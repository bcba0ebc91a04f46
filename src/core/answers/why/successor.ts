/** Finds what a program put in the place of a message. Some APIs give a result no id, so its neighbours have to tell. */
import type { Piece } from '../../accounting/rows/pieces.ts';
import { sumOf } from '../../accounting/tokens/apportion.ts';

const NEIGHBOURS = 3;
const TRIED_PLACES = 4;
const START_CHARS = 24;

/** `before` and `after` are the messages of two requests, and only `before` has the piece. */
export function successorOf(piece: Piece, before: Piece[], after: Piece[]): Piece | undefined {
  const copies = new Map<string, number>();
  for (const { key } of after) copies.set(key, (copies.get(key) ?? 0) + 1);
  for (const { key } of before) copies.set(key, (copies.get(key) ?? 0) - 1);
  // Where a user says the same again and again, a window slides one of those prompts into its place.
  const slidIn = ({ band, text }: Piece) =>
    band === 'user' && after.length <= before.length && before.some((each) => each.text === text);
  // Every cleared result may read alike, so one is new if there are more of it than there were.
  const mayReplace = (other: Piece) =>
    other.label === piece.label &&
    other.toolCallId === piece.toolCallId &&
    (copies.get(other.key) ?? 0) >= 0 &&
    other.key !== piece.key &&
    !slidIn(other);
  const isNew = (other: Piece) => mayReplace(other) && copies.get(other.key) !== 0;

  const at = before.findIndex(({ key }) => key === piece.key);
  const shift = shiftOf(before, after, at);
  const placed = shift === undefined ? undefined : after[at + shift];
  // What follows the last answer has only now been added.
  const isOld = shift !== undefined && at + shift < after.findLastIndex(({ band }) => band === 'assistant');
  if (placed && isOld && mayReplace(placed)) return placed;
  if (placed && isNew(placed) && at > 0 && at === before.length - 1 && piece.band === 'user') return placed;

  const start = piece.text.slice(0, START_CHARS);
  const isShortened = ({ text }: Piece) => text.length < piece.text.length * 0.75 && text.startsWith(start);
  const isOnlyCall =
    !!piece.toolCallId && before.filter(({ toolCallId }) => toolCallId === piece.toolCallId).length <= 2;
  const keepsCall =
    isOnlyCall && after.some((other) => other.toolCallId === piece.toolCallId && copies.get(other.key) === 0);
  const last = after.findLastIndex(({ band }) => band === 'assistant');
  const wasAnswered = (position: number) =>
    position < last || (after.length <= before.length && shift === 0 && at === position);
  return after.find((other, position) => isNew(other) && (keepsCall || isShortened(other)) && wasAnswered(position));
}

/** How far the messages around a place have moved: the shift under which the most of them are as they were. */
function shiftOf(before: Piece[], after: Piece[], at: number): number | undefined {
  const shifts = new Set([0]);
  for (let near = Math.max(0, at - NEIGHBOURS); near <= at + NEIGHBOURS; near++) {
    const places = after.flatMap(({ key }, place) => (key === before[near]?.key ? place : []));
    const closest = places.sort((a, b) => Math.abs(a - near) - Math.abs(b - near)).slice(0, TRIED_PLACES);
    for (const place of closest) shifts.add(place - near);
  }
  const alike = Map.groupBy(before, ({ key }) => key);
  let best: { shift: number; kept: number } | undefined;
  for (const shift of shifts) {
    const isKept = ({ key }: Piece, place: number) => after[place + shift]?.key === key;
    // One that recurs fits under many shifts, and the first may be pinned.
    const kept = sumOf(
      before.filter((each, place) => place > 0 && isKept(each, place)),
      ({ key }) => 1 / (alike.get(key)?.length ?? 1),
    );
    // A first message that is pinned stays where it is while a window slides behind it, and so proves nothing.
    const proves = before.some(
      (each, place) => Math.abs(place - at) <= NEIGHBOURS && (place > 0 || before.length <= 2) && isKept(each, place),
    );
    const onlyGrew = shift === 0 && after.length > before.length;
    if ((proves || onlyGrew) && kept > (best?.kept ?? -1)) best = { shift, kept };
  }
  return best?.shift;
}
