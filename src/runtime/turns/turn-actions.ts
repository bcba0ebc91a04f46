import { UserError } from '../../core/log/user-error.ts';
import type { Caller, SessionActions } from '../../core/protocol/actions.ts';
import { whyNotResume } from '../../core/views/chat/resume.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { checkDecision, decisionEntries, findWaitingGate } from './decisions.ts';
import { abandonEntries, endEntries, forkEntries, newId } from './turn-entries.ts';
import type { TurnLoop } from './turn-loop.ts';

/** The actions that depend on what the agent is, and that each kind of session therefore brings. */
export type AgentActions = Pick<SessionActions, 'files.edit' | 'assets.edit' | 'session.configure' | 'session.compact'>;

export function requireRest(loop: TurnLoop, doing: string): void {
  if (loop.isOccupied) throw new UserError('busy', `The agent is at work. Stop it or let it finish, then ${doing}.`);
}

/** Only after a failure has said that the connection is gone. */
export function reconnectIfTold({ log, runner }: TurnLoop, { by }: Caller): void {
  if (log.state.lastTurn?.end?.failure?.code === 'no-connection') runner.reconnect?.(by);
}

export function turnActions(loop: TurnLoop, kernel: Kernel): Omit<SessionActions, keyof AgentActions> {
  const { log, runner } = loop;
  const { state } = log;

  function promptOf(typed: string, by: string) {
    const text = kernel.expandCommand(typed);
    return { text, typed: text === typed ? undefined : typed, by };
  }

  return {
    'turn.send'({ text }, caller) {
      const prompt = { ...promptOf(text, caller.by), promptId: newId() };
      reconnectIfTold(loop, caller);
      const queued = loop.isOccupied || state.queue.size > 0;
      const { lastTurn } = state;
      return loop.commit(caller, { promptId: prompt.promptId, queued }, () =>
        queued
          ? [{ kind: 'prompt.queued', ...prompt }]
          : [...abandonEntries(log, lastTurn), ...loop.begin(prompt, lastTurn)],
      );
    },

    'turn.withdraw'({ promptId }, caller) {
      if (!state.queue.has(promptId)) throw new UserError('conflict', 'That prompt is no longer in the queue.');
      return loop.commit(caller, {}, () => [{ kind: 'prompt.withdrawn', promptId, by: caller.by }]);
    },

    'turn.cancel'(_, caller) {
      const turn = state.lastTurn;
      return loop.stop(() =>
        log.commit(caller, {}, () =>
          turn?.isActive ? endEntries(log, turn, { outcome: 'cancelled', by: caller.by }) : [],
        ),
      );
    },

    'turn.resume'(_, caller) {
      const turn = state.lastTurn;
      const refusal = whyNotResume(turn?.end, state.changesOn());
      if (!turn || refusal) throw new UserError('conflict', refusal ?? 'There is no turn.');
      if (!turn.isActive) requireRest(loop, 'resume');
      const restart = runner.restart?.(turn, caller.by);
      if (restart) return loop.commit(caller, {}, restart);
      runner.reconnect?.(caller.by);
      const connection = runner.connection?.();
      return loop.commit(caller, {}, () => [{ kind: 'turn.resumed', ...turn.place, by: caller.by, connection }]);
    },

    'turn.rewind'({ turn: id, text }, caller) {
      const turns = state.turnsOn();
      const index = turns.findIndex((turn) => turn.id === id);
      const turn = turns[index];
      if (!turn) throw new UserError('not-found', `There is no turn "${id}" on the current branch.`);
      requireRest(loop, 'rewind');
      reconnectIfTold(loop, caller);
      const start = loop.begin(promptOf(text, caller.by), turns[index - 1]);
      const { branch, entries } = forkEntries(state, turn.started.seq, caller.by, start);
      return loop.commit(caller, { branch }, () => entries);
    },

    'branch.select'({ branch }, caller) {
      if (!state.branches.all.has(branch)) throw new UserError('not-found', `There is no branch "${branch}".`);
      if (branch === state.branches.current) return loop.commit(caller, {}, () => []);
      requireRest(loop, 'change branch');
      return loop.commit(caller, {}, () => [{ kind: 'branch.selected', branch, by: caller.by }]);
    },

    'gate.decide'({ gateId, decision }, caller) {
      const { turn, gate } = findWaitingGate(state, gateId);
      runner.checkDecision?.(gate.gate, decision);
      checkDecision(gate.gate, decision);
      const entries = () => decisionEntries(state, turn, gate, decision, caller.by);
      if (gate.gate.type !== 'limit' || decision.type !== 'reject') return loop.commit(caller, {}, entries);
      const answer = log.commit(caller, {}, entries);
      return loop.stop(() => {
        if (turn.isActive) log.write(() => endEntries(log, turn, { outcome: 'cancelled', by: caller.by }));
        return answer;
      });
    },
  };
}
