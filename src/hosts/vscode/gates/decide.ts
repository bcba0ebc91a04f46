import type { Decision } from '../../../core/log/events.ts';
import { UserError } from '../../../core/log/user-error.ts';
import type { Extension } from '../extension.ts';
import type { SessionGate } from '../session-watch.ts';

export type GateAddress = Pick<SessionGate, 'sessionId' | 'gateId'>;

/** The gates that wait in a session now; none once it is deleted. */
export async function waitingGates(ext: Extension, sessionId: string): Promise<SessionGate[]> {
  try {
    const { gates } = await ext.client.query('session.status', { sessionId });
    return gates.map((gate) => ({ ...gate, sessionId }));
  } catch (error) {
    if (error instanceof UserError && error.code === 'not-found') return [];
    throw error;
  }
}

/** Another client may have decided the gate a moment ago. */
export async function stillWaiting(ext: Extension, address: GateAddress): Promise<SessionGate | undefined> {
  const gate = (await waitingGates(ext, address.sessionId)).find(({ gateId }) => gateId === address.gateId);
  if (!gate) sayStale(ext);
  return gate;
}

export async function decide(ext: Extension, { sessionId, gateId }: GateAddress, decision: Decision): Promise<void> {
  try {
    await ext.client.act('gate.decide', { sessionId, gateId, decision });
  } catch (error) {
    if (!(error instanceof UserError) || (error.code !== 'conflict' && error.code !== 'not-found')) throw error;
    sayStale(ext);
  }
}

export function sayStale(ext: Extension): void {
  ext.news.say('That request is no longer waiting, so nothing was changed.');
}
