/** Tells a command from a prompt, the same way in every client, so that a slip of the finger is never paid for. */
import { diffChars } from 'diff';
import type { SlashCommand } from './queries.ts';

/** A path has a second slash or an extension, so it does not match. */
const COMMAND = /^\/([\w:-]*)([.,!?]?)(?:\s+(.*))?$/s;
/** A wrong letter, or two that changed places, is one taken out and one put in. */
const MAX_EDITS = 2;

export type TypedLine<Command> =
  /** Text for the agent, or a plugin's command, which the session expands. */
  | { kind: 'prompt' }
  | { kind: 'command'; command: Command; argument: string }
  /** A built-in command that takes nothing was given something. */
  | { kind: 'misused'; message: string }
  | { kind: 'unknown'; message: string };

/** The name of the command that a line looks like, whether or not there is one. */
export function commandNameOf(line: string): string | undefined {
  return COMMAND.exec(line.trim())?.[1];
}

/** A built-in command takes an argument only if it has a `usage`. */
export function readLine<Command extends { usage?: string }>(
  line: string,
  builtIn: Record<string, Command>,
  plugins: SlashCommand[],
): TypedLine<Command> {
  const [, typed, punctuation, argument = ''] = COMMAND.exec(line.trim()) ?? [];
  if (typed === undefined) return { kind: 'prompt' };
  const name = typed.toLowerCase();
  const command = Object.hasOwn(builtIn, name) ? builtIn[name] : undefined;
  if (command?.usage !== undefined) return { kind: 'command', command, argument };
  if (command && /^(now)?$/i.test(argument)) return { kind: 'command', command, argument: '' };
  if (command) return { kind: 'misused', message: `/${name} takes nothing after it.` };
  if (!punctuation && plugins.some((each) => namesOf(each).includes(typed))) return { kind: 'prompt' };

  const near = nearest(name, [...Object.keys(builtIn), ...plugins.map((each) => each.name)]);
  const advice = near ? `Did you mean /${near}?` : 'If it is a folder, end it with a slash.';
  return { kind: 'unknown', message: `There is no command /${typed}${punctuation}, so nothing was sent. ${advice}` };
}

/** A plugin's command whose name a built-in one has is reached as `plugin:name`. */
export function reachable(plugins: SlashCommand[], builtIn: object): SlashCommand[] {
  return plugins.map((each) =>
    Object.hasOwn(builtIn, each.name) ? { ...each, name: `${each.plugin}:${each.name}` } : each,
  );
}

function namesOf({ name, plugin }: SlashCommand): string[] {
  const own = name.slice(name.indexOf(':') + 1);
  return [own, `${plugin}:${own}`];
}

function nearest(typed: string, names: string[]): string | undefined {
  if (typed.length < 2) return undefined;
  const maxEditLength = typed.length > 3 ? MAX_EDITS : 1;
  const isClose = (name: string) => diffChars(typed, name.toLowerCase(), { maxEditLength }) !== undefined;
  return names.find((name) => name.startsWith(typed)) ?? names.find(isClose);
}
