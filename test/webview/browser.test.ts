import assert from 'node:assert/strict';
import { dirname } from 'node:path';
import { browserEnv, chromePid, SPOTS, servePages } from '../support/browser-rig.ts';
import { BrowserView, browsingScript } from '../support/browser-view.ts';
import { closeDaemons, startHome, turnEnded } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { startPlainPage } from '../support/plain-page.ts';

describe('the Browser view', () => {
  let host, view, client, sessionId, pages;
  const holds = { 3: Promise.withResolvers<void>(), 4: Promise.withResolvers<void>() };
  const send = (text) => client.act('turn.send', { sessionId, text });

  before(async () => {
    pages = await servePages();
    ({ client, sessionId } = await startHome(browsingScript(pages.origin, holds), { env: browserEnv() }));
    await send('Fill in the form');
    await turnEnded(client, sessionId);
    host = await startPlainPage('browser', client, { width: 450, height: 700 });
    host.tell('view.focus', { sessionId });
    view = new BrowserView(host.page.locator('body'));
  });
  after(async () => {
    await host?.dispose();
    await Promise.all([closeDaemons(), pages?.close()]);
  });

  it('resizes, scrolls, pauses and shows a past step', async () => {
    await view.inMode('live');
    await view.body.getByRole('combobox', { name: 'Page size' }).click();
    await view.body.getByRole('option', { name: 'Phone' }).click();
    await view.clickPage(SPOTS.ask, 390);
    await view.body.getByRole('alertdialog').waitFor();
    await view.press('Cancel');
    await view.step('dismissed the dialog').waitFor();
    await view.body.locator('.screen').hover();
    await host.page.mouse.wheel(0, 300);
    await view.step('scrolled down').waitFor();
    await host.page.setViewportSize({ width: 1100, height: 800 });

    await view.press('Pause the picture');
    await view.inMode('paused');
    await view.press('Resume');
    await view.inMode('live');
    await view.step('#name "Ada"').click();
    await view.body.getByAltText('The page at this step').waitFor();
    await view.press('Back to live');
    await view.inMode('live');
  });

  it('tells a killed browser from a closed one, and opens the page again', async () => {
    const { shellCommand } = await client.act('browser.status', { sessionId });
    process.kill(chromePid(dirname(/^sh (\S+)/.exec(shellCommand)[1])), 'SIGKILL');
    await view.inMode('failed');
    await view.titled('Sign up');
    await view.press('Try again');
    await view.step('opened http://127.0.0.1').waitFor();
    await view.inMode('live');
    await view.press('Close the browser');
    await view.inMode('closed');
    await view.step('closed the browser').waitFor();
  });

  it('follows the agent to its own page, except while the user looks back in the same turn', async () => {
    const badge = () => view.body.locator('.viewport-mode').innerText();
    const total = async () => Number(await view.body.getByRole('treegrid').getAttribute('aria-rowcount'));
    await send('Make a page');
    await view.titled('Draft');
    await view.inMode('live');
    await view.body.locator('.screen[style*="--width: 390"]').waitFor();

    holds[3].resolve();
    await view.body
      .getByRole('row')
      .last()
      .filter({ hasText: /snapshot.*\d\s?m?s/s })
      .waitFor();
    const steps = await total();
    await view.step('/site/index.html').click();
    await view.inMode('recorded');
    holds[4].resolve();
    await turnEnded(client, sessionId);
    await eventually(async () => assert.equal((await badge()).trim(), `step ${steps - 1} of ${steps + 1}`));
    await view.titled('Draft');

    await send('Finish it');
    await view.titled('Final');
    await view.inMode('live');
    await view.body.getByRole('row').filter({ hasText: '/site/index.html' }).first().click();
    await view.titled('Draft');
    await view.body.getByRole('button', { name: 'Back to live' }).press('Enter');
    await view.titled('Final');
  });

  it('opens a closed browser again at the size that it had', async () => {
    await view.press('Close the browser');
    await view.inMode('closed');
    await view.press('Open it again');
    await view.body.locator('.screen[style*="--width: 390"]').waitFor();
    await view.press('Close the browser');
    await view.inMode('closed');
  });

  it('plays the browser demo from its stills', async () => {
    const demo = await client.act('demo.start', { name: 'browser', pace: 'instant' });
    await turnEnded(client, demo.sessionId);
    host.tell('view.focus', { sessionId: demo.sessionId, selection: null });
    await view.titled(/Your basket/);
    await view.step('errors').waitFor();
    await view.body.getByAltText('The page at this step').waitFor();
    const transcript = await client.query('transcript.page', { ...demo, offset: 0, limit: 10 });
    assert.match(JSON.stringify(transcript), /The coupon lookup is case-sensitive\./);
  });
});
