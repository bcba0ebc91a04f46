/**
 * Every process reads the store for itself, but only one may run a session. This takes an action to that one: the
 * holder of the lease or, where there is none, the daemon best placed to take it. An action keeps its id on the way,
 * so it can be sent again when the owner dies without answering.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { FinalError, UserError } from '../../core/log/user-error.ts';
import type { Store } from '../store/store.ts';
import type { Session } from '../turns/session.ts';
import type { Listing } from './directory.ts';
import type { ActionRequest } from './once.ts';
import type { OwnedSessions } from './owned-sessions.ts';
import type { Peers } from './peers.ts';

const RETRY_MS = 50;
const GIVE_UP_MS = 10_000;

export interface RouterParts {
  selfId: string;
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

export async function route(parts: RouterParts, action: Routed): Promise<unknown> {
  const deadline = performance.now() + GIVE_UP_MS;
  for (;;) {
    const done = parts.store.actions.get(action.request.actionId);
    if (done) return done.result;
    if (!parts.store.sessions.get(action.sessionId)) throw noSuchSession(action.sessionId);

    const outcome = await attempt(parts, action);
    if (outcome) return outcome.result;
    if (action.forwarded || performance.now() > deadline) {
      const holder = parts.store.leases.holder(action.sessionId);
      const who = holder ? `process ${holder.pid}` : 'the daemon';
      throw new UserError(
        'unavailable',
        `The session is run by ${who}, which does not answer. Stop it, and try again.`,
      );
    }
    await sleep(RETRY_MS);
  }
}

export function noSuchSession(sessionId: string): UserError {
  return new UserError('not-found', `There is no session "${sessionId}".`);
}

async function attempt(parts: RouterParts, action: Routed): Promise<{ result: unknown } | undefined> {
  const { sessionId, request } = action;
  const holder = parts.store.leases.holder(sessionId);
  if (holder && holder.id !== parts.selfId) {
    if (!holder.address) {
      const advice = 'Close its X-ray Terminal, or let its capture end, and try again.';
      throw new UserError('busy', `Process ${holder.pid} is still recording into this session. ${advice}`);
    }
    return action.forwarded ? undefined : forward(parts, parts.peers.find(holder.id), request);
  }

  // A new turn is the moment to move an idle session to `serve`, where it outlives this window.
  const mayMove = !action.forwarded && (!holder || request.name === 'turn.send');
  const host = mayMove ? await parts.betterHost(sessionId) : undefined;
  if (host && !parts.owned.get(sessionId)?.busy) {
    await parts.owned.release(sessionId);
    return forward(parts, host, request);
  }

  const session = parts.owned.take(sessionId);
  return session && { result: await action.run(session) };
}

async function forward(parts: RouterParts, peer: Listing | undefined, request: ActionRequest) {
  if (!peer) return undefined;
  try {
    await parts.beforeForward(peer);
    return { result: await parts.peers.forward(peer, request) };
  } catch (error) {
    if (error instanceof UserError && error.code === 'unavailable' && !(error instanceof FinalError)) return undefined;
    throw error;
  }
}
