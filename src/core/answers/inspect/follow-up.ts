import type { SessionIndex } from '../../session/session-index.ts';
import type { Finding } from '../findings/finding.ts';
import { fixOf } from '../what-if/fixes.ts';
import type { Changes } from '../what-if/views.ts';

/** The question that prices a finding's fix, or else explains it. Its fields are named as the command's are. */
export type FollowUp =
  ({ command: 'whatif' } & Changes) | { command: 'why'; phrase: string } | { command: 'show'; call: number };

export function followUpOf(index: SessionIndex, finding: Finding): FollowUp {
  const [first] = finding.evidence;
  const phrase = first?.phrase;
  if (phrase) return { command: 'why', phrase };
  const changes = fixOf(index, finding);
  return changes ? { command: 'whatif', ...changes } : { command: 'show', call: first?.call ?? 1 };
}
