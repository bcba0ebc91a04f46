import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Abilities } from '../../src/core/session/abilities.ts';
import { runCommand } from '../bridge/index.ts';

/** What any card needs to know of its session. It does not change while a turn streams. */
export interface ChatSession {
  sessionId: string;
  can: Abilities;
  scripted: boolean;
}

export const SessionContext = createContext<ChatSession>({
  sessionId: '',
  can: { grow: false, run: false, prompt: false, configure: false },
  scripted: false,
});

export const useSession = () => useContext(SessionContext);

/** The editor shows a command's failure itself. */
export function command(name: string, ...args: unknown[]): undefined {
  void runCommand(`agentXray.${name}`, ...args);
}

export function showInXray(options: { seq?: number; tab?: string }): void {
  command('openPanel', { ...options, preserveFocus: true });
}
