/** What the user said and a summary, a window, a cut or a handoff then took from the agent. No model is asked. */
import type { SessionIndex } from '../../session/session-index.ts';
import { clipAtWord } from '../../text/excerpts.ts';
import { plural } from '../../text/format.ts';
import { conversationsOf, ownCallsOf } from '../why/own-calls.ts';
import { conclude, type Evidence, evidenceAt, type Finding, isAgentLog } from './finding.ts';
import { dropsOf, type Loss, lossesIn } from './losses.ts';

const QUOTE_CHARS = 90;
const LISTED_SPECIFICS = 3;
const HOW: Record<Loss['cause'], string> = {
  summary: 'left out of a summary',
  eviction: 'cut off',
  truncation: 'dropped from the history',
  boundary: 'left out of a handoff',
};
/** Forgetting has no price that can be worked out. */
const NO_WASTE = { tokens: 0, usd: null, partial: false };

export interface Forgetting extends Finding {
  /** How many of its losses the agent or the user then had to make good. */
  neededAgain: number;
}

export function findForgetting(index: SessionIndex): Forgetting[] {
  const mayDrop = dropsOf(index);
  const losses = conversationsOf(index, ownCallsOf(index)).flatMap((calls) => lossesIn(index, calls, mayDrop));
  const neededAgain = losses.filter(({ again }) => again).length;
  const rank = ({ again, specifics }: Loss) =>
    again ? 0 : specifics.some(({ isInstruction }) => isInstruction) ? 1 : 2;
  const evidence = losses.sort((a, b) => rank(a) - rank(b)).map(evidenceOf);
  const again = neededAgain === 0 ? '' : `, and needed ${losses.length === 1 ? 'it' : `${neededAgain} of them`} again`;
  return conclude(evidence, {
    kind: 'forgetting',
    title: `The agent lost ${plural(losses.length, 'thing')} that the user said${again}`,
    detail:
      'These instructions and specifics left the conversation, and nothing that stayed in it repeats them. They are matched by their words, so an instruction may live on in others.',
    advice: isAgentLog(index)
      ? 'Put what must last in the agent’s instructions file, such as AGENTS.md or CLAUDE.md, or say it again after a compaction.'
      : 'Keep what must last in the system prompt or in a pinned message, or tell the summarizer to keep the user’s instructions, names and numbers word for word.',
  }).map((finding) => ({ ...finding, neededAgain }));
}

function evidenceOf(loss: Loss): Evidence {
  const { sentence, specifics, saidIn, lostIn, cause, phrase } = loss;
  const named = [...new Set(specifics.map(({ text }) => clipAtWord(text, QUOTE_CHARS)))].slice(0, LISTED_SPECIFICS);
  const quote = `“${clipAtWord(sentence, QUOTE_CHARS)}”`;
  const what = specifics.some(({ isInstruction }) => isInstruction) ? quote : `${named.join(', ')}, from ${quote}`;
  const label = `${what}: said in call ${saidIn.number}, ${HOW[cause]} in call ${lostIn.number}${againOf(loss)}`;
  return { ...evidenceAt(lostIn, label, NO_WASTE), phrase };
}

function againOf({ again }: Loss): string {
  if (!again) return '';
  const how = {
    fetched: `fetched again${again.tool ? ` with ${again.tool}` : ''}`,
    asked: 'asked for again',
    repeated: 'said again',
  };
  return `, ${how[again.how]} in call ${again.call.number}`;
}
