import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import { encodeHar } from '../../src/export/har.ts';
import { registerMcp } from '../../src/hosts/vscode/mcp.ts';
import { eventually } from '../support/eventually.ts';
import { connectMcp } from '../support/mcp.ts';
import { chatAnswer, WireLog } from '../support/wire-log.ts';

describe('the MCP server that the extension offers', () => {
  let extension, ext;
  const setPrices = (prices) => vscode.workspace.getConfiguration('agentXray').update('prices', prices, true);

  before(async () => {
    extension = vscode.extensions.getExtension('agent-xray.agent-xray');
    const { client } = await extension.activate();
    const context = { extension, asAbsolutePath: (path) => join(extension.extensionPath, path) };
    ext = { context, client, keep() {}, background() {} };
  });
  after(() => setPrices(undefined));

  // The editor shows a provider's definitions to no extension, so this asks the provider as the editor would.
  it('starts from its definition, with the editor’s sessions, prices and folder', async () => {
    const providers = new Map();
    registerMcp(ext, { registerMcpServerDefinitionProvider: (id, provider) => providers.set(id, provider) });
    const provider = providers.get(extension.packageJSON.contributes.mcpServerDefinitionProviders[0].id);
    const [offered] = provider.provideMcpServerDefinitions();
    const { command, args, env, cwd } = await provider.resolveMcpServerDefinition(offered);

    const path = join(cwd.fsPath, 'run.har');
    writeFileSync(path, encodeHar(new WireLog().exchange({ response: chatAnswer({ input: 1000 }) })));
    const { sessionId } = await ext.client.act('session.import', { path });
    const mcp = await connectMcp({ command, args, env, cwd: cwd.fsPath });
    try {
      assert.equal((await mcp.ask('inspect', { file: 'run.har' })).totals.unpriced, 1);
      await setPrices({ m: { input: 2, output: 0 } });
      await eventually(async () => assert.equal((await mcp.ask('inspect', { file: sessionId })).totals.cost, 0.002));
      assert.equal((await ext.client.query('ledger.totals', { sessionId })).usd, 0.002);
    } finally {
      await mcp.close();
      await ext.client.act('session.delete', { sessionId });
    }
  });

  it('is left out in an editor that lacks the API', () => {
    for (const lm of [null, {}]) registerMcp({ ...ext, keep: () => assert.fail('Nothing is registered.') }, lm);
  });
});
