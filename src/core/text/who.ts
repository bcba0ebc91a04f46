/** The log names the client that acted, as its `by`. This puts that name as a person would say it. */
import { oneLine } from './format.ts';

const CLIENTS = new Map([
  ['editor', 'in the editor'],
  ['terminal', 'in the terminal'],
  ['run', 'by the run command'],
  ['demo', 'by the demo'],
  ['script', 'by the script'],
  ['policy', 'by the policy'],
  ['recording', 'as in the recording'],
]);

/**
 * "approved in the terminal", "denied by the policy". Where the client that acted is the `reader`'s own, it is
 * "you approved it". With no verb it is only "in the terminal".
 */
export function whoDid(verb: string, by: string | undefined, reader?: string): string {
  if (by === undefined) return verb;
  if (by === reader) return `you ${verb} it`;
  return `${verb} ${CLIENTS.get(by) ?? `by ${oneLine(by)}`}`.trimStart();
}
