/** What Agent Files needs the workbench for. test/editor/files.test.ts has the rest. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { paperPdf } from '../../fixtures/paper-server/pdf.ts';
import { clearNotifications } from '../support/chat.ts';
import { eventually } from '../support/eventually.ts';
import { PAPER, PNG, review, svg } from '../support/files-samples.ts';
import { obedientAgent } from '../support/obedient-agent.ts';
import { openRecording, rowsOf, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';
import { FilesDriver } from './files-driver.ts';

export function filesSuite(stage) {
  let editor, model, client, remote, files, agent, sessionId, panel;
  const remoteRequests = [];

  async function paths(pattern: RegExp) {
    const listed = await client.query('files.list', { sessionId });
    return listed.files.map(({ path }) => path).filter((path) => pattern.test(path));
  }

  before(async () => {
    ({ editor, model, client } = stage);
    remote = await serveOnLoopback(async (request, response) => {
      remoteRequests.push(request.url);
      response.end();
    });
    files = new FilesDriver(editor);
    await clearNotifications(editor);
  });
  after(() => remote?.close());

  it('shows a recording’s files read-only, and says why traffic alone has none', async () => {
    const recorded = obedientAgent(client, model, (await client.act('session.create', {})).sessionId);
    await recorded.writes('/review.md', '# Owls at night');
    for (const [format, name, words] of [
      ['har', 'bats.har', /its files are not known/],
      ['recording', 'bats.xray', /Read-only\. This session was opened from a file/],
    ]) {
      await client.act('session.export', { sessionId: recorded.sessionId, format, path: join(editor.workspace, name) });
      panel = await openRecording(editor, name);
      // There is no view until a session is open.
      if (format === 'har') await files.show();
      await editor.page.locator('.part.sidebar').getByText(words).waitFor();
      await showTab(panel, 'Agent');
      assert.equal(await panel.getByRole('tab', { name: 'Files' }).count(), format === 'har' ? 0 : 1);
    }
    await showTab(panel, 'Files');
    await panel.getByText('Owls at night', { exact: true }).waitFor();
    await editor.screenshot('files-list-light');
  });

  it('replays a recording, with no model to call, and shows its files read-only', async () => {
    const asked = model.requests.length;
    await editor.runCommand('Replay Recording…');
    await editor.pick('bats.xray');
    await editor.pick('At Once');
    await panel.locator('.header .badge', { hasText: 'Replay' }).waitFor();
    const chat = await editor.webview('chat');
    await chat.locator('.session-bar').getByText('replay', { exact: true }).waitFor();
    await chat.getByText('Done.', { exact: true }).waitFor();
    assert.equal(model.requests.length, asked);
    await files.showView('Read-only. This session is a replay');
  });

  it('has no files in a new session', async () => {
    await editor.runCommand('View: Close All Editors');
    await editor.setTheme('dark');
    await editor.runShortcut('agentXray.newSession');
    await editor.webview('chat');
    await files.showView('No files yet. What the agent writes');
    [{ id: sessionId }] = await client.query('sessions.list', {});
    agent = stage.agent = obedientAgent(client, model, sessionId);
  });

  it('opens what the agent wrote, follows its changes, and gives the model the user’s edit', async () => {
    await agent.writes('/notes/owls.md', 'There are 12 owls.');
    await files.row(/owls\.md.*the agent, turn 1/).click();
    await files.shows('owls.md', 'There are 12 owls.');
    await agent.writes('/notes/owls.md', 'There are 13 owls.');
    await files.shows('owls.md', 'There are 13 owls.');
    await files.type('owls.md', 'I counted 14.');
    await files.save();
    await files.row(/owls\.md.*you/).waitFor();
    assert.match(await agent.reads('/notes/owls.md'), /I counted 14\./);
  });

  it('keeps an edit that is saved at a gate, and says that the turn waits for the user', async () => {
    await agent.send('ask_user', { question: 'Why?' });
    await editor.statusText('1 waiting');
    await files.type('owls.md', 'Typed at a gate.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/waiting for your decision/).waitFor();
    await editor.screenshot('files-save-at-gate');
    await client.act('turn.cancel', { sessionId });
    await agent.idle();
    await editor.clickNotification(/waiting for your decision/, 'Retry');
    await files.saved();
    assert.match(await agent.reads('/notes/owls.md'), /Typed at a gate\./);
  });

  it('raises the editor’s save conflict when the agent changed the file, even to the same size', async () => {
    await files.type('owls.md', 'Mine, unsaved.');
    await agent.writes('/notes/owls.md', 'I counted 1,600.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/content of the file is newer/).waitFor();
    assert.match(await agent.reads('/notes/owls.md'), /I counted 1,600\./);
    await editor.clickNotification(/content of the file is newer/, 'Overwrite');
    await files.saved();
    assert.match(await agent.reads('/notes/owls.md'), /Mine, unsaved\./);
  });

  it('compares a file with the previous turn', async () => {
    await files.fromMenu('owls.md', 'Compare with Previous Turn');
    const diff = editor.page.locator('.monaco-diff-editor');
    await diff.getByText('I counted 1,600.').first().waitFor();
    await diff.getByText('Mine, unsaved.').first().waitFor();
    await editor.screenshot('files-diff');
  });

  it('takes text and binaries by drag, and moves a file by drag', async () => {
    await agent.writes('/drawing.svg', svg(remote.origin));
    await agent.writes('/review.md', review(remote.origin));
    await files.row('review.md').waitFor();
    await files.dragFromExplorer('all-owls.txt', 'review.md');
    await files.dropFromDesktop('chart.png', PNG, 'review.md');
    await files.row('all-owls.txt').dragTo(files.row('notes'), { steps: 4 });
    await eventually(async () =>
      assert.deepEqual(await paths(/all-owls|chart/), ['/chart.png', '/notes/all-owls.txt']),
    );
    assert.match(await agent.reads('/notes/all-owls.txt'), /Count the owls\./);
  });

  it('renames the selected folder by its key, and has each command in a row’s menu', async () => {
    await client.act('assets.edit', { sessionId, path: '/drafts/a.bin', base64: 'AAEC' });
    await files.row('drafts').click();
    await editor.page.keyboard.press('F2');
    await editor.answer('A name in /', 'ideas');
    await eventually(async () => assert.deepEqual(await paths(/a\.bin/), ['/ideas/a.bin']));
    const folderItems = await files.menuOf('ideas');
    for (const item of ['New Agent File…', 'Add Files from Disk…', 'Delete Agent File'])
      assert.ok(folderItems.includes(item), item);
    assert.ok((await files.menuOf('chart.png')).includes('Save to Disk…'));
    await client.act('assets.edit', { sessionId, path: '/ideas/a.bin', base64: null });
    await files.row('ideas').waitFor({ state: 'detached' });
  });

  it('says why a bundled skill is read-only, and edits a copy', async () => {
    await editor.runCommand('Open Agent File…');
    await editor.pick('/skills/write-a-skill/SKILL.md');
    await editor.page.getByText(/Read-only\.\sThis\sskill\sis\sbundled/).waitFor();
    await editor.screenshot('files-bundled-skill');
    await editor.page.locator('.codelens-decoration a', { hasText: /Edit\sa\scopy/ }).click();
    await editor.page.getByText(/Read-only\.\sThis\sskill/).waitFor({ state: 'detached' });
    await files.type('SKILL.md', 'My own way.');
    await files.save();
    assert.match(await agent.reads('/skills/write-a-skill/SKILL.md'), /My own way\./);
  });

  it('reads a review with its maths and figures, and loads nothing remote', async () => {
    await files.fromMenu('review.md', 'Read in X-ray');
    panel = await editor.webview('xray');
    const reader = panel.getByRole('region', { name: 'Reader' });
    await reader.locator('math mfrac').waitFor();
    await reader.getByText('1 reference that').waitFor();
    const widths = () => reader.locator('img').evaluateAll((all) => all.map((image) => image.naturalWidth));
    await eventually(async () => assert.deepEqual(await widths(), [240, 120]));
    assert.deepEqual([await reader.locator('a[href^="command"]').count(), remoteRequests], [0, []]);
    assert.deepEqual(await seriousViolations(panel), []);
    await editor.screenshot('files-reader-dark');
    await reader.getByRole('button', { name: 'the notes' }).click();
    await reader.getByText('Mine, unsaved.').waitFor();
    await reader.getByRole('group', { name: 'Content' }).press('Escape');
    await selectedRow(panel, 'Files', 'owls.md').waitFor();
  });

  it('follows the selected event back in time', async () => {
    const events = panel.getByRole('treegrid', { name: 'Events' });
    await events.press('Home');
    await rowsOf(panel, 'Events')
      .filter({ hasText: /^[^{]*write_file/ })
      .first()
      .click();
    await panel.getByText('As of the selection').waitFor();
    await rowsOf(panel, 'Events').and(panel.locator('[data-kind="tool"], [data-kind="file"]')).first().click();
    await panel.getByRole('region', { name: 'Preview' }).getByText('There are 12 owls.').waitFor();
    await editor.screenshot('files-earlier');
    await panel.getByRole('button', { name: 'Show latest' }).click();
    await rowsOf(panel, 'Files').filter({ hasText: 'review.md' }).click();
    assert.deepEqual(await seriousViolations(panel), []);
  });

  it('draws a PDF page by page, and names a broken one', async () => {
    assert.equal(await panel.locator('xpath=//script[contains(@src, "pdf.js")]').count(), 0);
    for (const [path, bytes] of Object.entries({
      '/owls.pdf': await paperPdf(PAPER),
      '/broken.pdf': '%PDF-1.7 and no more',
    })) {
      const base64 = Buffer.from(bytes).toString('base64');
      await client.act('assets.edit', { sessionId, path, base64, mimeType: 'application/pdf' });
    }
    await files.row('broken.pdf').click();
    await panel
      .getByRole('alert')
      .getByText(/Invalid PDF/)
      .waitFor();
    await files.row('owls.pdf').click();
    const page = panel.locator('.pdf-sheet canvas');
    await page.filter({ hasText: PAPER.title }).waitFor();
    const { dark, blue } = await page.evaluate((canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      const shares = { dark: 0, blue: 0 };
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] > 0 && data[at] < 100) shares[data[at + 2] > 150 ? 'blue' : 'dark'] += 4 / data.length;
      }
      return shares;
    });
    assert.ok(dark > 0.005 && dark < 0.3 && blue > 0.05, `text covers ${dark}, and the figure ${blue}`);
    await editor.screenshot('files-pdf-dark');
    await panel.getByRole('group', { name: 'Page' }).press('End');
    await page.filter({ hasText: 'The last word is barn.' }).waitFor();
    await panel.getByText('Page 2 of 2').waitFor();
  });
}
