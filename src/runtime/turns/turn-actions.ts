import { UserError } from '../../core/log/user-error.ts';
import type { Caller, SessionActions } from '../../core/protocol/actions.ts';
import { whyNotResume } from '../../core/views/chat/resume.ts';
import { applyConfigPatch } from '../kernel/config-patch.ts';
import { checkDecision, decisionEntries, findWaitingGate } from './decisions.ts';
import type { Driver } from './driver.ts';
import type { Entry } from './journal.ts';
import { reconnectEntries } from './reconnect.ts';
import { abandonEntries, endEntries, forkEntries, newId } from './turn-entries.ts';

export function turnActions(driver: Driver): Omit<SessionActions, 'files.edit' | 'assets.edit'> {
  const { journal, kernel, surroundings, player } = driver;
  const { state } = journal;

  function commit<Result>(caller: Caller, result: Result, entries: () => Entry[]): Result {
    const answer = journal.commit(caller, result, entries);
    driver.advance();
    return answer;
  }

  function requireRest(doing: string): void {
    if (driver.isOccupied)
      throw new UserError('busy', `The agent is at work. Stop it or let it finish, then ${doing}.`);
  }

  function reconnect({ by }: Caller): void {
    const entries = reconnectEntries(state, kernel, by);
    if (entries.length > 0) journal.write(() => entries);
  }

  function reconnectIfTold(caller: Caller): void {
    if (state.lastTurn?.end?.failure?.code === 'no-connection') reconnect(caller);
  }

  function promptOf(typed: string, by: string) {
    const text = kernel.expandCommand(typed);
    return { text, typed: text === typed ? undefined : typed, by };
  }

  return {
    'turn.send'({ text }, caller) {
      const prompt = { ...promptOf(text, caller.by), promptId: newId() };
      reconnectIfTold(caller);
      const queued = driver.isOccupied || state.queue.size > 0;
      const { lastTurn } = state;
      return commit(caller, { promptId: prompt.promptId, queued }, () =>
        queued
          ? [{ kind: 'prompt.queued', ...prompt }]
          : [...abandonEntries(journal, lastTurn), ...driver.begin(prompt, lastTurn)],
      );
    },

    'turn.withdraw'({ promptId }, caller) {
      if (!state.queue.has(promptId)) throw new UserError('conflict', 'That prompt is no longer in the queue.');
      return commit(caller, {}, () => [{ kind: 'prompt.withdrawn', promptId, by: caller.by }]);
    },

    'turn.cancel'(_, caller) {
      const turn = state.lastTurn;
      return driver.stop(() =>
        journal.commit(caller, {}, () =>
          turn?.isActive ? endEntries(journal, turn, { outcome: 'cancelled', by: caller.by }) : [],
        ),
      );
    },

    'turn.resume'(_, caller) {
      const turn = state.lastTurn;
      const refusal = whyNotResume(turn?.end, state.marksOn());
      if (!turn || refusal) throw new UserError('conflict', refusal ?? 'There is no turn.');
      if (!turn.isActive) requireRest('resume');
      if (player && turn.end?.failure?.code === 'departed')
        return commit(caller, {}, () => player.wayBack(turn, caller.by));
      reconnect(caller);
      const connection = surroundings.connection(state.config);
      return commit(caller, {}, () => [{ kind: 'turn.resumed', ...turn.place, by: caller.by, connection }]);
    },

    'turn.rewind'({ turn: id, text }, caller) {
      const turns = state.turnsOn();
      const index = turns.findIndex((turn) => turn.id === id);
      const turn = turns[index];
      if (!turn) throw new UserError('not-found', `There is no turn "${id}" on the current branch.`);
      requireRest('rewind');
      reconnectIfTold(caller);
      const start = driver.begin(promptOf(text, caller.by), turns[index - 1]);
      const { branch, entries } = forkEntries(state, turn.started.seq, caller.by, start);
      return commit(caller, { branch }, () => entries);
    },

    'branch.select'({ branch }, caller) {
      if (!state.branches.all.has(branch)) throw new UserError('not-found', `There is no branch "${branch}".`);
      if (branch === state.branches.current) return commit(caller, {}, () => []);
      requireRest('change branch');
      return commit(caller, {}, () => [{ kind: 'branch.selected', branch, by: caller.by }]);
    },

    'gate.decide'({ gateId, decision }, caller) {
      const { turn, gate } = findWaitingGate(state, gateId);
      checkDecision(gate.opened.gate, decision);
      const entries = () => decisionEntries(state, turn, gate, decision, caller.by);
      if (gate.opened.gate.type !== 'limit' || decision.type !== 'reject') return commit(caller, {}, entries);
      const answer = journal.commit(caller, {}, entries);
      return driver.stop(() => {
        if (turn.isActive) journal.write(() => endEntries(journal, turn, { outcome: 'cancelled', by: caller.by }));
        return answer;
      });
    },

    'session.configure'({ config: patch }, caller) {
      if (patch.connectionId !== undefined && !kernel.connection(patch.connectionId)) {
        throw new UserError('not-found', `There is no connection "${patch.connectionId}".`);
      }
      const config = applyConfigPatch(state.config, patch);
      return commit(caller, {}, () => [{ kind: 'session.configured', config, by: caller.by }]);
    },

    'session.compact'(_, caller) {
      requireRest('compact');
      if (!state.head.opened) throw new UserError('invalid', 'There is nothing to compact yet.');
      reconnectIfTold(caller);
      const connection = surroundings.connection(state.config);
      return driver.compact(caller.by, connection, (entries) => journal.commit(caller, {}, entries));
    },
  };
}
