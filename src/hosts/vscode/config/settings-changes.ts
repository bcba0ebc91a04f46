/**
 * The kernel's defaults are also set by quick picks, the command line and other editors. So a setting is sent only when
 * the user changes it, and one that is cleared is undone only if the kernel still holds what we sent.
 */
import { isDeepStrictEqual } from 'node:util';
import type { SessionConfig } from '../../../core/log/config.ts';
import type { Json, JsonObject } from '../../../core/log/events.ts';
import { priceOverridesSchema } from '../../../core/log/price-overrides.ts';
import { messageOf } from '../../../core/log/user-error.ts';
import type { ConfigPatch } from '../../../core/protocol/actions.ts';
import { BUILT_IN_BROWSER_SETTINGS } from '../../../core/protocol/browser.ts';
import type { Client } from '../../../core/protocol/client.ts';
import { BUILT_IN_CONFIG } from '../../../runtime/kernel/defaults.ts';
import { fieldsOf, textOrNothing } from '../fields.ts';

/** Each setting's name under `agentXray.` is also its path in a `SessionConfig`. */
const CONFIG_SETTINGS = [
  'instructions',
  'compactAtTokens',
  'imageModel',
  'services.arxivApiUrl',
  'services.arxivUrl',
  'services.openAlexUrl',
] as const;

/** What the user has set, by name. A setting left at its default is absent. */
export type SettingValues = Partial<Record<string, Json>>;

/** `settings` is all under `agentXray`. Gives what has now been sent, and a line on each setting that was refused. */
export async function syncSettings(client: Client, settings: JsonObject, before: SettingValues) {
  const values = { ...before };
  const problems: string[] = [];

  /** One bad setting must not hold back the others. */
  async function sync(name: string, send: (sent?: Json, wanted?: Json) => Promise<unknown>): Promise<void> {
    const value = valueAt(settings, name);
    const wanted = value === '' || value === null ? undefined : value;
    if (isDeepStrictEqual(wanted, values[name])) return;
    try {
      await send(values[name], wanted);
      values[name] = wanted;
    } catch (error) {
      problems.push(`The setting agentXray.${name} was not applied. ${messageOf(error)}`);
    }
  }

  for (const name of CONFIG_SETTINGS) {
    await sync(name, async (sent, wanted) => {
      const { config: kernel } = await client.query('defaults.get', {});
      const config = patchFor(name, { sent, wanted }, { kernel, builtIn: BUILT_IN_CONFIG });
      if (config) await client.act('defaults.set', { config });
    });
  }
  for (const [name, builtIn] of Object.entries(BUILT_IN_BROWSER_SETTINGS)) {
    await sync(`browser.${name}`, (_sent, wanted) =>
      client.act('browser.configure', { settings: { [name]: wanted ?? builtIn } }),
    );
  }
  await sync('otlp', (_sent, wanted) => {
    const fields = fieldsOf(wanted);
    const endpoint = textOrNothing(fields.endpoint)?.trim() || undefined;
    return client.act('otlp.configure', { endpoint, includeContent: fields.includeContent === true });
  });
  await sync('prices', async (sent = {}, wanted = {}) => {
    const [issue] = priceOverridesSchema.safeParse(wanted).error?.issues ?? [];
    if (issue) throw new Error(`${issue.path.join('.')}: ${issue.message}`);
    const { prices } = await client.query('defaults.get', {});
    await client.act('prices.set', { overrides: mergePrices(prices, sent as JsonObject, wanted as JsonObject) });
  });
  return { sent: values, problems };
}

function valueAt(root: JsonObject | SessionConfig, name: string): Json {
  return (name.split('.').reduce<unknown>((within, key) => fieldsOf(within)[key], root) ?? null) as Json;
}

/** The patch is not checked here: `defaults.set` does that, as for any client. */
export function patchFor(
  name: (typeof CONFIG_SETTINGS)[number],
  values: { sent: Json | undefined; wanted: Json | undefined },
  configs: { kernel: SessionConfig; builtIn: SessionConfig },
): ConfigPatch | undefined {
  const { sent, wanted } = values;
  if (wanted === sent || (wanted === undefined && valueAt(configs.kernel, name) !== sent)) return undefined;
  const value = wanted === undefined ? valueAt(configs.builtIn, name) : wanted;
  const [head = name, field] = name.split('.');
  return { [head]: field === undefined ? value : { [field]: value } };
}

export function mergePrices(kernel: JsonObject, sent: JsonObject, wanted: JsonObject): JsonObject {
  const kept = Object.entries(kernel).filter(
    ([model, price]) => Object.hasOwn(wanted, model) || !isDeepStrictEqual(price, sent[model]),
  );
  const changed = Object.entries(wanted).filter(([model, price]) => !isDeepStrictEqual(price, sent[model]));
  return Object.fromEntries([...kept, ...changed]);
}
