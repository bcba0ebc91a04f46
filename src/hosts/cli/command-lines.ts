/** Commands that an answer suggests, ready to be pasted into a shell. A phrase in one comes from a recording. */
import type { FollowUp } from '../../core/answers/inspect/follow-up.ts';
import type { Changes } from '../../core/answers/what-if/views.ts';
import { terminalLine } from './terminal-text.ts';

/** How the user named the run and its prices. */
export interface Source {
  file: string;
  prices?: string;
}

export function followUpCommand({ file, prices }: Source, followUp: FollowUp): string {
  const [operands, own] = wordsOf(followUp);
  const flags = prices === undefined ? own : [...own, '--prices', prices];
  const isFlagLike = [file, ...operands].some((word) => word.startsWith('-'));
  const words = isFlagLike ? [...flags, '--', file, ...operands] : [file, ...operands, ...flags];
  return ['agent-xray', followUp.command, ...words].map(quoted).join(' ');
}

function wordsOf(followUp: FollowUp): [operands: string[], flags: string[]] {
  if (followUp.command === 'show') return [[String(followUp.call)], []];
  if (followUp.command === 'why') return [[followUp.phrase], []];
  const { command: _command, ...changes } = followUp;
  return [[], flagsOf(changes)];
}

export function flagsOf(changes: Changes): string[] {
  return Object.entries(changes).flatMap(([name, value]) => {
    const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return value === true ? [flag] : [flag, String(value)];
  });
}

function quoted(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${terminalLine(word).replaceAll("'", String.raw`'\''`)}'`;
}
