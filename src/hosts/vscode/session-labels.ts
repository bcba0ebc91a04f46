/** How the Sessions view and the pickers name a session. */
import * as vscode from 'vscode';
import type { LogRecord } from '../../core/protocol/logs.ts';
import { CODING_AGENTS } from '../../core/text/coding-agents.ts';
import { plainText } from '../../core/text/plain-text.ts';
import { projectName } from '../../core/text/spend.ts';
import type { Extension } from './extension.ts';

export const LOG_ICON = 'output';

export function whenOf(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(vscode.env.language, isToday ? { timeStyle: 'short' } : { dateStyle: 'medium' });
}

export function describeLog({ agent, updatedAt }: LogRecord): string {
  return `${CODING_AGENTS[agent].name} · ${whenOf(updatedAt)}`;
}

/** The latest logs, to follow the stored sessions in a quick pick. */
export async function logChoices(ext: Extension) {
  return (await ext.client.query('logs.list', {})).map((log) => ({
    id: log.id,
    label: `$(${LOG_ICON}) ${plainText(log.title)}`,
    description: `${plainText(projectName(log.project), 80)} · ${describeLog(log)}`,
  }));
}

/** Of a stored session or of a log, shown or not. */
export async function titleOf(ext: Extension, id: string): Promise<string> {
  return (ext.sessions.recordOf(id) ?? (await ext.client.query('logs.list', { id }))[0])?.title ?? '';
}
