import assert from 'node:assert/strict';
import * as vscode from 'vscode';
import { eventually } from '../support/eventually.ts';

describe('the extension’s commands and settings', () => {
  let extension, client;
  const run = (command, ...args) => vscode.commands.executeCommand(`agentXray.${command}`, ...args);
  const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const defaults = () => client.query('defaults.get', {});
  const setting = (name, value) => vscode.workspace.getConfiguration('agentXray').update(name, value, true);

  before(async () => {
    extension = vscode.extensions.getExtension('agent-xray.agent-xray');
    ({ client } = await extension.activate());
  });
  afterEach(() => vscode.commands.executeCommand('workbench.action.closeAllEditors'));

  it('registers every command that the manifest names', async () => {
    const registered = new Set(await vscode.commands.getCommands());
    const { commands, menus } = extension.packageJSON.contributes;
    const named = [...commands, ...Object.values(menus).flat()].flatMap(({ command }) => command ?? []);
    assert.deepEqual(
      named.filter((command) => !registered.has(command)),
      [],
    );
  });

  it('lets no workspace change a setting that reaches the kernel', () => {
    const { properties } = extension.packageJSON.contributes.configuration;
    const kernels = Object.keys(properties).filter((name) =>
      /services|prices|instructions|compact|imageModel/.test(name),
    );
    assert.ok(kernels.length >= 7);
    for (const name of kernels) assert.equal(properties[name].scope, 'machine', name);
  });

  it('keeps one X-ray tab however often it is opened', async () => {
    await run('openPanel');
    await run('openPanel', { tab: 'ledger' });
    await eventually(() => assert.equal(tabs().filter(({ label }) => label === 'X-ray').length, 1));
  });

  it('opens text and diffs that cannot be edited', async () => {
    await run('openText', { title: 'Call 3/raw', text: '{"a": 1}', language: 'json' });
    await vscode.commands.executeCommand('default:type', { text: 'typed' });
    const { document } = vscode.window.activeTextEditor;
    assert.deepEqual([document.getText(), document.languageId], ['{"a": 1}', 'json']);

    await run('openDiff', { title: 'Changes', before: 'old', after: 'new', language: 'markdown' });
    const { input } = await eventually(
      () => tabs().find(({ label }) => label === 'Changes') ?? assert.fail('No diff.'),
    );
    const sides = await Promise.all(
      [input.original, input.modified].map((uri) => vscode.workspace.openTextDocument(uri)),
    );
    assert.deepEqual(
      sides.map((side) => side.getText()),
      ['old', 'new'],
    );
  });

  it('carries settings into the kernel, and leaves alone what was set elsewhere', async () => {
    const builtIn = (await defaults()).config.services.arxivUrl;
    await client.act('defaults.set', { config: { compactAtTokens: 5000 } });
    await client.act('prices.set', { overrides: { theirs: { input: 1 } } });
    await setting('services.arxivUrl', 'http://127.0.0.1:1');
    await setting('prices', { mine: { input: 2 } });
    await eventually(async () => {
      const { config, prices } = await defaults();
      assert.deepEqual([config.services.arxivUrl, config.compactAtTokens], ['http://127.0.0.1:1', 5000]);
      assert.deepEqual(prices, { theirs: { input: 1 }, mine: { input: 2 } });
    });

    await setting('services.arxivUrl', undefined);
    await setting('prices', undefined);
    await eventually(async () => {
      const { config, prices } = await defaults();
      assert.deepEqual([config.services.arxivUrl, prices], [builtIn, { theirs: { input: 1 } }]);
    });
  });
});
