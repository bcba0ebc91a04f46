import type { Decision, Gate } from '../../core/log/events.ts';
import { UserError } from '../../core/log/user-error.ts';

/** A decision that the server's middleware does not take would fail the run, so it is refused while the gate waits. */
export function checkAllowed(gate: Gate, decision: Decision): void {
  if (gate.type === 'interrupt' && !gate.before && decision.type === 'approve') {
    throw new UserError('invalid', 'This interrupt takes an answer: text, or any JSON.');
  }
  if (gate.type !== 'approval') return;
  if (decision.type === 'approve' && decision.forSession) {
    throw new UserError('invalid', 'The server decides which tools ask, so one cannot be allowed for the session.');
  }
  if (gate.allowed?.length && !gate.allowed.includes(decision.type)) {
    throw new UserError('invalid', `For ${gate.tool}, the server takes only ${gate.allowed.join(' or ')}.`);
  }
}
