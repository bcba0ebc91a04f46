/**
 * The kernel's defaults are also set by quick picks, the command line and other editors. So a setting is sent only when
 * the user changes it, and one that is cleared is undone only if the kernel still holds what we sent.
 */
import { isDeepStrictEqual } from 'node:util';
import type { SessionConfig } from '../../../core/log/config.ts';
import type { Json, JsonObject } from '../../../core/log/events.ts';
import type { ConfigPatch } from '../../../core/protocol/actions.ts';

/** Each setting's name under `agentXray.` is also its path in a `SessionConfig`. */
export const CONFIG_SETTINGS = [
  'instructions',
  'compactAtTokens',
  'imageModel',
  'services.arxivApiUrl',
  'services.arxivUrl',
  'services.openAlexUrl',
] as const;

/** What the user has set, by name. A setting left at its default is absent. */
export type SettingValues = Partial<Record<string, Json>>;

function valueAt(config: SessionConfig, name: (typeof CONFIG_SETTINGS)[number]): Json {
  const { services, instructions, compactAtTokens, imageModel } = config;
  const urls = Object.entries(services).map(([key, url]) => [`services.${key}`, url] as const);
  const values: JsonObject = { instructions, compactAtTokens, imageModel, ...Object.fromEntries(urls) };
  return values[name] ?? null;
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
