/** Carries the editor's settings into the kernel, where the command line sees them too. */
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { Json, JsonObject } from '../../../core/log/events.ts';
import { messageOf, UserError } from '../../../core/log/user-error.ts';
import type { Client } from '../../../core/protocol/client.ts';
import type { Extension } from '../extension.ts';
import { fieldsOf, textOrNothing } from '../fields.ts';
import { CONFIG_SETTINGS, mergePrices, patchFor, type SettingValues } from './settings-changes.ts';

const SENT = 'sentSettings';

export function registerSettings(ext: Extension): void {
  const { globalState } = ext.context;
  let started: Client | undefined;
  let queue = Promise.resolve();

  /** One bad setting must not hold back the others. */
  async function syncOne(name: string, send: (sent?: Json, wanted?: Json) => Promise<unknown>): Promise<void> {
    const wanted = userValue(name);
    const sent = globalState.get<SettingValues>(SENT, {});
    if (isDeepStrictEqual(wanted, sent[name])) return;
    try {
      await send(sent[name], wanted);
      await globalState.update(SENT, { ...sent, [name]: wanted });
    } catch (error) {
      ext.showError(new UserError('invalid', `The setting agentXray.${name} was not applied. ${messageOf(error)}`));
    }
  }

  async function sync(client: Client): Promise<void> {
    const { BUILT_IN_CONFIG } = await import('../../../runtime/kernel/defaults.ts');
    for (const name of CONFIG_SETTINGS) {
      await syncOne(name, async (sent, wanted) => {
        const { config: kernel } = await client.query('defaults.get', {});
        const config = patchFor(name, { sent, wanted }, { kernel, builtIn: BUILT_IN_CONFIG });
        if (config) await client.act('defaults.set', { config });
      });
    }
    const { BUILT_IN_BROWSER_SETTINGS } = await import('../../../core/protocol/browser.ts');
    for (const [name, builtIn] of Object.entries(BUILT_IN_BROWSER_SETTINGS)) {
      await syncOne(`browser.${name}`, (_sent, wanted) =>
        client.act('browser.configure', { settings: { [name]: wanted ?? builtIn } }),
      );
    }
    await syncOne('otlp', (_sent, wanted) => {
      const { endpoint, includeContent } = fieldsOf(wanted);
      const settings = {
        endpoint: textOrNothing(endpoint)?.trim() || undefined,
        includeContent: includeContent === true,
      };
      return client.act('otlp.configure', settings);
    });
    await syncOne('prices', async (sent = {}, wanted = {}) => {
      const { priceOverridesSchema } = await import('../../../core/log/config.ts');
      const [issue] = priceOverridesSchema.safeParse(wanted).error?.issues ?? [];
      if (issue) throw new Error(`${issue.path.join('.')}: ${issue.message}`);
      const { prices } = await client.query('defaults.get', {});
      await client.act('prices.set', { overrides: mergePrices(prices, sent as JsonObject, wanted as JsonObject) });
    });
  }

  function enqueue(client: Client): Promise<void> {
    queue = queue.then(() => sync(client));
    return queue;
  }

  ext.onDaemonStart((client) => {
    started = client;
    return enqueue(client);
  });
  ext.keep(
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (started && change.affectsConfiguration('agentXray')) ext.background(enqueue(started));
    }),
  );
}

/** Only the user's own settings count: the kernel is shared by every workspace, and none may change it. */
function userValue(name: string): Json | undefined {
  const value = vscode.workspace.getConfiguration('agentXray').inspect<Json>(name)?.globalValue;
  return value === undefined || value === '' || value === null
    ? undefined
    : (JSON.parse(JSON.stringify(value)) as Json);
}
