import type { Json } from '../log/events.ts';
import type { ToolRecord } from '../session/records.ts';

/** What it ran with, where a person edited its arguments at a gate. */
export function editedArguments({ gate }: ToolRecord): Json | undefined {
  const decision = gate?.decided?.decision;
  return decision?.type === 'edit' ? decision.args : undefined;
}

/** On the wire a failure shows only in a later request, so a call counts until one says that it failed. */
export function tookEffect({ ended, carried, turn }: ToolRecord): boolean {
  if (ended) return ended.outcome === 'ok';
  if (carried) return !carried.isError && !/^Error\b/.test(carried.text);
  return turn === undefined;
}
