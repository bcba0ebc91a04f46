import type { GateRecord, ToolRecord } from './records.ts';

export const DECIDED = { approve: 'approved', edit: 'edited', reject: 'rejected', answer: 'answered' } as const;

export interface Authorization {
  /** `lapsed`: its turn ended before anyone decided. `unrecorded`: no ruling is in the log, as on the wire. */
  state: (typeof DECIDED)[keyof typeof DECIDED] | 'allowed' | 'denied' | 'waiting' | 'lapsed' | 'unrecorded';
  /** A client's name, or `policy`. */
  by?: string;
  /** A rejection's reason, an answer, or how far an approval reaches. */
  note?: string;
  waitedMs?: number;
}

export function authorizationOf({ rule, gate }: ToolRecord): Authorization {
  if (rule === 'deny') return { state: 'denied', by: 'policy' };
  if (gate) return gateAuthorization(gate);
  return rule === 'allow' ? { state: 'allowed', by: 'policy' } : { state: 'unrecorded' };
}

export function gateAuthorization({ decided, lapsed, at }: GateRecord): Authorization {
  if (!decided) return { state: lapsed ? 'lapsed' : 'waiting' };
  const { decision, by } = decided;
  const authorization: Authorization = { state: DECIDED[decision.type], by, waitedMs: decided.at - at };
  if (decision.type === 'reject') authorization.note = decision.reason;
  if (decision.type === 'answer') authorization.note = decision.text;
  if (decision.type === 'approve' && decision.forSession) authorization.note = 'for this session';
  return authorization;
}
