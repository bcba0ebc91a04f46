/** What `--ignore` leaves out of a match: the fields at a path, and the dates or UUIDs inside any text. */
import { isRecord } from '../../core/log/json-scan.ts';
import { UserError } from '../../core/log/user-error.ts';

/** A key, an index written as one, or null for any. */
export type Step = string | null;

export type Mask = (body: unknown) => unknown;

const MONTH =
  '(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)(?![a-z])';
const DAY = '(?:3[01]|[12]\\d|0?[1-9])';
const MONTH_NUMBER = '(?:1[0-2]|0?[1-9])';
const YEAR = '(?:19|20)\\d\\d';
const ORDINAL = `${DAY}(?:st|nd|rd|th)?`;
const NOON = '\\s?[AaPp](?:[Mm]\\b|\\.[Mm]\\.)';
const OFFSET = '[+-]\\d\\d:?\\d\\d';
const ZONE = `(?:Z\\b| ?${OFFSET}| (?:UTC|GMT|[A-Z]{1,2}[SD]T|[CEW]ET)\\b(?:${OFFSET}|[+-]\\d\\d?)?(?: \\([A-Z][A-Za-z ]{1,40} Time\\))?)`;
const TIME = `(?:(?:2[0-3]|[01]?\\d):[0-5]\\d(?::[0-6]\\d(?:[.,]\\d{1,9})?)?(?:${NOON})?|${MONTH_NUMBER}${NOON})${ZONE}?`;
const WEEKDAY = '(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day(?![a-z])';
const SHORT_WEEKDAY = '(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? {1,2})?';
const SPELLINGS = [
  // 2026-01-02T08:10:10Z, and as in a file's name
  `${YEAR}[-/.]${MONTH_NUMBER}[-/.]${DAY}(?:[T_]${TIME}|[T_]\\d\\d-\\d\\d-\\d\\dZ?)?`,
  `${YEAR}[01]\\d[0-3]\\d[T_-]\\d{6}Z?`,
  `${DAY}[-.]${DAY}[-.]${YEAR}|${DAY}/${DAY}/(?:${YEAR}|\\d\\d)`,
  // As `date` and C's `asctime` print it
  `${MONTH} {1,2}${DAY} ${TIME} ${YEAR}`,
  `${MONTH}\\.? (?:${YEAR}| ?${ORDINAL}(?:,? ${YEAR})?)`,
  `${ORDINAL}(?: of |[ -])${MONTH}(?:,?[ -]${YEAR})?`,
  `(?<![\\w:]:)${TIME}`,
  WEEKDAY,
];
const MOMENT = `${SHORT_WEEKDAY}(?:${SPELLINGS.join('|')})(?!\\d)`;

/** In this order. A weekday, a date and a time that stand together count as one. */
const IN_TEXT: Record<string, RegExp> = {
  ':uuid': /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi,
  ':date': new RegExp(`(?<!\\d)${MOMENT}(?:,? (?:at )?${MOMENT}){0,2}`, 'g'),
};

const KEY = String.raw`(?:[^.[\]\\]|\\.)+`;
const INDEX = String.raw`\[(?:\d+|\*)\]`;
const PATH = new RegExp(`^(?:${KEY}|${INDEX})(?:\\.${KEY}|${INDEX})*$`, 's');
const STEP = new RegExp(KEY, 'gs');

/** Throws a `UserError` for what is no path. An index may be written `.0` or `[0]`. */
export function parsePath(path: string): Step[] {
  if (path.startsWith(':') || !PATH.test(path)) {
    const advice = 'Give a dotted path into the body, such as metadata.run_id or messages.*.id, or :date or :uuid.';
    throw new UserError('invalid', `Cannot ignore "${path}". ${advice}`);
  }
  return (path.match(STEP) ?? []).map((step) => (step === '*' ? null : step.replace(/\\(.)/gs, '$1')));
}

export function formatPath(steps: Step[]): string {
  return steps.map((step) => step?.replace(/^:|[.[\]\\*]/g, '\\$&') ?? '*').join('.');
}

/** Two bodies match if they are equal under the mask. It changes neither. */
export function maskOf(ignore: string[]): Mask {
  if (ignore.length === 0) return (body) => body;
  const patterns = Object.entries(IN_TEXT).filter(([name]) => ignore.includes(name));
  const given = ignore.filter((path) => !Object.hasOwn(IN_TEXT, path)).map(parsePath);
  // A miss names its place as `body.…`, which people paste.
  const paths = given.flatMap((steps) => (steps[0] === 'body' && steps.length > 1 ? [steps, steps.slice(1)] : [steps]));
  // Each request of a conversation repeats the texts of the one before.
  const known = new Map<string, string>();

  function maskText(text: string): string {
    const masked = known.get(text) ?? patterns.reduce((rest, [name, found]) => rest.replace(found, `‹${name}›`), text);
    known.set(text, masked);
    return masked;
  }

  function mask(value: unknown, ahead: Step[][]): unknown {
    if (patterns.length === 0 && ahead.length === 0) return value;
    if (typeof value === 'string') return patterns.length > 0 ? maskText(value) : value;
    if (typeof value !== 'object' || value === null) return value;
    const kept = Object.entries(value).flatMap(([key, child]): [string, unknown][] => {
      const rest = ahead.filter(([step]) => step === null || step === key).map((steps) => steps.slice(1));
      if (rest.some((steps) => steps.length === 0)) return [];
      const masked = mask(child, rest);
      // An object that is there only to hold an ignored field is as good as absent.
      const isEmptied = rest.length > 0 && isRecord(value) && isRecord(masked) && Object.keys(masked).length === 0;
      return isEmptied ? [] : [[key, masked]];
    });
    return Array.isArray(value) ? kept.map(([, child]) => child) : Object.fromEntries(kept);
  }
  return (body) => mask(body, paths);
}
