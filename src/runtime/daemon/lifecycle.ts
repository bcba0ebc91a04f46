/** The actions that make, name, copy out and remove sessions. */
import { resolve } from 'node:path';
import { UserError } from '../../core/log/user-error.ts';
import type { ActionResult, Caller, DaemonActions } from '../../core/protocol/actions.ts';
import { closeLeftoverBrowser } from '../harness/browsing.ts';
import { createReplay, type Playback } from '../harness/replay/replay.ts';
import { isLogId } from '../../core/text/coding-agents.ts';
import { applyConfigPatch } from '../kernel/config-patch.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { ServerAccess } from '../langgraph/server-access.ts';
import type { SendRequest, SendResult } from '../otlp/sender.ts';
import { addressOf, requireTarget, saveSettings, wantsContent } from '../otlp/target.ts';
import { newSessionId, type Owner, requireSession, type Store } from '../store/store.ts';
import { queryThread } from '../thread.ts';
import { demoPath } from './demos.ts';
import type { OwnedSessions } from './owned-sessions.ts';

const UNTITLED = 'New session';

export interface LifecycleParts {
  home: string;
  store: Store;
  kernel: Kernel;
  owner: Owner;
  owned: OwnedSessions;
  access: ServerAccess;
}

export function lifecycleActions({ home, store, kernel, owner, owned, access }: LifecycleParts): DaemonActions {
  /** In a thread of its own, so that the panels keep answering and its memory goes when it is done. */
  async function transfer<Result>(method: 'import' | 'export' | 'otlp.send', params: object): Promise<Result> {
    const thread = queryThread(home);
    return thread.ask<Result>(method, params).finally(() => thread.dispose());
  }

  async function replay(path: string, { pace, decisions }: Playback, caller: Caller) {
    const { importFile } = await import('../../sources/files/read-file.ts');
    const recording = await importFile(path);
    const result = caller.commit(() => {
      const sessionId = newSessionId();
      createReplay({ store, owner, sessionId, recording, pace, decisions, title: recording.title });
      return { sessionId };
    });
    owned.take(result.sessionId);
    return result;
  }

  return {
    'session.create': ({ title, config: patch }, caller) =>
      caller.commit(() => {
        const config = applyConfigPatch(kernel.defaults(), patch ?? {});
        if (patch?.connectionId && !kernel.connection(patch.connectionId)) {
          throw new UserError('not-found', `There is no connection "${patch.connectionId}".`);
        }
        const [sessionId, at] = [newSessionId(), Date.now()];
        store.sessions.create({ id: sessionId, title: UNTITLED, source: 'live', scripted: false, createdAt: at });
        if (title) store.sessions.rename(sessionId, title, true);
        store.leases.acquire(sessionId, owner);
        store.log.append(sessionId, owner.id, [{ kind: 'session.created', at, source: 'live', config }]);
        store.leases.release(sessionId, owner.id);
        return { sessionId };
      }),

    'session.rename': ({ sessionId, title }, caller) =>
      caller.commit(() => {
        requireSession(store, sessionId);
        store.sessions.rename(sessionId, title, true);
        return {};
      }),

    async 'session.delete'({ sessionId }) {
      const remove = () => store.sessions.delete(sessionId);
      if (owned.get(sessionId)) await owned.release(sessionId, remove);
      else await closeLeftoverBrowser(store, kernel, sessionId).then(remove);
      return {};
    },

    async 'session.import'({ path }) {
      const sessionId = newSessionId();
      await transfer('import', { sessionId, path: resolve(path) });
      return { sessionId };
    },

    async 'session.export'(params) {
      const { includeContent = wantsContent(store, access.env) } = params;
      const request = { ...params, includeContent, path: resolve(params.path), prices: kernel.prices() };
      return transfer<ActionResult<'session.export'>>('export', request);
    },

    async 'otlp.send'({ sessionId, includeContent = wantsContent(store, access.env) }) {
      if (!isLogId(sessionId)) requireSession(store, sessionId);
      const target = { ...requireTarget(store, access.env), includeContent };
      const request: SendRequest = { sessionId, target, prices: kernel.prices(), isFinal: true };
      const { spans, failure } = await transfer<SendResult>('otlp.send', request);
      if (failure) throw new UserError('unavailable', failure);
      return { spans, address: addressOf(target) };
    },

    'otlp.configure'(settings) {
      saveSettings(store, settings);
      return {};
    },

    async 'server.attach'(params, caller) {
      const { attach } = await import('../langgraph/attach.ts');
      return attach({ store, owner, access, sessionId: newSessionId() }, params, caller);
    },

    'session.replay': (params, caller) => replay(resolve(params.path), params, caller),
    'demo.start': (params, caller) => replay(demoPath(params.name), params, caller),
  };
}
