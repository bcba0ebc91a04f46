/** The rules by which text is struck: a user's patterns, exact texts, and the shapes of what is secret or personal. */
import type { StruckKind } from '../log/events.ts';
import { messageOf, UserError } from '../log/user-error.ts';
import { KEY_SHAPE } from '../text/key-shape.ts';
import type { Rule } from './matches.ts';

const SECRET_NAME = '(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[_-]?key)';
/** Neither a variable, a placeholder, nor what our own recorder has already removed. */
const NO_PLACEHOLDER = String.raw`(?![$<{%*[(]|redacted|your[_ -]|xxx|\.\.\.|process\.env|os\.environ|(?:string|true|false|null|none|undefined|password)\b)`;

/** With the flag `d`, the first group is the secret, and the rest says what it is. */
export const SECRET_RULES: Rule[] = [
  {
    kind: 'private-key',
    pattern:
      /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\w\s+/=:,\\.→|-]{32,8000}?(?:-----END [A-Z ]{1,50}-----|(?![\w\s+/=:,\\.→|-]))/g,
  },
  { kind: 'key', pattern: KEY_SHAPE },
  {
    kind: 'key',
    pattern: /\b(?:[rs]k_(?:live|test)_|glpat-|npm_|pypi-|tvly-|lsv2_|whsec_|SG\.[\w-]{16,32}\.)[\w-]{20,400}/g,
  },
  { kind: 'token', pattern: /\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000}/g },
  {
    kind: 'token',
    pattern: /\b(?:Bearer|Authorization: Basic) ((?=[a-zA-Z._-]{0,200}[\d=])[\w.~+/-]{16,2000}={0,2})/dg,
  },
  { kind: 'password', pattern: new RegExp(String.raw`://[^\s:/@"]{0,100}:${NO_PLACEHOLDER}([^\s/@"]{3,200})@`, 'dgi') },
  {
    kind: 'password',
    pattern: new RegExp(
      String.raw`${SECRET_NAME}=["']?${NO_PLACEHOLDER}([^\s"'&\\,;()]{6,400})(?<!\.\.\.)(?![^\s"'&\\,;])`,
      'dgi',
    ),
  },
  {
    kind: 'password',
    pattern: new RegExp(
      String.raw`(?<!(?:page|next|continuation)[_-]?|")token["']? ?[:=] ?["']${NO_PLACEHOLDER}([^\s"'\\]{16,2000})["']`,
      'dgi',
    ),
  },
  {
    kind: 'password',
    pattern: new RegExp(
      String.raw`${SECRET_NAME.replace('token|', '')}["']? ?[:=] ?["']${NO_PLACEHOLDER}([^\s"'\\]{6,400})["']`,
      'dgi',
    ),
  },
  {
    kind: 'email',
    pattern:
      /(?<![\w.%+\\-]|:\/\/[^\s/]{0,100})(?!git@|no-?reply@)[\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,6}(?!(?:png|jpe?g|svg|webp|js|ts)\b)[a-z]{2,24}\b/gi,
  },
  {
    kind: 'home-path',
    pattern:
      /(?:(?<![\w.-])\/(?:home|Users)\/|\b[A-Z]:[\\/]Users[\\/])(?!(?:Shared|Public)\b)[\p{L}\d_](?:[\p{L}\d_.-]{0,62}[\p{L}\d_])?/gu,
  },
];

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
    const longestFirst = alike.map(({ text }) => text).sort((a, b) => b.length - a.length);
    const escaped = longestFirst.map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    return { kind, pattern: new RegExp(escaped.join('|'), 'gi') };
  });
}
