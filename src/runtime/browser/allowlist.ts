/** What `browser_run` may run. Nothing here takes a path, reaches outside the page or touches another session. */
import type { Row } from './cli.ts';
import { quote, refuse, webUrl } from './guards.ts';

interface Allowed {
  /** Its options, each with whether it takes a value. */
  options?: Record<string, boolean>;
  /** The most arguments that it takes besides those. */
  maxArgs?: number;
  /** Why it waits for approval. */
  why?: string;
}

const RUNS_SCRIPTS = 'It runs a script in the page, which can read or do whatever you can there while signed in.';
const SHOWS_LOGINS = 'It can show the agent your logins, or change them.';

const each = (names: string, allowed: Allowed = {}) =>
  Object.fromEntries(names.split(', ').map((name) => [name, allowed]));

const ALLOWED: Record<string, Allowed> = {
  ...each('back, forward, reload, tab list, dialog status, dialog dismiss, get title, get url', { maxArgs: 0 }),
  ...each('dblclick, focus, check, uncheck, scrollintoview, frame, tab new, tab close, tab', { maxArgs: 1 }),
  ...each('get text, get html, get count, get box, get styles, is visible, is enabled, is checked', { maxArgs: 1 }),
  ...each('type, drag, get attr', { maxArgs: 2 }),
  ...each('keyboard type, keyboard inserttext, dialog accept, mouse move, mouse down, mouse up, mouse wheel'),
  ...each('set viewport, set device, set media, set offline, set geo, network unroute'),
  ...each('console, errors', { options: { '--clear': false }, maxArgs: 0 }),
  ...each('vitals, diff snapshot', { maxArgs: 0 }),
  find: { options: { '--name': true, '--exact': false } },
  a11y: { options: { '--tags': true, '--selector': true }, maxArgs: 0 },
  eval: { why: RUNS_SCRIPTS },
  'network route': {
    options: { '--abort': false, '--body': true },
    maxArgs: 1,
    why: 'It changes what the page loads, which can run scripts there.',
  },
  'network requests': {
    options: { '--clear': false, '--filter': true, '--type': true, '--method': true, '--status': true },
    maxArgs: 0,
    why: SHOWS_LOGINS,
  },
  ...each('network request, get value', { maxArgs: 1, why: SHOWS_LOGINS }),
  ...each('cookies, cookies get, cookies clear', { maxArgs: 0, why: SHOWS_LOGINS }),
  'cookies set': {
    options: { '--domain': true, '--path': true, '--same-site': true, '--http-only': false, '--secure': false },
    maxArgs: 2,
    why: SHOWS_LOGINS,
  },
  ...each('storage local, storage session', { maxArgs: 3, why: SHOWS_LOGINS }),
};

const looksLikeOption = (word: string) => /^\s*-/.test(word) && !/^-\d+(\.\d+)?$/.test(word);

function lookUp(words: string[]): { name: string; allowed: Allowed; rest: string[] } {
  const length = [2, 1].find((count) => {
    const head = words.slice(0, count);
    return head.length === count && head.every((word) => !word.includes(' ')) && Object.hasOwn(ALLOWED, head.join(' '));
  });
  const name = words.slice(0, length).join(' ');
  const allowed = length === undefined ? undefined : ALLOWED[name];
  if (!allowed) {
    refuse(
      `${quote(words.slice(0, 2).join(' '))} is not allowed. These are: ${Object.keys(ALLOWED).sort().join(', ')}.`,
    );
  }
  return { name, allowed, rest: words.slice(length) };
}

/** The row to send. Throws for whatever is not allowed. */
export function allowedRow(words: string[]): Row {
  const { name, allowed, rest } = lookUp(words);
  // In base64, so that no script can pass for an option.
  if (name === 'eval') return ['eval', '-b', Buffer.from(rest.join(' ')).toString('base64')];

  const { options = {}, maxArgs = Infinity } = allowed;
  const odd = rest.find((word) => looksLikeOption(word) && !Object.hasOwn(options, word));
  if (odd !== undefined)
    refuse(`${name} does not take ${quote(odd)} here. To enter such text, use browser_act's fill.`);
  const args = rest.filter((word, index) => !Object.hasOwn(options, word) && options[rest[index - 1] ?? ''] !== true);
  if (args.length > maxArgs) refuse(`${name} takes ${maxArgs === 0 ? 'no' : `at most ${maxArgs}`} arguments here.`);

  const [first] = args;
  if (first === undefined) return words;
  if (name === 'tab new') return ['tab', 'new', webUrl(first)];
  if ((name === 'tab' || name === 'tab close') && !/^t\d+$/.test(first)) refuse('Name a tab by its id, such as t2.');
  return words;
}

/** Why this call should wait for a person. One that will be refused needs nobody. */
export function approvalReason(command: unknown): string | undefined {
  try {
    const words = command as string[];
    allowedRow(words);
    return lookUp(words).allowed.why;
  } catch {
    return undefined;
  }
}
