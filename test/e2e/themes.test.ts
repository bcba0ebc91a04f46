import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { openRecording, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';

const EDITOR_THEMES = ['dark', 'light', 'high-contrast', 'high-contrast-light'] as const;
/** Each is tried against an editor of the other kind, so that any colour which still comes from the editor shows. */
const OWN_THEMES = { Midnight: 'light', Rainy: 'high-contrast-light', Cloudy: 'dark', Sunny: 'high-contrast' } as const;

describe('themes', function () {
  this.timeout(300_000);
  let editor, chat, panel;
  const looks = new Map();

  const lookOf = () =>
    panel.evaluate((body) => {
      const colourOf = (selector) => getComputedStyle(body.querySelector(selector)).color;
      const field = body.querySelector('vscode-text-field').shadowRoot.querySelector('.root');
      return {
        model: colourOf('[data-kind="model"] .kind-text'),
        tool: colourOf('[data-kind="tool"] .kind-text'),
        field: getComputedStyle(field).backgroundColor,
        placeholder: getComputedStyle(field.querySelector('input'), '::placeholder').color,
      };
    });

  async function choose(label, theme) {
    await editor.runCommand('Agent X-ray: Choose a Theme…');
    await editor.pick(label);
    for (const view of [panel, chat.body]) {
      await eventually(async () => assert.equal(await view.getAttribute('data-theme'), theme));
    }
  }

  async function audit(name) {
    const found = [];
    // No other rule depends on the theme, so one pass of those is enough.
    const rules = name === 'dark' ? undefined : ['color-contrast', 'link-in-text-block'];
    const tabs = await panel.getByRole('tablist', { name: 'Panels' }).getByRole('tab').all();
    assert.ok(tabs.length >= 11);
    for (const [at, tab] of tabs.entries()) {
      await tab.click();
      await tab.and(panel.locator('[aria-selected="true"]')).waitFor();
      const content = panel.getByRole('tabpanel').first();
      await eventually(async () => {
        assert.notEqual(await content.innerText(), '');
        assert.equal(await content.locator('.state-busy, .state-failed').count(), 0);
      });
      // The rest of the page is the same in every tab.
      const violations = await seriousViolations(panel, at === 0 ? 'body' : '[role="tabpanel"]', rules);
      const title = await content.getAttribute('aria-label');
      found.push(...violations.map((each) => `${title}: ${each}`));
    }
    await showTab(panel, 'Context');
    await panel.getByRole('tabpanel').locator('svg').first().waitFor();
    await editor.screenshot(`theme-${name}`);
    const fillOf = (kind) =>
      panel
        .locator(`[data-kind="${kind}"]`)
        .first()
        .evaluate((part) => getComputedStyle(part).getPropertyValue('--fill'));
    assert.notEqual(await fillOf('compaction'), await fillOf('memory'));
    found.push(...(await seriousViolations(chat.body, 'body', rules)).map((each) => `Chat: ${each}`));
    await chat.press('Explain');
    await chat.body.locator('.tutor-answer').waitFor();
    found.push(...(await seriousViolations(chat.body, 'body', rules)).map((each) => `Tutor: ${each}`));
    await chat.press('Explain');
    await chat.turns.first().waitFor();
    assert.ok(found.length === 0, found.join('\n'));
  }

  before(async () => {
    editor = await startEditor({ files: { 'review.xray': readFileSync(demoPath('review')) } });
    chat = await ChatView.open(editor);
    panel = await openRecording(editor, 'review.xray');
    await chat.press('Explain');
    await chat.press('What happened in this session?');
    // By the largest call, every tab has something to show.
    await chat.body.getByRole('button', { name: /the largest/ }).click();
    await chat.press('Explain');
    await selectedRow(panel, 'Events', 'call').click();
    await panel.getByRole('button', { name: 'Explain' }).last().click();
    await panel.getByRole('textbox').first().waitFor();
  });
  after(() => editor?.dispose());

  for (const theme of EDITOR_THEMES) {
    it(`follows the editor's ${theme} theme, with no serious violation`, async () => {
      await editor.setTheme(theme);
      assert.equal(await panel.getAttribute('data-theme'), null);
      looks.set(theme, await lookOf());
      await audit(theme);
    });
  }

  for (const [label, editorTheme] of Object.entries(OWN_THEMES)) {
    it(`retints the events and controls as ${label}, with no serious violation`, async () => {
      await editor.setTheme(editorTheme);
      await choose(label, label.toLowerCase());
      const look = await lookOf();
      for (const other of looks.values()) for (const part in look) assert.notEqual(look[part], other[part], part);
      looks.set(label, look);
      await audit(label.toLowerCase());
    });
  }

  it('goes back to the editor, and keeps a choice across a reload', async () => {
    await editor.setTheme('dark');
    await choose('Follow the Editor', null);
    assert.deepEqual(await lookOf(), looks.get('dark'));
    await choose('Rainy', 'rainy');
    await editor.reload();
    const { body } = await ChatView.open(editor);
    await eventually(async () => assert.equal(await body.getAttribute('data-theme'), 'rainy'));
  });
});
