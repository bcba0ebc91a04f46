/** Reads the values that flags and arguments take. Each refusal says what to give. */
import { InvalidArgumentError } from 'commander';

const DECIMAL = /^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

function decimal(text: string): number {
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}

function share(text: string): number {
  return text.endsWith('%') ? decimal(text.slice(0, -1)) / 100 : decimal(text);
}

function parserOf<Value>(read: (text: string) => Value, isValid: (value: Value) => boolean, advice: string) {
  return (text: string): Value => {
    const value = read(text);
    if (isValid(value)) return value;
    throw new InvalidArgumentError(advice);
  };
}

const isCount = (value: number) => Number.isSafeInteger(value) && value > 0;
const trimmed = (text: string) => text.trim();
const hasUpTo = (chars: number) => (text: string) => text !== '' && text.length <= chars;

export const parsePhrase = parserOf(trimmed, hasUpTo(500), 'Give a phrase of 1 to 500 characters.');
export const parseModel = parserOf(trimmed, hasUpTo(256), "Give a model's name, such as gpt-4.1-mini.");
export const parseSize = parserOf(decimal, isCount, 'Give a whole number of tokens above 0, such as 2000.');
export const parseUsd = parserOf(decimal, Number.isFinite, 'Give an amount in US dollars, such as 0.25.');
export const parseTokens = parserOf(decimal, Number.isSafeInteger, 'Give a whole number of tokens, such as 200000.');
export const parseCall = parserOf(decimal, isCount, "Give a call's number. Calls count from 1.");
export const parseShare = parserOf(
  share,
  (value) => value <= 1,
  'Give a share from 0 to 1, such as 0.8, or a percentage, such as 80%.',
);
export const parseIncrease = parserOf(
  share,
  Number.isFinite,
  'Give a share, such as 0.1, or a percentage, such as 10%.',
);
