import type { SessionConfig } from '../../core/log/config.ts';
import type { JsonObject } from '../../core/log/events.ts';
import type { ConfigPatch } from '../../core/protocol/actions.ts';
import { type BrowserSettings, BUILT_IN_BROWSER_SETTINGS } from '../../core/protocol/browser.ts';
import { KERNEL_SCOPE, type Store } from '../store/store.ts';
import { applyConfigPatch } from './config-patch.ts';
import { PRICES_KEY, storedPrices } from './stored-prices.ts';

export const BUILT_IN_CONFIG: SessionConfig = {
  instructions: '',
  parts: {
    plan: true,
    subagents: true,
    skills: true,
    memory: true,
    research: true,
    images: true,
    questions: true,
    browser: true,
  },
  policy: { '*': 'allow', propose_outline: 'ask', generate_image: 'ask' },
  limits: { stepsPerTurn: 100, usdPerTurn: 2 },
  compactAtTokens: null,
  services: {
    arxivApiUrl: 'https://export.arxiv.org/api/query',
    arxivUrl: 'https://arxiv.org',
    openAlexUrl: 'https://api.openalex.org',
  },
  imageModel: 'gpt-image-2.5-flare',
};

/** Only the user's changes are stored, so a later version's better defaults reach everything else. */
export class Defaults {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  config(): SessionConfig {
    return applyConfigPatch(BUILT_IN_CONFIG, this.#changes());
  }

  patch(patch: ConfigPatch): void {
    const changes = this.#changes();
    const { connectionId, model } = applyConfigPatch(this.config(), patch);
    this.#save({
      ...changes,
      ...patch,
      connectionId,
      model,
      parts: { ...changes.parts, ...patch.parts },
      policy: { ...changes.policy, ...patch.policy },
      limits: { ...changes.limits, ...patch.limits },
      services: { ...changes.services, ...patch.services },
    });
  }

  forgetConnection(id: string): void {
    const { connectionId, model: _, ...rest } = this.#changes();
    if (connectionId === id) this.#save(rest);
  }

  /** What they mean is up to the X-ray. */
  prices(): JsonObject {
    return storedPrices(this.#store);
  }

  setPrices(overrides: JsonObject): void {
    this.#store.values.set(KERNEL_SCOPE, PRICES_KEY, overrides);
  }

  browser(): BrowserSettings {
    return { ...BUILT_IN_BROWSER_SETTINGS, ...this.#browserChanges() };
  }

  patchBrowser(patch: Partial<BrowserSettings>): void {
    this.#store.values.set(KERNEL_SCOPE, 'browser', { ...this.#browserChanges(), ...patch });
  }

  #browserChanges(): Partial<BrowserSettings> {
    return (this.#store.values.get(KERNEL_SCOPE, 'browser') ?? {}) as Partial<BrowserSettings>;
  }

  #changes(): ConfigPatch {
    return (this.#store.values.get(KERNEL_SCOPE, 'defaults') ?? {}) as ConfigPatch;
  }

  #save(changes: ConfigPatch): void {
    this.#store.values.set(KERNEL_SCOPE, 'defaults', changes);
  }
}
