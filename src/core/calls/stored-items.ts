/** A Responses request may name an item of an earlier output by its id, and the provider puts the item in its place. */
import type { CallRequest, CallResponse, Message } from './call.ts';

export class StoredItems {
  private readonly byId = new Map<string, { message: Message; seq: number }>();

  /** `seq` is where the answer ended. */
  add({ stored = [] }: CallResponse, seq: number): void {
    for (const message of stored) {
      if (message.id && !this.byId.has(message.id)) this.byId.set(message.id, { message, seq });
    }
  }

  /** Only what was answered before `seq` counts, so a request reads the same whenever it is read. */
  resolve(request: CallRequest, seq: number): CallRequest {
    if (!request.messages.some(({ refersTo }) => refersTo)) return request;
    const messages = request.messages.map((message) => {
      const item = this.byId.get(message.refersTo ?? '');
      return item && item.seq < seq ? { ...item.message, held: true } : message;
    });
    return { ...request, messages };
  }
}
