/**
 * A line to Chrome's DevTools port, beside the CLI's own. The CLI runs one command at a time and cannot stop one, so
 * what must work meanwhile goes this way: the user's input, stills, the page's address, and interrupting.
 */
import { EventEmitter, once } from 'node:events';

const ANSWER_TIMEOUT_MS = 20_000;

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  sessionId?: string;
  result?: unknown;
  error?: { message: string };
}

export class TabClosed extends Error {
  constructor() {
    super('The tab has closed.');
  }
}

export class Devtools extends EventEmitter<{ event: [Message]; close: [] }> {
  private readonly socket: WebSocket;
  private readonly waiting = new Map<number, { sessionId?: string; answer: (message: Message) => void }>();
  private readonly closedSessions = new Set<string | undefined>();
  private nextId = 1;

  static async connect(url: string): Promise<Devtools> {
    const socket = new WebSocket(url);
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    await Promise.race([once(socket, 'open', { signal }), once(socket, 'error', { signal })]);
    if (socket.readyState !== WebSocket.OPEN) throw new Error("Chrome's DevTools port refused the connection.");
    return new Devtools(socket);
  }

  private constructor(socket: WebSocket) {
    super();
    this.socket = socket;
    socket.addEventListener('message', ({ data }) => {
      const message = JSON.parse(String(data)) as Message;
      if (message.method === 'Target.detachedFromTarget') this.abandon(message.params as { sessionId: string });
      if (message.id === undefined) this.emit('event', message);
      else this.waiting.get(message.id)?.answer(message);
    });
    socket.addEventListener('close', () => {
      for (const { answer } of this.waiting.values()) answer({ error: { message: 'Chrome has gone.' } });
      this.emit('close');
    });
  }

  async send<Result>(method: string, params: object = {}, sessionId?: string): Promise<Result> {
    if (this.socket.readyState !== WebSocket.OPEN) throw new Error('Chrome has gone.');
    const id = this.nextId++;
    const { promise, resolve } = Promise.withResolvers<Message>();
    const timer = setTimeout(resolve, ANSWER_TIMEOUT_MS, { error: { message: 'The page does not answer.' } });
    this.waiting.set(id, { sessionId, answer: resolve });
    this.socket.send(JSON.stringify({ id, method, params, sessionId }));
    const { result, error } = await promise;
    clearTimeout(timer);
    this.waiting.delete(id);
    if (error) throw this.closedSessions.has(sessionId) ? new TabClosed() : new Error(error.message);
    return result as Result;
  }

  /** Chrome may never answer what a tab was asked as it closed. */
  private abandon({ sessionId }: { sessionId: string }): void {
    this.closedSessions.add(sessionId);
    for (const asked of this.waiting.values())
      if (asked.sessionId === sessionId) asked.answer({ error: new TabClosed() });
  }

  dispose(): void {
    this.removeAllListeners();
    this.socket.close();
  }
}
