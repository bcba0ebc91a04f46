/** The bundled agent on a scripted model that calls whichever tool a test names. */
import assert from 'node:assert/strict';
import type { Reply, RequestView, ScriptedModel } from '../../fixtures/scripted-model/index.ts';
import type { Client } from '../../src/core/protocol/client.ts';
import { eventually } from './eventually.ts';

/** A prompt is a tool call in JSON. */
export function obedientScript({ prompt, step }: RequestView): Reply | string {
  return step > 0 ? 'Done.' : { toolCalls: [JSON.parse(prompt)] };
}

export function obedientAgent(client: Client, model: ScriptedModel, sessionId: string) {
  const send = (name: string, args: object) =>
    client.act('turn.send', { sessionId, text: JSON.stringify({ name, args }) });
  const idle = () =>
    eventually(async () => assert.equal((await client.query('session.status', { sessionId })).state, 'idle'));

  /** Gives the result as the model got it. */
  async function calls(name: string, args: object): Promise<string> {
    const asked = model.requests.length;
    await send(name, args);
    await eventually(() => assert.equal(model.requests.length, asked + 2));
    await idle();
    return model.requests.at(-1).view.results[0].text;
  }

  return {
    sessionId,
    send,
    idle,
    calls,
    writes: (path: string, content: string) => calls('write_file', { file_path: path, content }),
    reads: (path: string) => calls('read_file', { file_path: path }),
  };
}
