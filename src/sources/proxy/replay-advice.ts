/** Works out the `--ignore` flags under which two requests would match, where they hold the same conversation. */
import { type Difference, differencesOf } from './replay-diff.ts';
import { formatPath, maskOf } from './replay-mask.ts';

/** What the model reads, or what stands for it. With another `stream`, the program could not read the answer. */
const CONVERSATION =
  /^(?:messages|inputs?|contents?|system|system_?instruction|instructions|prompt|tools|tool_?config|functions|previous_\w+_id|conversation|cached_?content|query|documents|texts?|instances|requests|stream)$/i;
/** Labels on a message, which frameworks make up anew in each run. */
const LABEL = /^(?:id|call_id|tool_call_id|tool_?use_?id|cache_control)$/i;
/** Under these, an `id` is a tool's own data. */
const TOOL_DATA = /^(?:input|args|arguments|response|json|parameters|properties)$/;
const IN_TEXT = [[':uuid'], [':date'], [':uuid', ':date']];
const MAX_FLAGS = 8;

/** All the paths to ignore, those in `ignore` too, or undefined if none should be. */
export function pathsToIgnore(recorded: unknown, sent: unknown, ignore: string[]): string[] | undefined {
  const paths = new Set(ignore);
  const mask = maskOf(ignore);
  for (const difference of differencesOf(mask(recorded), mask(sent))) {
    const found = pathsFor(difference);
    if (!found) return undefined;
    for (const path of found) paths.add(path);
    if (paths.size > ignore.length + MAX_FLAGS) return undefined;
  }
  return matchUnder([...paths], recorded, sent) ? [...paths] : undefined;
}

/** Ready to paste into a shell. */
export function formatFlags(paths: string[]): string {
  const quoted = (path: string) => (/^[\w.:/@-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);
  return paths.map((path) => `--ignore ${quoted(path)}`).join(' ');
}

function matchUnder(paths: string[], recorded: unknown, sent: unknown): boolean {
  const mask = maskOf(paths);
  return JSON.stringify(mask(recorded)) === JSON.stringify(mask(sent));
}

function pathsFor({ steps, recorded, sent }: Difference): string[] | undefined {
  const inText = IN_TEXT.find((paths) => matchUnder(paths, recorded, sent));
  if (inText) return inText;
  const keys = steps.filter((step) => typeof step === 'string');
  // Google's Code Assist wraps its request in another.
  const [first, ...inner] = keys[0] === 'request' ? keys.slice(1) : keys;
  if (first === undefined || keys.includes('')) return undefined;
  if (!CONVERSATION.test(first)) {
    const listAt = steps.findIndex((step) => typeof step === 'number');
    return listAt === 0 ? undefined : [formatPath(keys.slice(0, listAt < 0 ? undefined : listAt))];
  }
  if (!LABEL.test(String(steps.at(-1))) || inner.some((key) => TOOL_DATA.test(key))) return undefined;
  return [formatPath(steps.map((step) => (typeof step === 'number' ? null : step)))];
}
