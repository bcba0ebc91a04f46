/** The client interface as JSON-RPC, for any transport. Both ends are here so that they cannot drift apart. */
import { type MessageConnection, ResponseError } from 'vscode-jsonrpc';
import { fromBase64, toBase64 } from '#bytes';
import type { LogEvent } from '../log/events.ts';
import { FinalError, messageOf, UserError, type UserErrorCode } from '../log/user-error.ts';
import type { ActionInput, ActionName } from './actions.ts';
import type { Change, Client, Subscription } from './client.ts';
import type { QueryName, QueryParams } from './queries.ts';

const USER_ERROR = -32000;
const FAULT = -32603;

/** Answers one method, keeping a `UserError`'s code across the wire. */
export function answer<Params>(connection: MessageConnection, method: string, handle: (params: Params) => unknown) {
  connection.onRequest(method, async (params: Params) => {
    try {
      return (await handle(params)) ?? null;
    } catch (error) {
      if (!(error instanceof UserError)) throw new ResponseError(FAULT, messageOf(error));
      const data = { code: error.code, ...(error instanceof FinalError && { isFinal: true }) };
      throw new ResponseError(USER_ERROR, error.message, data);
    }
  });
}

export async function ask<Result>(connection: MessageConnection, method: string, params: object): Promise<Result> {
  try {
    return await connection.sendRequest<Result>(method, params);
  } catch (error) {
    if (error instanceof ResponseError && error.code === USER_ERROR) {
      const { code, isFinal } = error.data as { code: UserErrorCode; isFinal?: boolean };
      throw new (isFinal ? FinalError : UserError)(code, error.message);
    }
    if (error instanceof ResponseError && error.code === FAULT) throw new Error(error.message, { cause: error });
    throw new UserError('unavailable', `The daemon did not answer: ${messageOf(error)}`, { cause: error });
  }
}

/** For messages that need no answer: a peer that has gone is noticed by whoever owns the connection. */
export function tell(connection: MessageConnection, method: string, params: object): void {
  try {
    connection.sendNotification(method, params).catch(() => {});
  } catch {
    // A closed connection throws at once.
  }
}

export function serveClient(connection: MessageConnection, client: Client): Subscription {
  const subscriptions = new Map<number, Subscription>();
  const keep = (id: number, subscription: Subscription) => {
    subscriptions.get(id)?.dispose();
    subscriptions.set(id, subscription);
  };

  answer(connection, 'act', (p: { name: ActionName; params: ActionInput<ActionName>; actionId?: string }) =>
    client.act(p.name, p.params, p.actionId),
  );
  answer(connection, 'query', (p: { name: QueryName; params: QueryParams<QueryName> }) =>
    client.query(p.name, p.params),
  );
  answer(connection, 'readBlob', async (p: { hash: string }) => toBase64(await client.readBlob(p.hash)));
  answer(connection, 'subscribe', ({ id, sessionId, afterSeq }: { id: number; sessionId: string; afterSeq: number }) =>
    keep(
      id,
      client.subscribe(sessionId, afterSeq, (events) => ask(connection, 'events', { id, events })),
    ),
  );
  answer(connection, 'watch', ({ id }: { id: number }) =>
    keep(
      id,
      client.watch((change) => tell(connection, 'change', { id, change })),
    ),
  );
  connection.onNotification('unsubscribe', ({ id }: { id: number }) => {
    subscriptions.get(id)?.dispose();
    subscriptions.delete(id);
  });

  return {
    dispose() {
      for (const subscription of subscriptions.values()) subscription.dispose();
      subscriptions.clear();
    },
  };
}

export function connectClient(connection: MessageConnection): Client {
  const subscribers = new Map<number, (events: LogEvent[]) => void | Promise<void>>();
  const watchers = new Map<number, (change: Change) => void>();
  let nextId = 1;

  answer(connection, 'events', (p: { id: number; events: LogEvent[] }) => subscribers.get(p.id)?.(p.events));
  connection.onNotification('change', (p: { id: number; change: Change }) => watchers.get(p.id)?.(p.change));

  function listen<Listener>(listeners: Map<number, Listener>, listener: Listener, method: string, params: object) {
    const id = nextId++;
    listeners.set(id, listener);
    ask(connection, method, { id, ...params }).catch(() => listeners.delete(id));
    return {
      dispose() {
        if (listeners.delete(id)) tell(connection, 'unsubscribe', { id });
      },
    };
  }

  return {
    act: (name, params, actionId) => ask(connection, 'act', { name, params, actionId }),
    query: (name, params) => ask(connection, 'query', { name, params }),
    subscribe: (sessionId, afterSeq, onEvents) => listen(subscribers, onEvents, 'subscribe', { sessionId, afterSeq }),
    watch: (onChange) => listen(watchers, onChange, 'watch', {}),
    readBlob: async (hash) => fromBase64(await ask<string>(connection, 'readBlob', { hash })),
  };
}
