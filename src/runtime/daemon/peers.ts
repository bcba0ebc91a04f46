import type { MessageConnection } from 'vscode-jsonrpc';
import { ask } from '../../core/protocol/rpc.ts';
import { type Listing, type Role, readListings } from './directory.ts';
import type { ActionRequest } from './once.ts';
import { dial } from './socket.ts';

/** The other daemons of this home, and a connection to each that has been needed. */
export class Peers {
  private readonly home: string;
  private readonly selfId: string;
  private readonly connections = new Map<string, Promise<MessageConnection>>();

  constructor(home: string, selfId: string) {
    this.home = home;
    this.selfId = selfId;
  }

  find(id: string): Listing | undefined {
    return readListings(this.home).find((peer) => peer.id === id);
  }

  /** One with this role that answers. A listing alone proves little, since process ids are reused. */
  async reach(role: Role): Promise<Listing | undefined> {
    for (const peer of readListings(this.home)) {
      if (peer.role !== role || peer.id === this.selfId) continue;
      if (await this.connect(peer).catch(() => undefined)) return peer;
    }
    return undefined;
  }

  async forward(peer: Listing, request: ActionRequest): Promise<unknown> {
    return ask(await this.connect(peer), 'forward', request);
  }

  async dispose(): Promise<void> {
    for (const outcome of await Promise.allSettled(this.connections.values())) {
      if (outcome.status === 'fulfilled') outcome.value.dispose();
    }
  }

  private connect(peer: Listing): Promise<MessageConnection> {
    const known = this.connections.get(peer.id);
    if (known) return known;
    const forget = () => void this.connections.delete(peer.id);
    const dialing = dial(peer, 'daemon');
    dialing.then((connection) => connection.onDispose(forget), forget);
    this.connections.set(peer.id, dialing);
    return dialing;
  }
}
