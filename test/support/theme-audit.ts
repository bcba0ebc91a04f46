/**
 * Runs axe-core over a view in many themes. Changing the editor's theme redraws the whole workbench, so that is done once
 * for each theme, and what the editor then wrote into a webview is put on any view that is audited later.
 */
import assert from 'node:assert/strict';
import type { Locator } from 'playwright-core';
import { seriousViolations } from './panel-driver.ts';

export const EDITOR_THEMES = ['dark', 'light', 'high-contrast', 'high-contrast-light'];
export const ALL_THEMES = [...EDITOR_THEMES, 'midnight', 'rainy', 'cloudy', 'sunny'];

/** No other rule depends on the theme. */
const COLOUR_RULES = ['color-contrast', 'link-in-text-block'];

/** All that tells a webview its colours. `kind` is for the toolkit, and `own` names one of our themes. */
interface Theme {
  variables: string;
  classes: string;
  kind: string;
  own?: string;
}

function themeOf(view: Locator): Promise<Theme> {
  return view.evaluate(({ className, dataset }) => ({
    variables: document.documentElement.style.cssText,
    classes: className,
    kind: dataset.vscodeThemeKind,
    own: dataset.theme,
  }));
}

function wear(view: Locator, theme: Theme): Promise<void> {
  return view.evaluate(async (body, { variables, classes, kind, own }) => {
    document.documentElement.style.cssText = variables;
    body.dataset.vscodeThemeKind = kind;
    if (own) body.dataset.theme = own;
    else delete body.dataset.theme;
    body.className = classes;
    // The toolkit hears of the class, and writes its colours in the next frame.
    await Promise.resolve();
    await new Promise(requestAnimationFrame);
  }, theme);
}

export class ThemeAudit {
  readonly #themes = new Map<string, Theme>();

  /** Keeps the theme that `view` now has. */
  async learn(name: string, view: Locator): Promise<void> {
    this.#themes.set(name, await themeOf(view));
  }

  /** Calls `look` with the view in each of those themes, and leaves it as it was. */
  async inEach(view: Locator, names: string[], look: (name: string) => Promise<void>): Promise<void> {
    const before = await themeOf(view);
    for (const name of names) {
      await wear(view, this.#themes.get(name) ?? assert.fail(`The theme ${name} has not been learnt.`));
      await look(name);
    }
    await wear(view, before);
  }

  /** Fails on any serious violation. Every rule is run in the first theme, and those about colour in the others. */
  async audit(view: Locator, names = ALL_THEMES, within = 'body'): Promise<void> {
    const found: string[] = [];
    await this.inEach(view, names, async (name) => {
      const violations = await seriousViolations(view, within, name === names[0] ? undefined : COLOUR_RULES);
      found.push(...violations.map((each) => `${name}: ${each}`));
    });
    assert.ok(found.length === 0, found.join('\n'));
  }
}
