import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../../scripts/lib/project.mjs';
import { formatCost } from '../../../src/core/text/format.ts';
import { pageWith } from '../../support/browser-bundle.ts';
import { launchChromium } from '../../support/editor-browser.ts';
import { ask, open } from './core-page.ts';

describe('the X-ray panel, with a host that is not the editor', () => {
  const recording = readFileSync(join(root, 'fixtures/demo/review.xray'), 'base64');
  let browser;
  let page;
  before(async () => {
    browser = await launchChromium();
    page = await pageWith(browser, join(import.meta.dirname, 'host-page.ts'));
    await page.evaluate((base64) => globalThis.bundled.show(base64), recording);
  });
  after(() => browser?.close());

  it("shows what the host's client answers", async () => {
    const cost = formatCost(ask(open(recording), 'ledger.totals'));
    assert.match(cost, /^\$0\.\d+$/);
    await page.locator('header').getByText(cost).waitFor();
  });

  it('tells the host where the focus went, and what to keep', async () => {
    await page.getByRole('tab', { name: 'Search' }).click();
    await page.getByRole('separator').first().press('ArrowLeft');
    const { focus, state } = await page.evaluate(() => globalThis.bundled.told);
    assert.deepEqual(focus, [{ tab: 'search' }]);
    assert.ok(state.eventsShare < 0.44);
  });

  it("follows the host's focus and preferences", async () => {
    await page.evaluate(() => {
      globalThis.bundled.tellView.focus({ tab: 'plan' });
      globalThis.bundled.tellView.preferences({ theme: 'midnight', tutorUsesModel: false });
    });
    await page.getByRole('tabpanel', { name: 'Plan' }).waitFor();
    assert.equal(await page.locator('body').getAttribute('data-theme'), 'midnight');
  });
});
