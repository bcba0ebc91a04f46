/** What a turn finds when it begins, as log entries: panels and replays have no other way to learn of it. */
import { hashOf } from '#bytes';
import { checkSkill, isSkillFile } from '../../agent/check-skill.ts';
import type { Connection, SessionConfig } from '../../core/log/config.ts';
import { type Entry, type SessionLog } from '../turns/session-log.ts';

export function skillEntries(log: SessionLog, skills: Record<string, string>): Entry[] {
  const logged = new Map(log.state.skills.map(({ path, content }) => [path, content.hash]));
  const offered = Object.entries(skills);
  const isSame = offered.length === logged.size && offered.every(([path, text]) => logged.get(path) === hashOf(text));
  if (isSame) return [];
  return [{ kind: 'skills.offered', files: offered.map(([path, text]) => ({ path, content: log.putText(text) })) }];
}

/** `files` are all that the agent can see. Each notice is given once in a session. */
export function noticeEntries(
  log: SessionLog,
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
  return notices.filter(({ message }) => !log.state.notices.has(message));
}
