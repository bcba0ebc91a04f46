import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { runCommand } from '../bridge/index.ts';

/** What any card needs to know of its session. It does not change while a turn streams. */
export interface ChatSession {
  sessionId: string;
  /** Our harness or a server runs it for real, so it takes prompts. */
  live: boolean;
  /** It runs, for real or from a recording, so a turn can be resumed. */
  runs: boolean;
  /** Its model, parts and policy are set on a LangGraph server. */
  onServer: boolean;
  scripted: boolean;
}

export const SessionContext = createContext<ChatSession>({
  sessionId: '',
  live: false,
  runs: false,
  onServer: false,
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
