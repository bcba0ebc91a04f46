/** What a turn finds when it begins, as log entries: panels and replays have no other way to learn of it. */
import { checkSkill, isSkillFile } from '../../agent/check-skill.ts';
import type { Connection, SessionConfig } from '../../core/log/config.ts';
import { Memory } from '../store/memory.ts';
import { type Entry, hashText, type Journal } from '../turns/journal.ts';

export function skillEntries(journal: Journal, skills: Record<string, string>): Entry[] {
  const logged = new Map(journal.state.skills.map(({ path, content }) => [path, content.hash]));
  const offered = Object.entries(skills);
  const isSame = offered.length === logged.size && offered.every(([path, text]) => logged.get(path) === hashText(text));
  if (isSame) return [];
  return [{ kind: 'skills.offered', files: offered.map(([path, text]) => ({ path, content: journal.putText(text) })) }];
}

export function memoryEntries(journal: Journal, scope: string): Entry[] {
  const logged = journal.state.memory;
  const files = new Map(new Memory(journal.store, scope).files().map(({ path, content }) => [path, content]));
  return [...new Set([...logged.keys(), ...files.keys()])].sort().flatMap((path): Entry[] => {
    const text = files.get(path);
    if (text === undefined) return [{ kind: 'memory.changed', path, content: null, found: true }];
    if (logged.get(path)?.hash === hashText(text)) return [];
    return [{ kind: 'memory.changed', path, content: journal.putText(text), found: true }];
  });
}

/** `files` are all that the agent can see. Each notice is given once in a session. */
export function noticeEntries(
  journal: Journal,
  { parts }: SessionConfig,
  connection: Connection,
  files: Record<string, string>,
): Entry[] {
  const notices: (Entry & { kind: 'notice' })[] = [];
  if (parts.images && !connection.offers.includes('images')) {
    const message = `generate_image is off, because the connection ${connection.name} does not offer images.`;
    notices.push({ kind: 'notice', level: 'info', message });
  }
  for (const [path, text] of parts.skills ? Object.entries(files) : []) {
    const check = isSkillFile(path) ? checkSkill(path, text) : undefined;
    if (check?.ok !== false) continue;
    notices.push({ kind: 'notice', level: 'warning', message: `The skill ${path} is not offered. ${check.cause}` });
  }
  return notices.filter(({ message }) => !journal.state.notices.has(message));
}
