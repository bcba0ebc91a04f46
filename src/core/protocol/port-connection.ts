import {
  AbstractMessageReader,
  AbstractMessageWriter,
  type DataCallback,
  type Message,
  type MessageReader,
  type MessageWriter,
} from 'vscode-jsonrpc';
import type { Subscription } from './client.ts';

/** Anything that carries whole JSON messages, as `postMessage` does. */
export interface Port {
  post(message: unknown): void;
  onMessage(listener: (message: unknown) => void): Subscription;
}

/** The two arguments of `createMessageConnection`, which each side imports from its own runtime's entry point. */
export function portEnds(port: Port): [MessageReader, MessageWriter] {
  class Reader extends AbstractMessageReader {
    listen(callback: DataCallback) {
      return port.onMessage((message) => callback(message as Message));
    }
  }
  class Writer extends AbstractMessageWriter {
    async write(message: Message) {
      port.post(message);
    }
    end() {}
  }
  return [new Reader(), new Writer()];
}
