/** Checks each action and decides who carries it out. */
import type { z } from 'zod';
import { UserError } from '../../core/log/user-error.ts';
import {
  type ActionParams,
  actions,
  browserActions,
  type Caller,
  type DaemonActions,
  type KernelActions,
  kernelActions,
  type LogActions,
  type SidecarActions,
  sessionActions,
  type TrialActions,
} from '../../core/protocol/actions.ts';
import { abilitiesOf } from '../../core/session/abilities.ts';
import type { Kernel } from '../kernel/kernel.ts';
import { type Owner, requireSession, type Store } from '../store/store.ts';
import { actOnBrowser } from './browser-actions.ts';
import type { ChangeFeed } from './change-feed.ts';
import { type ActionRequest, Once } from './once.ts';
import { type RouterParts, route } from './router.ts';
import { lookUp, parseParams } from './validation.ts';

type Handler = (params: never, caller: Caller) => unknown;

export interface DispatchParts extends RouterParts {
  kernel: Kernel;
  feed: ChangeFeed;
  handlers: DaemonActions & KernelActions & LogActions & SidecarActions & TrialActions;
}

export type Dispatch = (request: ActionRequest, options: { forwarded: boolean }) => Promise<unknown>;

export function createDispatch(parts: DispatchParts): Dispatch {
  const { store, feed } = parts;
  const once = new Once(store);

  const dispatch: Dispatch = async (request, { forwarded }) => {
    const { name } = request;
    const params = parseParams(name, lookUp<{ params: z.ZodType }>(actions, name, 'action').params, request.params);
    if (Object.hasOwn(browserActions, name)) return actOnBrowser(parts, request, params, forwarded);
    const { sessionId } = params as { sessionId?: string };
    const runWith = (handlers: Record<string, Handler>) =>
      once.run(request, sessionId, (caller) => lookUp(handlers, name, 'action')(params as never, caller));

    const done = store.actions.get(request.actionId);
    if (done) return done.result;
    const isSessionAction = Object.hasOwn(sessionActions, name);
    if (sessionId === undefined || !(isSessionAction || name === 'session.delete')) return runWith(parts.handlers);

    const session = requireSession(store, sessionId);
    if (name === 'session.delete') {
      if (!store.leases.holder(sessionId)) return runWith(parts.handlers);
      return route(parts, { sessionId, request, forwarded, run: () => runWith(parts.handlers) });
    }
    const can = abilitiesOf(session);
    if (can.run) {
      return route(parts, { sessionId, request, forwarded, run: (owned) => runWith(owned.actions) });
    }
    if (name === 'branch.select') return runWith({ [name]: showBranch(store, parts.owner) });
    const how = can.grow ? 'captured from another program' : 'opened from a file';
    throw new UserError('invalid', `This session was ${how}, so it can be read but not driven.`);
  };

  return async (request, options) => {
    try {
      const result = await dispatch(request, options);
      if (Object.hasOwn(kernelActions, request.name)) feed.revise('kernel');
      return result;
    } finally {
      if (!Object.hasOwn(browserActions, request.name)) feed.changed();
    }
  };
}

/** Choosing which branch to read needs no agent loop. A branch that the log lacks is passed over by its readers. */
function showBranch(store: Store, owner: Owner) {
  return ({ sessionId, branch }: ActionParams<'branch.select'>, caller: Caller) =>
    caller.commit(() => {
      store.leases.acquire(sessionId, owner);
      store.log.append(sessionId, owner.id, [{ kind: 'branch.selected', at: Date.now(), branch, by: caller.by }]);
      store.leases.release(sessionId, owner.id);
      return {};
    });
}
