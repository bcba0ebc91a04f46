import assert from 'node:assert/strict';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { encodeRecording } from '../../src/export/recording.ts';
import { ChatView } from '../support/chat.ts';
import { startEditor } from '../support/editor.ts';
import { eventually } from '../support/eventually.ts';
import { MODEL, runSample } from '../support/sample-run.ts';
import { call, closeRigs } from '../support/session-rig.ts';
import { numberIn, readTable, rowsOf, selectedRow, seriousViolations, showTab } from '../support/panel-driver.ts';

const WIDE = { width: 1440, height: 1000 };
const ROWS = 'Rows of the request';

const sum = (rows, column) => rows.reduce((total, row) => total + numberIn(row[column]), 0);

describe('the X-ray panel', () => {
  let editor, panel, model, script, billed;
  const event = (text) => rowsOf(panel, 'Events').filter({ hasText: text }).first();
  const button = (name) => panel.getByRole('button', { name, exact: true });
  const showsCall = (number) => panel.getByRole('heading', { name: `Call ${number}`, exact: true }).waitFor();

  before(async () => {
    const rig = await runSample();
    billed = rig.model.requests.flatMap(({ usage }) => usage ?? []);
    model = await startScriptedModel((request) => script(request));
    editor = await startEditor({
      size: WIDE,
      files: { 'sample.xray': encodeRecording(rig.recording()) },
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: MODEL },
      settings: { 'agentXray.prices': { [rig.kernel.defaults().imageModel]: { input: 5, output: 40 } } },
    });
  });
  after(() => Promise.all([editor?.dispose(), model?.close(), closeRigs()]));

  it('offers the demo and a recording while no session is open', async () => {
    await editor.runCommand('Open X-ray Panel');
    panel = await editor.webview('xray');
    await button('Play the demo').waitFor();
    await button('Open a recording').click();
    await editor.pick('sample.xray');
    await panel.getByText('Scripted', { exact: true }).waitFor();
    await editor.runCommand('Close Primary Side Bar');
    await showsCall(16);
    await editor.screenshot('panel-context');
  });

  it('gives each parallel subagent a lane, with what it spent against what it returned', async () => {
    const iconLeft = async (lane) =>
      (await panel.locator(`[data-lane="${lane}"] .rail .codicon`).first().boundingBox()).x;
    const main = (await event('call 1').locator('.rail .codicon').boundingBox()).x;
    const [first, second] = [await iconLeft('general-purpose 1'), await iconLeft('general-purpose 2')];
    assert.ok(main < first && first < second);

    const returned = event('returned: The north harbour');
    assert.match(await returned.innerText(), /[\d.]+k → ~9/);
    await returned.click();
    await panel.getByRole('group', { name: 'It was given' }).getByText('Study the north harbour table').waitFor();
    await button('This lane').click();
    await eventually(async () => assert.equal(await rowsOf(panel, 'Events').count(), 7));
    await panel.getByRole('button', { name: /^Only general-purpose/ }).click();
  });

  it('filters events by text and by kind, and shows graph steps when asked', async () => {
    const labels = () => rowsOf(panel, 'Events').locator('.event-label').allInnerTexts();
    const field = panel.getByRole('textbox', { name: 'Filter events' });
    await field.fill('a skill for comparisons');
    await eventually(async () => assert.deepEqual(await labels(), ['call 1']));
    await field.fill('no such words');
    await button('Clear the filter').click();
    await button('Kinds').click();
    await panel.getByRole('button', { name: /^Skills/ }).click();
    await eventually(async () => assert.deepEqual(await labels(), ['skill']));
    await button('Reset').click();
    await button('Show graph steps too').click();
    await event('node start').waitFor();
    await button('Reset').click();
    await button('Kinds').click();
  });

  it('opens a call where it is, parsed and as timed frames, and moves Context to it', async () => {
    await event('call 2').click();
    await showsCall(2);
    await panel.getByRole('group', { name: 'Answer' }).getByText('I will have each table read separately.').waitFor();
    await showTab(panel, 'Raw frames');
    assert.match(await panel.locator('.frame').first().innerText(), /^\+\d+ms\s+event: response\.created\ndata: \{/);
    await editor.screenshot('panel-frames');
    await showTab(panel, 'Parsed');
    await event('call 2').click();
  });

  it('takes a request apart into bands that sum to the bill, with the cached prefix shaded', async () => {
    await panel.locator('[data-group="tool"]').click();
    await rowsOf(panel, ROWS).filter({ hasText: 'search_papers' }).first().waitFor();
    await panel.locator('[data-group="tool"]').click();
    const table = await eventually(async () => {
      const rows = await readTable(panel, ROWS);
      assert.ok(rows.some(({ Row }) => Row.startsWith('Messages')));
      return rows;
    });
    const groups = table.filter(({ Row }) => /^(System prompt|Tool schemas|Messages|Overhead|Unseen) /.test(Row));
    assert.deepEqual([sum(groups, 'Tokens'), sum(groups, 'Cached')], [billed[1].input, billed[1].cacheRead]);
    assert.ok(billed[1].cacheRead > 0);
    await panel.locator('[data-band="instructions"]').getByText('9×').waitFor();
    for (const band of ['instructions', 'base', 'planning', 'files', 'subagents', 'skills', 'memory']) {
      assert.ok((await panel.locator(`[data-band="${band}"]`).count()) > 0, band);
    }
    assert.ok((await panel.locator('[data-band="skills"] .size-bar [data-cached="true"]').boundingBox()).width > 0);
    await panel.locator('.chart-band[data-kind="schema"][data-cached="true"]').waitFor();

    await panel.locator('[data-band="instructions"]').click();
    await panel.getByRole('group', { name: 'instructions' }).getByText('Answer in plain words.').waitFor();
    await panel.locator('[data-band="instructions"]').click();
  });

  it("says what changed, and opens the editor's diff and the raw request", async () => {
    await showTab(panel, 'What changed');
    await panel.getByText(/Since call 1: \d+ added/).waitFor();
    await button('Open the diff').click();
    await editor.page.locator('.monaco-diff-editor .line-insert').first().waitFor({ state: 'attached' });
    await editor.runCommand('View: Close Editor');

    // The panel was destroyed behind the diff, and comes back as it was.
    panel = await editor.webview('xray');
    await panel.getByText(/Since call 1:/).waitFor();
    await showTab(panel, 'What was sent');
    await button('Raw request').click();
    await editor.page.locator('.monaco-editor .view-line', { hasText: MODEL }).first().waitFor();
    await editor.runCommand('View: Close Editor');
    panel = await editor.webview('xray');
  });

  it('has a ledger that adds up to what was billed', async () => {
    await showTab(panel, 'Ledger');
    await rowsOf(panel, 'Ledger').filter({ hasText: 'call 16' }).waitFor();
    const table = await readTable(panel, 'Ledger');
    const named = (pattern) => table.filter((row) => pattern.test(row['Turn and call']));
    const [turns, calls, images] = [named(/^(Turn|Between)/), named(/^(call|summarizer)/), named(/^image/)];
    assert.equal(images.length, 1);
    for (const [column, field] of [
      ['In', 'input'],
      ['Cached', 'cacheRead'],
      ['Out', 'output'],
      ['Reasoning', 'reasoning'],
    ]) {
      assert.equal(
        sum(calls, column),
        billed.reduce((total, usage) => total + usage[field], 0),
        column,
      );
      assert.equal(sum(turns, column), sum([...calls, ...images], column), column);
    }
    const [recorded, spent] = (await panel.locator('.stats dd').allInnerTexts()).map(numberIn);
    assert.ok(recorded > 0 && Math.abs(recorded - sum(turns, 'Cost')) < 0.0003);
    assert.equal(spent, 0);
    await selectedRow(panel, 'Ledger', 'call 2').waitFor();
    await editor.screenshot('panel-ledger');
  });

  it("shows each leaf's authorization and who decided, and shares the selection", async () => {
    await showTab(panel, 'Jobs');
    const job = (text) => rowsOf(panel, 'Jobs').filter({ hasText: text }).first();
    for (const ruling of ['allowed by policy', 'edited by test', 'approved by test', 'denied by policy'])
      await job(ruling).waitFor();
    await job(/rejected by test: No need to search\.\s*not run/).click();
    await selectedRow(panel, 'Events', /grep\s*rejected/).waitFor();
    await editor.screenshot('panel-jobs');
  });

  it('works by keyboard alone', async () => {
    const { keyboard } = editor.page;
    await panel.getByRole('tab', { name: 'Jobs' }).focus();
    await keyboard.press('Home');
    await panel.getByRole('slider').waitFor();
    await keyboard.press('Tab');
    await keyboard.press('Home');
    await showsCall(1);
    await keyboard.press('ArrowRight');
    await showsCall(2);
    await selectedRow(panel, 'Events', 'call 2').waitFor();

    await panel.getByRole('treegrid', { name: 'Events' }).focus();
    await keyboard.press('ArrowUp');
    await selectedRow(panel, 'Events', 'compare-results').waitFor();
    await keyboard.press('Enter');
    await panel.getByRole('group', { name: 'Result' }).waitFor();
    await keyboard.press('Escape');
    await panel.getByRole('group', { name: 'Result' }).waitFor({ state: 'detached' });
    await keyboard.press('End');
    await selectedRow(panel, 'Events', /turn\s*done/).waitFor();
    await showsCall(16);
  });

  it('has no serious fault of accessibility, contrast included, in any theme', async () => {
    await event('compaction').click();
    await panel.getByRole('group', { name: 'What the summarizer was given' }).waitFor();
    await button('Kinds').click();
    for (const theme of ['light', 'high-contrast', 'high-contrast-light', 'dark']) {
      await editor.setTheme(theme);
      for (const [tab, list] of [
        ['Ledger', 'Ledger'],
        ['Jobs', 'Jobs'],
        ['Context', ROWS],
      ]) {
        await showTab(panel, tab);
        await rowsOf(panel, list).first().waitFor();
        assert.deepEqual(await seriousViolations(panel), [], `${tab} in ${theme}`);
      }
      await editor.screenshot(`panel-${theme}`);
    }
    await button('Kinds').click();
  }).timeout(600_000);

  it('turns its columns into tabs when it is narrow', async () => {
    await editor.resize({ width: 520, height: 900 });
    await panel.getByRole('treegrid', { name: 'Events' }).waitFor({ state: 'detached' });
    await editor.screenshot('panel-narrow-context');
    await showTab(panel, 'Events');
    await selectedRow(panel, 'Events', 'compaction').waitFor();
    assert.equal(await panel.evaluate((body) => body.scrollWidth - body.clientWidth), 0);
    await editor.screenshot('panel-narrow-events');
    await editor.resize(WIDE);
  });

  it('follows a live run until something is picked, and again when told to', async () => {
    const holds = [Promise.withResolvers(), Promise.withResolvers()];
    const look = { toolCalls: Array.from({ length: 24 }, () => call('ls', { path: '/' })) };
    script = ({ step }) =>
      [
        look,
        look,
        { text: 'Halfway there', ...look, hold: holds[0].promise },
        { text: 'All done', hold: holds[1].promise },
      ][step];
    const chat = await ChatView.open(editor);
    await chat.newSession();
    await editor.runCommand('Open X-ray Panel');
    panel = await editor.webview('xray');
    await panel.getByText('No request to take apart').waitFor();
    await chat.send('Look around');

    const running = event('call 3').getByRole('img', { name: 'Running' });
    await eventually(async () => assert.ok((await running.boundingBox()).y < WIDE.height - 22));
    await showsCall(3);
    await panel.getByText('rows are estimates').waitFor();
    await editor.screenshot('panel-live');

    await button('Previous call').click();
    await showsCall(2);
    holds[0].resolve();
    await panel.locator('.header').getByText('4 calls').waitFor();
    await showsCall(2);
    await button('Follow').click();
    await showsCall(4);
    holds[1].resolve();
    await event(/turn\s*done/).waitFor();
  });

  it('has broken no rule of its content security policy', () => {
    assert.deepEqual(
      editor.errors.filter((error) => /Content Security Policy|dist\/webview/.test(error)),
      [],
    );
  });
});
