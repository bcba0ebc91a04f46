import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { encodeRecording } from '../../src/export/recording.ts';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { ChatView } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { eachView, openRecording, rowsOf, selectedRow, showTab } from '../support/panel-driver.ts';
import { runSample } from '../support/sample-run.ts';
import { closeRigs } from '../support/session-rig.ts';
import { ALL_THEMES, EDITOR_THEMES } from '../support/theme-audit.ts';
import { wastefulRun } from '../support/wasteful-run.ts';

/** Each is tried against an editor of the other kind, so that any colour which still comes from the editor shows. */
const OWN_THEMES = { light: 'Midnight', 'high-contrast-light': 'Rainy', 'high-contrast': 'Sunny', dark: 'Cloudy' };
const TAB = '[role="tabpanel"]';

export async function themeFiles() {
  const sample = encodeRecording((await runSample()).recording());
  await closeRigs();
  return { 'review.xray': readFileSync(demoPath('review')), 'sample.xray': sample, 'trip.har': wastefulRun() };
}

/** The workspace holds `themeFiles`, and the tutor asks no model. This teaches `themes` every theme, and ends in the editor's dark one. */
export function describeThemes(stage) {
  describe('themes', () => {
    let editor, themes, chat, panel;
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

    async function learn(name) {
      const fillOf = (kind) =>
        panel
          .locator(`[data-kind="${kind}"]`)
          .first()
          .evaluate((part) => getComputedStyle(part).getPropertyValue('--fill'));
      await editor.screenshot(`theme-${name}`);
      assert.notEqual(await fillOf('compaction'), await fillOf('memory'));
      looks.set(name, await lookOf());
      await themes.learn(name, panel);
    }

    before(async () => {
      ({ editor, themes } = stage);
      chat = await ChatView.open(editor);
      panel = await openRecording(editor, 'review.xray');
      await chat.press('Explain');
      await chat.press('What happened in this session?');
      // By the largest call, every tab has something to show.
      await chat.body.getByRole('button', { name: /the largest/ }).click();
      await selectedRow(panel, 'Events', 'call').click();
      await panel.getByRole('button', { name: 'Explain' }).last().click();
      await panel.getByRole('region', { name: 'Explanation' }).getByRole('button').first().waitFor();
    });

    it("follow the editor's, high contrast included", async () => {
      for (const theme of EDITOR_THEMES) {
        await editor.setTheme(theme);
        assert.equal(await panel.getAttribute('data-theme'), null);
        await learn(theme);
      }
    });

    for (const [editorTheme, label] of Object.entries(OWN_THEMES)) {
      it(`retint the events and controls as ${label}`, async () => {
        const name = label.toLowerCase();
        const others = [...looks.values()];
        await editor.setTheme(editorTheme);
        await choose(label, name);
        await learn(name);
        for (const other of others) for (const part in other) assert.notEqual(looks.get(name)[part], other[part], part);
      });
    }

    it('go back to the editor', async () => {
      await choose('Follow the Editor', null);
      assert.deepEqual(await lookOf(), looks.get('dark'));
    });

    it('look in an audit as they do when chosen', () =>
      themes.inEach(panel, ALL_THEMES, async (name) => assert.deepEqual(await lookOf(), looks.get(name), name)));

    it('fail an audit where one of them cannot be read', async () => {
      const sheet = await chat.body.evaluateHandle(() => {
        const faint = new CSSStyleSheet();
        faint.replaceSync('body[data-theme="sunny"] { --ink: #eee }');
        document.adoptedStyleSheets.push(faint);
        return faint;
      });
      const failure = await themes.audit(chat.body, ['dark', 'sunny']).catch(({ message }) => message);
      await sheet.evaluate((faint) => faint.replaceSync(''));
      assert.match(failure, /^sunny: color-contrast/);
    });

    it('leave no serious violation in the tutor or the chat', async () => {
      await chat.body.locator('.tutor-answer').waitFor();
      await themes.audit(chat.body);
      await chat.press('Explain');
      await chat.turns.first().waitFor();
      await themes.audit(chat.body);
    });

    it('leave none in any tab of the panel', async () => {
      const seen = [];
      for await (const title of eachView(panel)) {
        const at = seen.push(title) - 1;
        const content = panel.locator(TAB).first();
        await eventually(async () => {
          assert.notEqual(await content.innerText(), '');
          assert.equal(await content.locator('.state-busy, .state-failed').count(), 0);
        });
        await themes.audit(panel, ALL_THEMES, at === 0 ? 'body' : TAB);
        // The rest of the page is the same in every tab, and axe-core measures even the rows that it does not judge.
        if (at === 0) await panel.getByRole('textbox', { name: 'Filter events' }).fill('no such words');
      }
      assert.ok(seen.length >= 13);
      await panel.getByRole('button', { name: 'Clear the filter', exact: true }).click();
    });

    it('leave none in the raw frames of a call', async () => {
      panel = await openRecording(editor, 'sample.xray');
      await rowsOf(panel, 'Events').filter({ hasText: 'call 2' }).first().click();
      await showTab(panel, 'Raw frames');
      await panel.locator('.frame').first().waitFor();
      await editor.screenshot('frames');
      await themes.audit(panel, ['dark', 'light'], 'section[aria-label="Events"]');
      await showTab(panel, 'Parsed');
    });

    it('leave none in a run with every ruling, a rewind and a compaction', async () => {
      await panel.getByRole('treegrid', { name: 'Events' }).press('End');
      await rowsOf(panel, 'Events').filter({ hasText: 'compaction' }).first().click();
      await panel.getByRole('group', { name: 'What the summarizer was given' }).waitFor();
      await panel.getByRole('button', { name: 'Kinds', exact: true }).click();
      for (const [tab, list, within] of [
        ['Jobs', 'Jobs', 'body'],
        ['Ledger', 'Ledger', TAB],
        ['Context', 'Rows of the request', TAB],
      ]) {
        await showTab(panel, tab);
        await rowsOf(panel, list).first().waitFor();
        await themes.audit(panel, EDITOR_THEMES, within);
        await editor.screenshot(tab.toLowerCase());
      }
    });

    it('leave none in the answers about a wasteful run', async () => {
      panel = await openRecording(editor, 'trip.har');
      await showTab(panel, 'Search');
      await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill('Blue  Heron');
      await panel.getByRole('button', { name: 'Last seen in call 6' }).click();
      await selectedRow(panel, 'Rows of the request', 'blue heron').waitFor();
      for (const [tab, part, within] of [
        ['Search', '.search-step', 'body'],
        ['Findings', '.finding', TAB],
        ['What if', '.what-if-switch > .number', TAB],
        ['Treemap', '.tile', TAB],
      ]) {
        await showTab(panel, tab);
        await panel.locator(part).first().waitFor();
        await themes.audit(panel, ['dark', 'light'], within);
        await editor.screenshot(tab.toLowerCase().replace(' ', '-'));
      }
    });
  });
}
