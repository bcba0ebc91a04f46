/**
 * The pen that leaves no content. Each distinct phrase becomes syllables that count as about as many tokens, so a row
 * keeps its size, and a text that repeats or extends another still does.
 */
import { countTokens } from '../accounting/tokens/count.ts';
import { spansOf } from './matches.ts';
import { createNumbering, lettersOf, type Pen } from './pen.ts';

/** Each is one token. The first spell a phrase's number, and the others fill it up. */
const DIGITS = 'ba bi bo bu da de di du fa fe fi fo ga ge gi gu ka ke ki ko ku la le li lo lu ma mi mo mu'.split(' ');
const PADDING = 'na ne ni nu pa pe po pu ra ri ro ru sa se si su'.split(' ');
/** A program quotes an answer after a label, or before words of its own, so a line is cut at colons and full stops. */
const PHRASE = /(?!: )\S(?:[^\n]*?(?:(?<=[.!?])(?= )|(?=: ))|[^\n]*\S)?/g;
/** Ids at least this long are taken to be unique, and shorter ones are not. */
const LONG_NAME_CHARS = 12;
export const BLANK_NAME = /^x-[a-z]{1,4}0*$/;

function syllablesOf(number: number, tokens: number): string {
  const words = Array.from(number.toString(DIGITS.length), (digit) => DIGITS[Number.parseInt(digit, DIGITS.length)]);
  for (let state = number + 1; words.length < tokens; ) {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    words.push(PADDING[state >>> 28]);
  }
  return words.join(' ');
}

export function blankingPen(): Pen {
  const [shapeOf, phraseOf, nameOf] = [createNumbering(), createNumbering(), createNumbering()];
  const shapes: { tokens: number; phrases: number }[] = [];
  const variants: number[] = [];
  return {
    blanks: true,
    spans: (text) => spansOf(text, PHRASE),
    mark(phrase) {
      // Programs put clocks in prompts, so phrases that differ only in digits must still differ only in digits.
      const number = shapeOf(phrase.replace(/\d{1,3}/g, '0'));
      const shape = (shapes[number] ??= { tokens: countTokens(phrase), phrases: 0 });
      const variant = (variants[phraseOf(phrase)] ??= shape.phrases++);
      return syllablesOf(number, shape.tokens) + (variant || '');
    },
    name: (text) => `x-${lettersOf(nameOf(text))}`.padEnd(text.length < LONG_NAME_CHARS ? 0 : LONG_NAME_CHARS, '0'),
  };
}
