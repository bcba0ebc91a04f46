import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import * as vscode from 'vscode';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { INNER_HOST } from '../support/company-network.ts';
import { eventually } from '../support/eventually.ts';

describe('the editor’s setting http.proxy', () => {
  const setProxy = (url) => vscode.workspace.getConfiguration('http').update('proxy', url, true);

  it('carries the model calls of the daemon’s thread', async () => {
    const { client } = await vscode.extensions.getExtension('agent-xray.agent-xray').activate();
    const model = await startScriptedModel(['Through the proxy.']);
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      const onward = connect(Number(new URL(model.origin).port), '127.0.0.1');
      tunnels.push({ url, socket, onward });
      for (const end of [socket, onward]) end.on('error', () => {});
      socket.write('HTTP/1.1 200 Connection established\r\n\r\n');
      socket.pipe(onward).pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const { id } = await client.act('connection.add', {
      name: 'Behind a proxy',
      api: 'openai-responses',
      baseUrl: `http://${INNER_HOST}/v1`,
      model: 'scripted-model',
      offers: ['completions'],
      credential: { kind: 'none' },
    });
    try {
      await setProxy(`http://127.0.0.1:${proxy.address().port}`);
      const { sessionId } = await client.act('session.create', { title: 'Proxy', config: { connectionId: id } });
      await client.act('turn.send', { sessionId, text: 'Hello' });
      const turn = await eventually(async () => {
        const status = await client.query('session.status', { sessionId });
        return status.turn?.outcome ? status.turn : assert.fail('The turn has not ended.');
      });
      assert.equal(turn.outcome, 'done', turn.failure?.message);
      assert.deepEqual([tunnels[0].url, model.requests.length], [`${INNER_HOST}:80`, 1]);
    } finally {
      await setProxy(undefined);
      await client.act('connection.remove', { id });
      for (const { socket, onward } of tunnels) for (const end of [socket, onward]) end.destroy();
      proxy.close();
      await model.close();
    }
  });
});
