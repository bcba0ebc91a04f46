/** The shapes of what is secret or personal. Every repeat has a bound, so the time of a search follows the text's size. */
import type { StruckKind } from '../log/events.ts';
import { KEY_SHAPE } from '../text/key-shape.ts';
import type { Rule } from './matches.ts';

const { raw } = String;

const PASSWORD = 'pass(?:word|wd|phrase)';
const SECRET = `(?:${PASSWORD}|secret|(?:api|access|secret|private)[_-]?key)`;
const TOKEN = '(?<!(?:page|next|continuation)[_-]?|")token';
/** A variable, a placeholder, or what our own recorder has already removed. `$ecret123` is none of them. */
const PLACEHOLDER =
  /^(?:[<{%*[(]|\$(?:[{(]|[a-z:]*\d?(?!\w)|\w*_)|redacted|your[_ -]|xxx|process\.env|os\.environ|(?:string|true|false|null|none|undefined|password)\b)|^\.\.\.|\.\.\.$|^\/\^/i;
/** A call, an index, a field of an object, or a type. */
const CODE =
  /^[a-z_][\w.]*[([<](?:[a-z_.([]*|.*[)\]>])$|^[a-z_]\w*(?:[?!]?\.[a-z_]\w*)+(?:!?$|[([])|^(?:u?int|bytes|base|sha|utf)-?\d+[a-z]*$/i;
/** Up to a space, a quote or the next setting, and without the punctuation after it. */
const BARE = raw`((?:(?![;&,]\w{1,40}=)[^\s"'\x60\\\x1b]){5,400}(?<![,;.:]))(?!\.\.\.)(?=[,;.:]{0,3}(?:[\s"'\x60\\\x1b]|$)|[;&,]\w{1,40}=)`;

const isValue = (text: string) => text.length >= 6 && !CODE.test(text);
/** Where a word of prose or a variable could stand as well. */
const isMixed = (text: string) =>
  isValue(text) &&
  /^[!-~]+$/.test(text) &&
  /\d.|\d{2}|[a-z][!@#$%^&*]+[a-z\d]|^[a-z]+\d$/i.test(text) &&
  !text.includes('://');
/** A form's label or its error speaks of the password, and a password does not. */
const isPhrase = (text: string) => !/pass(?:word|phrase)|secret|\b(?:key|token|must|required|enter)\b|[${]/i.test(text);

/** Neither a short word, nor words that are joined as in the name of a variable or a type. */
const isNoWord = (text: string) => /^[a-z]{14,}$/.test(text) || !/^(?:[A-Z]+|[a-z]*(?:[A-Z][a-z]{2,})*)$/.test(text);

/** The first group is the secret, and the rest says what it is. */
function named(kind: StruckKind, source: string, accepts?: (text: string) => boolean, flags = 'i'): Rule {
  return {
    kind,
    pattern: new RegExp(source, `dg${flags}`),
    accepts: (text) => !PLACEHOLDER.test(text) && (accepts?.(text) ?? true),
  };
}

const PASSWORDS = [
  named(
    'password',
    raw`://[^\s:/@"]{0,100}:(?!\d{1,5}[?#])(?=[^\s/"]{3,200}@)([^\s/@"]{1,200}(?:@[^\s/@"',?\\]{1,100}){0,3})@`,
  ),
  named('password', raw`(?:${SECRET}|token)=["']?(?!\$\()([^\s"'&\\,;()\x1b]{6,400})(?![^\s"'&\\,;\x1b])`),
  named('password', raw`${TOKEN}["']? ?[:=] ?["']([^\s"'\\]{16,2000})["']`),
  named('password', raw`${SECRET}["']? ?[:=] ?["']([^\s"'\\]{6,400})["']`),
  ...['"', "'"].map((quote) =>
    named(
      'password',
      raw`(?:${PASSWORD}["']? ?[:=] ?|secret=)${quote}(\w[^\n${quote}\\]{5,200})(?<! )${quote}(?!\w)`,
      isPhrase,
    ),
  ),
  // A name in capitals is a setting, so any value counts but another such name.
  named(
    'password',
    raw`(?:(?:${SECRET.toUpperCase()}|TOKEN|_PASS)=|_${PASSWORD.toUpperCase()}: {1,8}(?=\S{6,400} {0,8}(?:[\r\n#]|$)))${BARE}`,
    (text) => isValue(text) && !/^[A-Z]+_[A-Z_]+\W?$/.test(text),
    '',
  ),
  named('password', raw`${SECRET}(?:: {1,8}| {1,8}= {1,8}| is |=)${BARE}`, isMixed),
  named(
    'password',
    raw`${PASSWORD}: {1,8}([a-z]{8,400})(?= {0,8}(?:[\r\n#]|$))`,
    (text) => isNoWord(text) && isPhrase(text),
  ),
  named('password', raw`${TOKEN}(?:: {1,8}| = )${BARE}`, (text) => /^[\w.+/=-]{16,}$/.test(text) && isMixed(text)),
  named('password', raw`--(?:[a-z]{1,20}-){0,3}(?:${SECRET}|token) ["']?(?!-)${BARE}`, isMixed),
  named('password', raw` (?:-u ?|--user[ =])(?<=\bcurl [^]{0,400})["']?[\w.@-]{1,64}:${BARE}`, undefined, ''),
  named('password', raw` -p(?<=\b(?:mysql|mariadb)[^\n|;&]{0,200})["']?${BARE}`, isMixed, ''),
  named('password', raw`<[\w:.-]{0,40}(?:${SECRET}|token)>([^\n<]{6,400})</`),
];

/** Scripts that put no space between a word and an address. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar'];
const LETTER = raw`[[\p{L}\p{M}]--[${UNSPACED.map((script) => raw`\p{sc=${script}}`).join('')}\u30fc\uff70\uff9e\uff9f]]`;
const LOCAL = raw`[${LETTER}\w.%+\-]`;
/** In `b'ann@…'`, the apostrophe opens a string. */
const EMAIL = [
  raw`(?<!${LOCAL}|\\)(?=[^\s@]{1,100}@)(?![bfru]{1,2}'|git@|no-?reply@)(?<!://[^\s\/]{0,100})`,
  raw`${LOCAL}{1,64}(?:(?<=${LETTER})['’]${LOCAL}{1,35})?@(?:[${LETTER}\d\-]{1,63}\.){1,6}`,
  raw`(?!(?:png|jpe?g|svg|webp|js|ts)\b)(?:xn--[a-z\d]{2,24}|${LETTER}{2,24})(?!\w)`,
].join('');

const USER = raw`(?!(?:Shared|Public)\b)[\p{L}\d_](?:(?:[\p{L}\p{M}\d_.-]|(?<=\b[OD])'){0,62}[\p{L}\p{M}\d_])?`;
/** More words belong to the name where the path goes on, or ends, after them. */
const SURNAMES = raw`(?:(?: ${USER}){0,2} (?=\p{Lu})${USER}(?=[\\/"'\r\n]|$)| ${USER}(?=\\))?`;
const HOMES = [
  raw`(?<![\w.-])(?:/(?:var|usr|export))?/home/${USER}`,
  raw`(?<=\\wsl[\w$.]{1,10}\\[\w.-]{1,40})\\home\\${USER}`,
  raw`(?:(?<![\w.-])(?:(?:/mnt|/cygdrive|/host_mnt)?/[a-zA-Z])?/Users/|\b[a-zA-Z]:[\\/][Uu]sers[\\/])${USER}${SURNAMES}`,
  // A coding agent names a folder after the project's path. With two dashes and none at its end, it is a flag.
  raw`(?<![^\s/\\"'\x60=:(])(?:-|--(?=[\w.-]{1,250}--(?!\w))|[A-Z]--)(?:mnt-[a-z]-)?(?:home|Users)-(?!(?:dir|page|Shared|Public)\b)[\p{L}\d_]{1,64}`,
];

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
  named(
    'token',
    raw`(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{24,300})`,
  ),
  named(
    'token',
    raw`=(?=[\w%.+/~:-]{16})(?<=\bcookie["']?: ?["']?(?:[^\s;=]{1,80}=[^\s;]{0,400}; ?){0,20}[^\s;=]{1,80}=)([\w%.+/~:=-]{16,4000})`,
  ),
  ...PASSWORDS,
  { kind: 'email', pattern: new RegExp(EMAIL, 'gv') },
  ...HOMES.map((source): Rule => ({ kind: 'home-path', pattern: new RegExp(source, 'gu') })),
];
