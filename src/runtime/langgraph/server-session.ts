/**
 * A session whose agent runs on a LangGraph server. It takes nothing from here: above all, none of the user's
 * connections is named or used. The SDK is not loaded until there is work for it.
 */
import type { Decision, Gate } from '../../core/log/events.ts';
import { messageOf, UserError } from '../../core/log/user-error.ts';
import { type Session, type SessionOptions, startSession } from '../turns/session.ts';
import { type Runner, TurnLoop } from '../turns/turn-loop.ts';
import { RunLog } from './run-log.ts';
import { endpointOf, type ServerAccess } from './server-access.ts';

/** The caller holds the session's lease. */
export function openServerSession(options: SessionOptions, access: ServerAccess): Session {
  const log = new RunLog(options);
  const target = log.state.created?.server;
  if (!target) throw new UserError('invalid', 'This session does not say which server it was attached to.');
  const runner: Runner = {
    runsElsewhere: true,
    checkDecision: checkAllowed,
    async run(turn, signal, isClosing) {
      try {
        const endpoint = await endpointOf(target, access);
        const { ServerTurn } = await import('./server-turn.ts');
        return await new ServerTurn({ log, target, endpoint, turn, signal, isClosing }).run();
      } catch (error) {
        return { outcome: 'failed', failure: { code: 'unreachable', message: messageOf(error) } };
      }
    },
  };
  const loop = new TurnLoop(log, runner, options.warn);
  return startSession(loop, options.kernel, {
    async 'files.edit'(params, caller) {
      const { editFiles } = await import('./file-edits.ts');
      const endpoint = await endpointOf(target, access);
      return editFiles({ log, loop, endpoint, assistantId: target.assistantId }, params, caller);
    },
    'assets.edit': refuse("Binary files cannot be added to a server's agent."),
    'session.configure': refuse("This agent's model, parts and policy are set on its server."),
    'session.compact': refuse("A server's agent compacts only by itself."),
  });
}

function refuse(message: string): () => never {
  return () => {
    throw new UserError('invalid', message);
  };
}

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
