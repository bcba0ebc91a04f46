import type { RequestView } from '../../fixtures/scripted-model/index.ts';
import { startHome, turnEnded } from './daemon-rig.ts';
import { write } from './session-rig.ts';

export const SOUTH = 'Survey the <b>south';

function script({ prompt, step }: RequestView) {
  return prompt === SOUTH && step === 0 ? { toolCalls: [write('/a.md')] } : `You said: ${prompt}`;
}

/** A home whose one session has two branches, of two and three calls. They share their first turn. */
export async function startCoastSurvey() {
  const started = await startHome(script);
  const { client, sessionId } = started;
  await client.act('session.rename', { sessionId, title: 'Coast survey' });
  await client.act('turn.send', { sessionId, text: 'Hello' });
  await client.act('turn.send', { sessionId, text: 'Survey the north' });
  const { turn } = await turnEnded(client, sessionId);
  await client.act('turn.rewind', { sessionId, turn: turn.id, text: SOUTH });
  await turnEnded(client, sessionId);
  return started;
}
