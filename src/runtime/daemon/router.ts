/**
 * Every process reads the store for itself, but only one may run a session. This takes an action to that one: the
 * holder of the lease or, where there is none, the daemon best placed to take it. An action is repeated only while no
 * owner has answered it. It keeps its id on the way, so it takes effect once even if the owner died after acting.
 */
import pRetry from 'p-retry';
import { FinalError, UserError } from '../../core/log/user-error.ts';
import { type Owner, requireSession, type Store } from '../store/store.ts';
import type { Session } from '../turns/session.ts';
import type { Listing } from './directory.ts';
import type { ActionRequest } from './once.ts';
import type { OwnedSessions } from './owned-sessions.ts';
import type { Peers } from './peers.ts';

const RETRY_MS = 50;
const GIVE_UP_MS = 10_000;

export interface RouterParts {
  owner: Owner;
  store: Store;
  owned: OwnedSessions;
  peers: Peers;
  /** Another daemon that should run this session when it is free, if there is one. */
  betterHost(sessionId: string): Promise<Listing | undefined>;
  beforeForward(peer: Listing): Promise<void>;
}

export interface Routed {
  sessionId: string;
  request: ActionRequest;
  /** Another daemon already chose this one, so it goes no further. */
  forwarded: boolean;
  run(session: Session): Promise<unknown>;
}

class NoAnswer extends UserError {
  constructor({ store }: RouterParts, { sessionId }: Routed) {
    const holder = store.leases.holder(sessionId);
    const who = holder ? `process ${holder.pid}` : 'the daemon';
    super('unavailable', `The session is run by ${who}, which does not answer. Stop it, and try again.`);
  }
}

export function route(parts: RouterParts, action: Routed): Promise<unknown> {
  return pRetry(() => attempt(parts, action), {
    retries: action.forwarded ? 0 : Infinity,
    minTimeout: RETRY_MS,
    factor: 1,
    maxRetryTime: GIVE_UP_MS,
    shouldRetry: ({ error }) => error instanceof NoAnswer,
  });
}

async function attempt(parts: RouterParts, action: Routed): Promise<unknown> {
  const { store, owned } = parts;
  const { sessionId, request } = action;
  const done = store.actions.get(request.actionId);
  if (done) return done.result;
  requireSession(store, sessionId);

  const holder = store.leases.holder(sessionId);
  if (holder && holder.id !== parts.owner.id) {
    if (!holder.address) {
      const advice = 'Close its X-ray Terminal, or let its capture end, and try again.';
      throw new UserError('busy', `Process ${holder.pid} is still recording into this session. ${advice}`);
    }
    return forward(parts, action, action.forwarded ? undefined : parts.peers.find(holder.id));
  }

  // A new turn is the moment to move an idle session to `serve`, where it outlives this window.
  const mayMove = !action.forwarded && (!holder || request.name === 'turn.send');
  const host = mayMove ? await parts.betterHost(sessionId) : undefined;
  if (host && !owned.get(sessionId)?.busy) {
    await owned.release(sessionId);
    return forward(parts, action, host);
  }

  const session = owned.take(sessionId);
  if (!session) throw new NoAnswer(parts, action);
  return action.run(session).catch((error: unknown) => {
    // This is the owner's answer, which a daemon that passed the action on must not take for a lost connection.
    throw error instanceof UserError ? new FinalError(error.code, error.message, { cause: error }) : error;
  });
}

async function forward(parts: RouterParts, action: Routed, peer: Listing | undefined): Promise<unknown> {
  if (!peer) throw new NoAnswer(parts, action);
  try {
    await parts.beforeForward(peer);
    return await parts.peers.forward(peer, action.request);
  } catch (error) {
    const isUnanswered = error instanceof UserError && error.code === 'unavailable' && !(error instanceof FinalError);
    throw isUnanswered ? new NoAnswer(parts, action) : error;
  }
}
