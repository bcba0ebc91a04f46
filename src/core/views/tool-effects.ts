import type { Json } from '../log/events.ts';
import type { ToolRecord } from '../session/records.ts';

/** The arguments that it ran with, which a person may have edited at a gate. */
export function argumentsRun({ gate, args }: ToolRecord): Json {
  const decision = gate?.decided?.decision;
  return decision?.type === 'edit' ? decision.args : args;
}

/** On the wire a failure shows only in a later request, so a call counts until one says that it failed. */
export function tookEffect({ ended, carried, turn }: ToolRecord): boolean {
  if (ended) return ended.outcome === 'ok';
  if (carried) return !carried.isError && !/^Error\b/.test(carried.text);
  return turn === undefined;
}
