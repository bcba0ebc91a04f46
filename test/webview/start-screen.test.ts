import assert from 'node:assert/strict';
import { closeDaemons, joinHome } from '../support/daemon-rig.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { startPlainPage } from '../support/plain-page.ts';

describe('the start screen, 400 px wide', () => {
  let client, host, page;
  let isStoreBroken = true;
  const asked = new Set<string>();
  const latest = () => page.getByRole('region', { name: 'Latest sessions' }).locator('button > :first-child');

  before(async () => {
    ({ client } = await joinHome(tempDir('home'), 'test'));
    const query = (name, params) => {
      asked.add(name);
      return isStoreBroken ? Promise.reject(new Error('The store is locked.')) : client.query(name, params);
    };
    host = await startPlainPage('xray', { ...client, query }, { width: 400, height: 700 });
    ({ page } = host);
  });
  after(async () => {
    await host?.dispose();
    await closeDaemons();
  });

  it('keeps its ways in where the sessions cannot be listed, and tries again', async () => {
    await page.getByText('The store is locked.').waitFor();
    assert.equal(await page.locator('.start-way').count(), 4);
    isStoreBroken = false;
    await page.getByRole('button', { name: 'Try again' }).click();
    await page.getByText('The store is locked.').waitFor({ state: 'detached' });
  });

  it('lists the latest four sessions as they come, with their titles as text', async () => {
    const long = `<b>${'Long'.repeat(40)}</b>`;
    for (const title of ['One', 'Two', 'Three', 'Four', long]) await client.act('session.create', { title });
    await eventually(async () => assert.deepEqual(await latest().allInnerTexts(), [long, 'Four', 'Three', 'Two']));
    await page.getByRole('button', { name: 'X-ray your own agent' }).click();
    await page.getByRole('button', { name: /^Listen for it/ }).waitFor();
    assert.equal(await page.locator('.start').evaluate((start) => start.scrollWidth - start.clientWidth), 0);
  });

  it('asks for nothing but the stored sessions', () => {
    assert.deepEqual([...asked], ['sessions.list']);
  });
});
