/** The rules by which text is struck: a user's patterns, and exact texts. */
import type { StruckKind } from '../log/events.ts';
import { messageOf, UserError } from '../log/user-error.ts';
import type { Rule } from './matches.ts';

/** Throws for a pattern that is no regular expression, or that matches everywhere. */
export function patternRule(source: string): Rule {
  const [body, flags] = source.startsWith('(?i)') ? [source.slice('(?i)'.length), 'gmi'] : [source, 'gm'];
  const pattern = compile(body, `${flags}u`) ?? compile(body, flags, true);
  if (!pattern || ''.search(pattern) === 0) {
    throw new UserError(
      'invalid',
      `The pattern ${JSON.stringify(source)} matches the empty text. Use + where it has *.`,
    );
  }
  return { kind: 'text', pattern };
}

/** Without the flag `u`, escapes such as `\-` are allowed. */
function compile(source: string, flags: string, isLast = false): RegExp | undefined {
  try {
    return new RegExp(source, flags);
  } catch (error) {
    if (!isLast) return undefined;
    const cause = messageOf(error).split(': ').at(-1);
    throw new UserError('invalid', `The pattern ${JSON.stringify(source)} is not a regular expression: ${cause}.`);
  }
}

export interface ExactText {
  text: string;
  kind: StruckKind;
}

/** In any case. Of two texts that begin alike, the longer is tried first. */
export function exactRules(texts: readonly ExactText[]): Rule[] {
  return [...Map.groupBy(texts, ({ kind }) => kind)].map(([kind, alike]) => {
    // A coding agent spells a path with dashes, and only the path tells where a name such as `ann.lee` then ends.
    const spellings = ({ text }: ExactText) =>
      kind === 'home-path' ? [text, text.replace(/[^\p{L}\d]/gu, '-')] : text;
    const longestFirst = alike.flatMap(spellings).sort((a, b) => b.length - a.length);
    const escaped = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    return { kind, pattern: new RegExp(escaped.join('|'), 'gi') };
  });
}
