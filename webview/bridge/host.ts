import type { Client } from '../../src/core/protocol/client.ts';
import type { Preferences } from '../../src/core/protocol/preferences.ts';
import type { Focus } from '../../src/core/protocol/view.ts';

/** All that a view needs from the place where it is shown. */
export interface Host {
  client: Client;
  /** Tells the focus and the preferences before it resolves, and again whenever they change elsewhere. */
  start(onFocus: (change: Partial<Focus>) => void, onPreferences: (next: Preferences) => void): Promise<void>;
  /** The view has moved the focus. */
  setFocus(change: Partial<Focus>): void;
  /** A button for a command that this place does not have is not shown. */
  canRun(command: string): boolean;
  /** Runs one of our own `agentXray.*` commands. */
  runCommand(command: string, args: unknown[]): Promise<unknown>;
  /** JSON that is kept while the view is destroyed. */
  getState(): Record<string, unknown> | undefined;
  setState(state: Record<string, unknown>): void;
}
