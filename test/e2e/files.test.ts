import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { serveOnLoopback } from '../../fixtures/loopback.ts';
import { paperPdf } from '../../fixtures/paper-server/pdf.ts';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { startDaemon } from '../../src/runtime/daemon/daemon.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { FilesDriver } from './files-driver.ts';
import { PAPER, PNG, review, svg } from './files-samples.ts';
import { rowsOf, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';

describe('the agent’s files', () => {
  let editor, model, remote, daemon, client, files, sessionId, panel, release;
  const remoteRequests = [];

  /** A prompt is a tool call in JSON. `Hold` keeps a turn running. */
  function script({ prompt, step }) {
    if (prompt === 'Hold') return { text: 'Still thinking.', hold: new Promise((resolve) => (release = resolve)) };
    return step > 0 ? 'Done.' : { toolCalls: [JSON.parse(prompt)] };
  }
  const status = () => client.query('session.status', { sessionId });
  const idle = () => eventually(async () => assert.equal((await status()).state, 'idle'));

  /** Has the agent call a tool, and gives the result as the model got it. */
  async function agent(name, args) {
    const asked = model.requests.length;
    await client.act('turn.send', { sessionId, text: JSON.stringify({ name, args }) });
    await eventually(() => assert.equal(model.requests.length, asked + 2));
    await idle();
    return model.requests.at(-1).view.results[0].text;
  }
  const writes = (path, content) => agent('write_file', { file_path: path, content });
  const reads = (path) => agent('read_file', { file_path: path });
  const paths = async () => (await client.query('files.list', { sessionId })).files.map(({ path }) => path);

  before(async () => {
    model = await startScriptedModel(script);
    remote = await serveOnLoopback(async (request, response) => {
      remoteRequests.push(request.url);
      response.end();
    });
    const env = { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' };
    editor = await startEditor({
      env,
      files: {
        'chart.png': PNG,
        'owls.pdf': await paperPdf(PAPER),
        'broken.pdf': '%PDF-1.7 and no more',
        'todo.txt': 'Count the owls.',
      },
      settings: { 'files.autoSave': 'off', 'editor.quickSuggestions': { other: 'off' } },
    });
    daemon = await startDaemon({ home: editor.home, env, fetch, name: 'terminal' });
    client = daemon.client('test');
    files = new FilesDriver(editor);
    await editor.runCommand('Agent X-ray: New Session');
    await editor.webview('chat');
    await files.show();
    sessionId = (await client.query('sessions.list', {}))[0].id;
  });
  after(async () => {
    release?.();
    await Promise.all([editor?.dispose(), daemon?.dispose(), model?.close(), remote?.close()]);
  });

  it('opens what the agent wrote, follows its changes, and gives the model the user’s edit', async () => {
    await editor.page.getByText('No files yet. What the agent writes').waitFor();
    await writes('/notes/owls.md', 'There are 12 owls.');
    await files.row(/owls\.md.*the agent, turn 1/).click();
    await files.shows('owls.md', 'There are 12 owls.');
    await writes('/notes/owls.md', 'There are 13 owls.');
    await files.shows('owls.md', 'There are 13 owls.');
    await files.type('owls.md', 'I counted 14.');
    await files.save();
    await files.row(/owls\.md.*you/).waitFor();
    assert.match(await reads('/notes/owls.md'), /I counted 14\./);
  });

  it('keeps an edit that is saved during a turn, and says why it must wait', async () => {
    await client.act('turn.send', { sessionId, text: 'Hold' });
    await eventually(() => assert.ok(release));
    await files.type('owls.md', 'I counted 15.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/in the middle of a turn/).waitFor();
    release();
    await idle();
    await editor.clickNotification(/in the middle of a turn/, 'Retry');
    await files.saved();
    assert.match(await reads('/notes/owls.md'), /I counted 15\./);
  });

  it('keeps an edit that is saved at a gate, and says that the turn waits for the user', async () => {
    await client.act('turn.send', {
      sessionId,
      text: JSON.stringify({ name: 'ask_user', args: { question: 'Why?' } }),
    });
    await editor.statusText('1 waiting');
    await files.type('owls.md', 'Typed at a gate.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/waiting for your decision/).waitFor();
    await editor.screenshot('files-save-at-gate');
    await client.act('turn.cancel', { sessionId });
    await idle();
    await editor.clickNotification(/waiting for your decision/, 'Retry');
    await files.saved();
    assert.match(await reads('/notes/owls.md'), /Typed at a gate\./);
  });

  it('raises the editor’s save conflict when the agent changed the file, even to the same size', async () => {
    await files.type('owls.md', 'Mine, unsaved.');
    await writes('/notes/owls.md', 'I counted 16.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/content of the file is newer/).waitFor();
    assert.match(await reads('/notes/owls.md'), /I counted 16\./);
    await editor.clickNotification(/content of the file is newer/, 'Overwrite');
    await files.saved();
    assert.match(await reads('/notes/owls.md'), /Mine, unsaved\./);
  });

  it('compares a file with the previous turn', async () => {
    await files.fromMenu('owls.md', 'Compare with Previous Turn');
    const diff = editor.page.locator('.monaco-diff-editor');
    await diff.getByText('I counted 16.').first().waitFor();
    await diff.getByText('Mine, unsaved.').first().waitFor();
    await editor.screenshot('files-diff');
    await editor.runCommand('View: Close All Editors');
  });

  it('adds text and binaries from disk, by command and by drag', async () => {
    for (const name of ['owls.pdf', 'broken.pdf']) {
      await editor.runCommand('Add Files from Disk…');
      await files.choosePath(join(editor.workspace, name));
      await files.row(name).waitFor();
    }
    await files.dragFromExplorer('todo.txt', 'notes');
    await files.dropFromDesktop('chart.png', PNG, 'owls.pdf');
    assert.match(await reads('/notes/todo.txt'), /Count the owls\./);
    assert.match(await agent('ls', { path: '/' }), /\/chart\.png/);
  });

  it('moves a file by drag, and saves a memory to the long-term store', async () => {
    await writes('/memories/taste.md', 'Likes bats.');
    await files.row('taste.md').click();
    await files.type('taste.md', 'Likes owls.');
    await files.save();
    await files.row('todo.txt').dragTo(files.row('memories'), { steps: 4 });
    const stored = async () => (await client.query('memory.list', {})).map(({ content }) => content);
    await eventually(async () => assert.deepEqual(await stored(), ['Likes owls.', 'Count the owls.']));
    assert.doesNotMatch(await agent('ls', { path: '/notes' }), /todo/);
    assert.match(model.requests.at(-1).view.system, /Likes owls\./);
  });

  it('makes, renames and deletes files and folders', async () => {
    await editor.runCommand('New Agent Folder…');
    await editor.answer('New Agent Folder', 'drafts');
    await files.fromMenu('drafts', 'New Agent File…');
    await editor.answer('New Agent File', 'idea.md');
    await files.type('idea.md', 'An idea.');
    await files.save();
    await client.act('assets.edit', { sessionId, path: '/drafts/a.bin', base64: 'AAEC' });
    await files.row('a.bin').waitFor();
    await files.row('drafts').click();
    await editor.page.keyboard.press('F2');
    await editor.answer('A name in /', 'ideas');
    await eventually(async () =>
      assert.deepEqual(
        (await paths()).filter((path) => /drafts|ideas/.test(path)),
        ['/ideas/a.bin', '/ideas/idea.md'],
      ),
    );
    assert.match(await reads('/ideas/idea.md'), /An idea\./);
    // The turn's end refreshes the tree, and the editor forgets a menu's row if that comes while the menu is open.
    await eventually(async () => {
      if (await editor.quickInput.isVisible()) await editor.page.keyboard.press('Escape');
      await files.fromMenu('ideas', 'Delete Agent File');
      await editor.page.locator('.monaco-dialog-box').or(editor.quickInput).waitFor();
      assert.ok(!(await editor.quickInput.isVisible()), 'It asks which file to delete.');
    });
    await editor.clickDialog('Delete');
    await files.row('ideas').waitFor({ state: 'detached' });
    assert.doesNotMatch(await agent('glob', { pattern: '**/*' }), /idea|a\.bin/);
  });

  it('makes a skill that is offered from the next turn, and marks a malformed one', async () => {
    await editor.runCommand('New Skill…');
    await editor.answer('Its name', 'count-owls');
    await editor.answer('What it does', 'Counts owls: use it at night.');
    await files.shows('SKILL.md', 'name: count-owls');
    await agent('ls', { path: '/' });
    assert.match(model.requests.at(-1).view.system, /Counts owls: use it at night\./);
    await files.type('SKILL.md', 'No front matter.');
    await files.hasProblem(/This skill is not offered\. It does not start with a line of ---/);
    await editor.runCommand('View: Revert and Close Editor');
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
    assert.match(await reads('/skills/write-a-skill/SKILL.md'), /My own way\./);
  });

  it('flags a reference that cite never issued', async () => {
    await writes('/drawing.svg', svg(remote.origin));
    await writes('/review.md', review(remote.origin));
    await files.row('review.md').click();
    await files.shows('review.md', '#');
    await files.hasProblem(/cite issued no reference with this author and year/);
    await editor.screenshot('files-flagged');
    await editor.runCommand('View: Toggle Panel Visibility');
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

  it('saves a file to disk, and exports a review without overwriting unasked', async () => {
    const folder = join(editor.workspace, 'out');
    mkdirSync(folder);
    await files.fromMenu('chart.png', 'Save to Disk…');
    await files.choosePath(join(editor.workspace, 'saved.png'));
    await eventually(() => assert.deepEqual(readFileSync(join(editor.workspace, 'saved.png')), Buffer.from(PNG)));

    writeFileSync(join(folder, 'review.md'), 'Older work.');
    for (const answer of ['Cancel', 'Replace']) {
      assert.deepEqual(readdirSync(folder), ['review.md']);
      await editor.runCommand('Export Review…');
      await files.choosePath(`${folder}/`);
      await editor.clickDialog(answer);
    }
    await editor.notification(/Exported .* with 3 linked files/).waitFor();
    const links = readFileSync(join(folder, 'review.md'), 'utf8').match(/(?<=\]\()[^):]+(?=\))/g);
    assert.deepEqual(links, ['notes/owls.md', 'chart.png', 'drawing.svg']);
    assert.ok(links.every((link) => existsSync(join(folder, link))));
  });

  it('still raises the conflict for text that was unsaved across a reload', async () => {
    await writes('/late.txt', 'First 1.');
    await files.row('late.txt').click();
    await files.type('late.txt', 'Unsaved.');
    await writes('/late.txt', 'First 2.');
    await editor.backedUp('Unsaved.');
    await editor.reload();
    await files.shows('late.txt', 'Unsaved.');
    await files.type('late.txt', 'Still unsaved.');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.notification(/content of the file is newer/).waitFor();
    await editor.runCommand('View: Revert and Close Editor');
    assert.match(await reads('/late.txt'), /First 2\./);
  });

  it('shows a recording’s files read-only, and says why traffic alone has none', async () => {
    for (const [format, name, words] of [
      ['har', 'owls.har', /seen only on the wire/],
      ['recording', 'owls.xray', /Read-only\. This session was opened from a file/],
    ]) {
      await client.act('session.export', { sessionId, format, path: join(editor.workspace, name) });
      await editor.runCommand('Open Recording…');
      await files.choosePath(join(editor.workspace, name));
      await editor.page.locator('.part.sidebar').getByText(words).waitFor();
      panel = await editor.webview('xray');
      await showTab(panel, 'Files');
      await panel.getByText(format === 'har' ? 'No files can be seen' : 'Owls at night', { exact: true }).waitFor();
    }
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.setTheme('light');
    await editor.screenshot('files-list-light');
    await editor.resize({ width: 800, height: 800 });
    await editor.screenshot('files-list-light-narrow');
  });

  it('replays the recording to the same files, the user’s edits included, without asking the model', async () => {
    const hashes = async (id) =>
      (await client.query('files.list', { sessionId: id })).files.map(({ path, hash }) => [path, hash]);
    const asked = model.requests.length;
    await editor.runCommand('Replay Recording…');
    await files.choosePath(join(editor.workspace, 'owls.xray'));
    await editor.pick('At Once');
    await eventually(async () => {
      const replay = (await client.query('sessions.list', {})).find(({ source }) => source === 'replay');
      assert.deepEqual(await hashes(replay.id), await hashes(sessionId));
    });
    assert.equal(model.requests.length, asked);
    await (await editor.webview('chat')).locator('.session-bar').getByText('replay', { exact: true }).waitFor();
    await files.showView('Read-only. This session is a replay');
  });
});
