/** What a model said, in a form in which two answers can be told to be the same. */
import type { CallResponse } from '../../calls/call.ts';
import { sortedJson } from '../../calls/json.ts';
import { fingerprintOf } from '../../calls/media.ts';
import type { Json } from '../../log/events.ts';
import type { Outcome, Said } from './views.ts';

const ONE_LINE_CHARS = 60;

export function saidIn({ text, reasoning, toolCalls }: CallResponse): Said {
  return {
    text,
    reasoning,
    toolCalls: toolCalls.map(({ name, arguments: given }) => ({
      name,
      arguments: typeof given === 'string' ? given : jsonText(given),
    })),
  };
}

function jsonText(value: Json): string {
  const line = JSON.stringify(value);
  return line.length > ONE_LINE_CHARS ? JSON.stringify(value, null, 2) : line;
}

/** Reasoning, the calls' ids, the order of their arguments and space around the text make no difference. */
export function keysOf({ text, toolCalls }: CallResponse): Pick<Outcome, 'answerKey' | 'callsKey'> {
  const calls = sortedJson(toolCalls.map((call) => [call.name, call.arguments]));
  return {
    answerKey: fingerprintOf(calls + text.trim()),
    callsKey: toolCalls.length > 0 ? fingerprintOf(calls) : undefined,
  };
}

const SHOWN_CHARS = 3000;
const SHOWN_CALLS = 20;

/** A list holds many answers, and is sent again as they grow. */
export function clipped({ text, reasoning, toolCalls }: Said): Said & { isClipped?: boolean } {
  const texts = [text, reasoning, ...toolCalls.map((call) => call.arguments)];
  const cut = (whole: string) =>
    whole.length > SHOWN_CHARS ? `${whole.slice(0, SHOWN_CHARS).toWellFormed()}…` : whole;
  return {
    text: cut(text),
    reasoning: cut(reasoning),
    toolCalls: toolCalls.slice(0, SHOWN_CALLS).map((call) => ({ ...call, arguments: cut(call.arguments) })),
    isClipped: toolCalls.length > SHOWN_CALLS || texts.some(({ length }) => length > SHOWN_CHARS) || undefined,
  };
}
