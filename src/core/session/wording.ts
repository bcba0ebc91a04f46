/** What English words in a request suggest of it. They name things and settle doubts, and the structure of the traffic overrules them. */
import { asObject, asText } from '../calls/json.ts';
import { detached, oneLine } from '../text/format.ts';
import type { Chore, ToolRecord } from './records.ts';

const INSTRUCTION_CHARS = 240;
const NAME_SEARCH_CHARS = 2000;
const NAME_CHARS = 32;

const MAKE = '(?:give|generate|write|create|suggest|come up with|produce|provide|return|make|reply with|update|extend)';
const CHAT = '(?:this|the|a) (?:following )?(?:chat|conversation|session|thread)';
/** Compiling these takes longer than reading a small session, so each is tried only on a text that has one of its cues. */
const CHORES: { chore: Chore; cues: string; words: RegExp }[] = [
  {
    chore: 'title',
    cues: 'title name label',
    words: new RegExp(String.raw`\b(?:${MAKE}s?\b[^.\n]{0,60}\btitles?|(?:name|title|label) ${CHAT}|title gen\w+)\b`),
  },
  {
    chore: 'guard',
    cues: 'guardrail moderat jailbreak injection safe harmful toxic violates',
    words:
      /\b(?:guardrails?|moderat(?:or|ion)|jailbreak|prompt injection|safety (?:check|classifier|filter)|(?:is|if|whether)\b[^.\n]{0,50}\b(?:safe|unsafe|harmful|toxic|violates))\b/,
  },
  {
    chore: 'summary',
    cues: 'sum condense recap compress compact',
    words: new RegExp(
      String.raw`\b(?:summari[sz](?:e|er|ing)|condense|sum up|recap|(?:compress|compact) ${CHAT}|${MAKE}\b[^.\n]{0,40}\bsummary)\b`,
    ),
  },
  {
    chore: 'other',
    cues: 'classif categori follow-up extract',
    words: /\b(?:classify|classifier|categori[sz]e|follow-up questions|extract\b[^.\n]{0,30}\b(?:facts|memories))\b/,
  },
];

/** The chore that a text asks for in its first words. */
export function choreOf(text: string): Chore | undefined {
  const instruction = text.trimStart().slice(0, INSTRUCTION_CHARS).toLowerCase();
  const found = CHORES.filter(({ cues }) => cues.split(' ').some((cue) => instruction.includes(cue)))
    .map(({ chore, words }) => ({ chore, at: instruction.search(words) }))
    .filter(({ at }) => at >= 0);
  // A title is often asked for as a kind of summary.
  return (found.find(({ chore }) => chore === 'title') ?? found.sort((a, b) => a.at - b.at)[0])?.chore;
}

const ABOUT_CHAT = new RegExp(String.raw`\b${CHAT}\b`, 'i');

/** Nobody asks an agent to give their chat a title, so this is a side call's whatever else is sent with it. */
export function asksForChatTitle(text: string): boolean {
  return choreOf(text) === 'title' && ABOUT_CHAT.test(text.slice(0, INSTRUCTION_CHARS));
}

const OWN_NAME =
  /\b(?:[Yy]our (?:internal )?name is|[Yy]ou are (?:an? \w+ )?(?:called|named)) ["'`]?([\p{L}\d_-]+(?: \p{Lu}[\p{L}\d]*)*)/u;
const ROLE = /\b[Yy]ou(?: are|['’]re) (?:(?:the|an?|our) |(?=\p{Lu}))([\p{L}\d_'’/ -]+)/u;
const ROLE_END =
  / (?:who|that|which|for|at|of|in|on|with|to|and|from|by|\w+ed (?:to|with|by|in)|\w+ing (?:an?|the|in|on|with))\b.*/;
const PRAISE = /^(?:(?:very|helpful|friendly|expert|useful|polite|concise|careful|smart|and|AI)\b ?)+/i;
const NO_NAME = /^(?:assistant|agent|chatbot|bot|model|(?:large )?language model|)$/i;

/** What a system prompt calls its agent: "billing agent", for "You are the billing agent of a shop." */
export function nameIn(system: string): string | undefined {
  const start = system.slice(0, NAME_SEARCH_CHARS);
  const role = ROLE.exec(start)?.[1]?.replace(ROLE_END, '').replace(PRAISE, '').trim();
  const mayBeNamed = start.includes(' name') || start.includes(' called');
  const name = (mayBeNamed ? OWN_NAME.exec(start)?.[1] : undefined) ?? role;
  return name !== undefined && isName(name) ? firstWordsOf(name) : undefined;
}

/** Every agent is a "model" or an "assistant". */
export function isName(name: string): boolean {
  return !NO_NAME.test(name);
}

const HANDOFF_TOOL = /^(?:(?:transfer|hand_?off|hand_?over|switch)_(?:back_)?to_(.+)|hand_?off)$/i;

/** The agent that a tool call hands the conversation to. It is empty where the call does not say. */
export function handoffTargetOf({ name, args }: ToolRecord): string | undefined {
  const match = HANDOFF_TOOL.exec(name);
  if (!match) return undefined;
  const argument = Object.entries(asObject(args)).find(([key]) => /agent|name|target|^to$/i.test(key))?.[1];
  return firstWordsOf((match[1] && match[1] !== 'agent' ? match[1] : asText(argument)).replaceAll('_', ' '));
}

/** Its first sentence, or as many whole words of that as make a label. */
export function firstWordsOf(text: string): string {
  const line =
    /(?:\[struck-|[\p{L}\d]).*/u.exec(text.slice(0, NAME_SEARCH_CHARS).replace(/<\/?[\w -]{1,40}>/g, ''))?.[0] ?? '';
  const sentence = oneLine(line, 2 * NAME_CHARS).replace(/[.:]( .*)?$|(?<=[?!]) .*/, '');
  if (sentence.length <= NAME_CHARS) return detached(sentence);
  return detached(
    `${sentence
      .slice(0, NAME_CHARS)
      .replace(/[,;]? \S*$/, '')
      .toWellFormed()}…`,
  );
}

const SUMMARY_LABEL =
  /^\W{0,4}(?:(?:here is |this is )?(?:an? |the )?(?:conversation |chat |running |previous )*summary(?: of (?:the |our )?(?:\w+ ){0,2}(?:conversation|chat|messages|history|turns)[\w ]{0,20}| so far)?)\s*[:>\]\n]/im;

/** It is labelled as a summary: at its start, or in a system prompt at that of any line. */
export function readsAsSummary(text: string, isSystem: boolean): boolean {
  return SUMMARY_LABEL.test(
    isSystem ? text : text.slice(0, text.includes('\n') ? text.indexOf('\n') + 1 : INSTRUCTION_CHARS),
  );
}

const RESULT_LABEL =
  /^\W{0,3}(?:observation|(?:tool|function|command|execution|code)[ _](?:results?|outputs?|response)|result|output|exit ?code|returncode)\b[^\n]{0,40}?[:>\]\n]/i;
const ACTION =
  /^\W{0,3}(?:action(?: input)?|tool(?: call)?)\W{0,3}:|<(?:tool_call|function|execute\w*|invoke)\b|^ *\{\s*"(?:tool|action|function)\w*"/im;

/** A user message that is a tool's result, in an agent that asks for its tools in plain text. */
export function isObservation(text: string, answerBefore: string): boolean {
  return RESULT_LABEL.test(text.slice(0, INSTRUCTION_CHARS)) || ACTION.test(answerBefore);
}
