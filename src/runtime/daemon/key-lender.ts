import { randomUUID } from 'node:crypto';
import type { ActionInput } from '../../core/protocol/actions.ts';
import type { SecretLookup } from '../kernel/credentials.ts';
import type { Kernel } from '../kernel/kernel.ts';
import type { Listing } from './directory.ts';
import type { Peers } from './peers.ts';

const LOOK_MS = 2000;

/** Only the editor can read SecretStorage, so it hands those keys to `serve`, which keeps them in memory. */
export class KeyLender {
  private readonly peers: Peers;
  private readonly kernel: Kernel;
  private readonly secrets: SecretLookup;
  private readonly timer = setInterval(() => void this.lendToServe(), LOOK_MS);
  /** Which daemon last got which keys. */
  private lent = '';

  constructor(peers: Peers, kernel: Kernel, secrets: SecretLookup) {
    this.peers = peers;
    this.kernel = kernel;
    this.secrets = secrets;
  }

  async lend(serve: Listing): Promise<void> {
    for (const params of await this.loans()) {
      await this.peers.forward(serve, { name: 'connection.lend', params, actionId: randomUUID(), by: 'editor' });
    }
  }

  dispose(): void {
    clearInterval(this.timer);
  }

  private async loans(): Promise<ActionInput<'connection.lend'>[]> {
    const loans = [];
    for (const connection of await this.kernel.queries['connections.list']()) {
      const key = connection.credential.kind === 'editor' ? await this.secrets(connection) : undefined;
      if (key) loans.push({ id: connection.id, baseUrl: connection.baseUrl, key });
    }
    return loans;
  }

  /** A terminal may send `serve` a prompt before this editor has sent it anything. */
  private async lendToServe(): Promise<void> {
    try {
      const serve = await this.peers.reach('serve');
      if (!serve) return;
      const state = JSON.stringify([serve.id, await this.loans()]);
      if (state !== this.lent) await this.lend(serve);
      this.lent = state;
    } catch {
      // It is tried again shortly, and a turn that finds no key says so.
    }
  }
}
