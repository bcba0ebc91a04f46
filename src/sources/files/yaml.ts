/** Parses the YAML of a cassette within limits, and saves what it can of one with broken syntax. */
import { Composer, CST, Lexer, Parser, type Tags } from 'yaml';
import { fromBase64, toText } from '#bytes';
import { MAX_NESTING, nestedTooDeeply } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';

const MAX_YAML_BYTES = 64 * 2 ** 20;
const MAX_TOKENS = 2_000_000;
/** The parser builds such a string a character at a time, at some 35 bytes each. */
const MAX_QUOTED_CHARS = 20 * 2 ** 20;
const MAX_ALIASES = 5000;
/** How much aliases may add to a document, in characters. */
const MAX_ALIAS_GROWTH = 64 * 2 ** 20;
const BELOW_ANY_BODY = ' '.repeat(12);

/** Stands in the place of a list item that could not be parsed. */
export const BROKEN_ITEM = Symbol('broken item');

export function parseCassetteYaml(bytes: Uint8Array): unknown {
  if (bytes.length > MAX_YAML_BYTES) {
    throw new UserError('invalid', `It is larger than the limit of ${MAX_YAML_BYTES / 2 ** 20} MB for YAML.`);
  }
  const text = asYaml12(toText(bytes).replace(/\r\n?/g, '\n'));
  const whole = parse(text);
  const value = whole === BROKEN_ITEM ? parseItemByItem(text) : whole;
  checkExpansion(value, { left: text.length + MAX_ALIAS_GROWTH }, 0);
  return value;
}

/**
 * Undoes two habits of libyaml and PyYAML that YAML 1.2 reads otherwise. They take U+2028 and U+2029 for line ends, so
 * they indent after one and not before it; and older releases put a closing quote in the first column.
 */
function asYaml12(text: string): string {
  return text
    .replace(/(\n?)([\u2028\u2029]{1,16})( {2,})/g, (_, lineEnd: string, separators: string, indent: string) =>
      lineEnd ? lineEnd + indent + separators : separators,
    )
    .replaceAll("\n\n'\n", `\n\n${BELOW_ANY_BODY}'\n`);
}

function parse(text: string): unknown {
  const composer = new Composer({ schema: 'core', customTags: cassetteTags, uniqueKeys: false, logLevel: 'silent' });
  const [document] = composer.compose(tokensWithinLimits(text));
  if (!document || document.errors.length > 0) return BROKEN_ITEM;
  try {
    // Aliases come out as shared objects, which costs nothing; `checkExpansion` measures what they amount to.
    return document.toJS({ maxAliasCount: -1 });
  } catch {
    return BROKEN_ITEM;
  }
}

function* tokensWithinLimits(text: string): Generator<CST.Token> {
  const parser = new Parser();
  let tokens = 0;
  let aliases = 0;
  let quotedChars = 0;
  let previous = '';
  for (const token of new Lexer().lex(text)) {
    for (const parsed of parser.next(token)) {
      yield parsed;
      if (parsed.type === 'error') return;
    }
    if (parser.stack.length > MAX_NESTING) throw nestedTooDeeply();
    if (++tokens > MAX_TOKENS) throw new UserError('invalid', 'It holds more than the limit of 2 million YAML tokens.');
    if (token.startsWith('*') && previous !== CST.SCALAR && ++aliases > MAX_ALIASES) {
      throw new UserError('invalid', `It holds more than the limit of ${MAX_ALIASES} YAML aliases.`);
    }
    if (token.startsWith('"') && (quotedChars += token.length) > MAX_QUOTED_CHARS) {
      throw new UserError('invalid', 'It holds more than the limit of 20 MB of double-quoted YAML text.');
    }
    previous = token;
  }
  yield* parser.end();
}

/**
 * Cassettes are YAML 1.1, whose writers leave `1e3`, `0o7` and `089` unquoted because they are strings there. The 1.1
 * schema itself would misread the key `n` as false, so the 1.2 one is narrowed instead.
 */
function cassetteTags(core: Tags): Tags {
  const narrowed = core.flatMap((tag): Tags => {
    if (typeof tag === 'string' || tag.collection) return [tag];
    if (tag.format === 'OCT') return [];
    if (tag.format === 'EXP') return [{ ...tag, test: /^[-+]?\d+\.\d*[eE][-+]\d+$/ }];
    return tag.tag.endsWith(':int') && !tag.format ? [{ ...tag, test: /^[-+]?(?:0|[1-9]\d*)$/ }] : [tag];
  });
  const binary = (tag: string) => ({ tag, resolve: (text: string) => fromBase64(text) });
  return [...narrowed, binary('!binary'), binary('tag:yaml.org,2002:binary')];
}

/** Cuts each top-level list at its dashes. An alias to another item is lost this way, so it is the second resort. */
function parseItemByItem(text: string): Record<string, unknown[]> {
  const lists = text.split(/^(?=\w+:)/m).flatMap((section): [string, unknown[]][] => {
    const [heading, key, indent] = /^(\w+): *\n(?=( *)- )/.exec(section) ?? [];
    if (!heading || !key) return [];
    const items = section.slice(heading.length).split(new RegExp(`^(?=${indent}- )`, 'm'), 100_000);
    const values = items.map(parse).map((list): unknown => (Array.isArray(list) ? list[0] : BROKEN_ITEM));
    return [[key, values]];
  });
  return Object.fromEntries(lists);
}

function checkExpansion(value: unknown, budget: { left: number }, depth: number): void {
  if (depth > MAX_NESTING) throw nestedTooDeeply();
  const isFlat = typeof value === 'string' || value instanceof Uint8Array;
  budget.left -= 8 + (isFlat ? value.length : 0);
  if (budget.left < 0) {
    throw new UserError(
      'invalid',
      `Its YAML aliases expand by more than the limit of ${MAX_ALIAS_GROWTH / 2 ** 20} MB.`,
    );
  }
  if (isFlat || typeof value !== 'object' || value === null) return;
  const children: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  for (const child of children) checkExpansion(child, budget, depth + 1);
}
