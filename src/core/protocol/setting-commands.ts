/** The slash commands that set something, in the editor's chat and in the terminal. Each returns what to say. */
import type { Rule } from '../log/config.ts';
import { UserError } from '../log/user-error.ts';
import { FULL_PARTS, LEAN_PARTS } from '../text/lean.ts';
import type { ConfigPatch } from './actions.ts';
import type { Client } from './client.ts';

/** With no session, the next prompt starts one, so it is the defaults that change. */
export interface Target {
  client: Client;
  sessionId: string | null;
}

/** Returns the start of a sentence about whatever the change applies to. */
async function configure({ client, sessionId }: Target, config: ConfigPatch): Promise<string> {
  if (sessionId === null) await client.act('defaults.set', { config });
  else await client.act('session.configure', { sessionId, config });
  return sessionId === null ? 'New sessions use' : 'The next turn uses';
}

export async function setModel(target: Target, model: string): Promise<string> {
  if (!/^.+$/.test(model)) throw new UserError('invalid', 'Write /model and the name of a model.');
  return `${await configure(target, { model })} ${model}.`;
}

export async function setRule(target: Target, argument: string): Promise<string> {
  const [, tool, rule] = /^(\S+)\s+(allow|ask|deny)$/.exec(argument) ?? [];
  if (!tool) throw new UserError('invalid', 'Write /policy TOOL allow, ask or deny.');
  await configure(target, { policy: { [tool]: rule as Rule } });
  return `The rule for ${tool} is now ${rule}${target.sessionId === null ? ' in new sessions' : ''}.`;
}

/**
 * Switches the parts off, and sends a prompt that did not fit the window again. That takes a rewind, since a turn keeps
 * the parts that it began with. Returns whether there was such a prompt.
 */
export async function goLean(client: Client, sessionId: string): Promise<boolean> {
  await client.act('session.configure', { sessionId, config: { parts: LEAN_PARTS } });
  const { leanRetry } = await client.query('transcript.controls', { sessionId });
  if (leanRetry) await client.act('turn.rewind', { sessionId, ...leanRetry });
  return leanRetry !== undefined;
}

export async function setLean(target: Target, argument: string): Promise<string> {
  const { client, sessionId } = target;
  if (argument === 'off') return `${await configure(target, { parts: FULL_PARTS })} the full harness.`;
  if (!['', 'on', 'now'].includes(argument))
    throw new UserError('invalid', 'Write /lean, or /lean off for the full harness.');
  const rest = 'the lean harness, with every part off. /lean off brings them back.';
  if (sessionId === null) return `${await configure(target, { parts: LEAN_PARTS })} ${rest}`;
  return `${(await goLean(client, sessionId)) ? 'The last prompt was sent again with' : 'The next turn uses'} ${rest}`;
}
