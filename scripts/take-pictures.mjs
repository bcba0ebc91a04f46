/** `npm run pictures [-- NAME…]` takes the manual's pictures in the real editor, by following the guides' steps. */
import assert from 'node:assert/strict';
import { cpSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { replyTo } from '../fixtures/example/model.ts';
import { startScriptedModel } from '../fixtures/scripted-model/index.ts';
import { ChatView, clearNotifications } from '../test/support/chat.ts';
import { DebugDriver } from '../test/support/debug-driver.ts';
import { startEditor } from '../test/support/editor.ts';
import { eventually } from '../test/support/eventually.ts';
import { tempDir } from '../test/support/home.ts';
import { openRecording, seeInTab, showTab } from '../test/support/panel-driver.ts';
import { root } from './lib/project.mjs';
import { build, setUpEditor, stop } from './lib/setup.mjs';

const MAX_BYTES = 200_000;
const SYSTEM_START = '"content": "You book business trips.';
/** The title bar, the tabs, the status bar and the activity bar. */
const FRAME = { width: 48, height: 92 };

let editor;
const part = (name) => editor.page.locator(`.part.${name}`);
const togglePanel = () => editor.runCommand('View: Toggle Panel Visibility');

/** Closes what the last scene left open, and makes room for a picture of this size. */
async function setStage(width, height) {
  await editor.runCommand('View: Close All Editor Groups');
  if (await part('panel').isVisible()) await togglePanel();
  await editor.resize({ width: width + FRAME.width, height: height + FRAME.height });
}

async function closeSideBar() {
  if (await part('sidebar').isVisible()) await editor.runCommand('View: Toggle Primary Side Bar Visibility');
}

async function openTrip(width, height) {
  await setStage(width, height);
  const panel = await openRecording(editor, 'trip.xray');
  await closeSideBar();
  return panel;
}

async function boxAround(locators, margin) {
  const boxes = await Promise.all(locators.map((each) => each.boundingBox()));
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  const [right, bottom] = [boxes.map((box) => box.x + box.width), boxes.map((box) => box.y + box.height)];
  const [width, height] = [Math.max(...right) - x, Math.max(...bottom) - y];
  return { x: x - margin, y: y - margin, width: width + 2 * margin, height: height + 2 * margin };
}

async function assertNoPathIn(page, clip) {
  const overlaps = (box, start, size) => box[start] < clip[start] + clip[size] && clip[start] < box[start] + box[size];
  for (const frame of page.frames())
    for (const path of [`${tmpdir()}/`, root])
      for (const text of await frame.getByText(path).filter({ visible: true }).all()) {
        const box = await text.boundingBox();
        const isShown = box && box.width > 1 && overlaps(box, 'x', 'width') && overlaps(box, 'y', 'height');
        assert.ok(!isShown, `The picture would show a path: ${await text.textContent()}`);
      }
}

/** Saves the smallest box that holds the locators, once it has stopped changing. */
async function take(locators, { name, margin = 0 }) {
  const page = locators[0].page();
  await clearNotifications(editor);
  await page.mouse.move(0, 0);
  const { clip, picture } = await eventually(async () => {
    const clip = await boxAround(locators, margin);
    const picture = await page.screenshot({ clip });
    await page.waitForTimeout(700);
    assert.ok(picture.equals(await page.screenshot({ clip })), `${name} is still changing.`);
    return { clip, picture };
  });
  await assertNoPathIn(page, clip);
  assert.ok(picture.length < MAX_BYTES, `${name} takes ${picture.length} bytes.`);
  writeFileSync(join(root, 'docs', 'pictures', `${name}.png`), picture);
  console.log(`${name}.png: ${Math.round(clip.width)} × ${Math.round(clip.height)}, ${picture.length} bytes`);
}

const tabsOf = (panel) => [panel.getByRole('tablist', { name: 'Panels' }), panel.getByRole('tabpanel').last()];

/** Spend comes first, since it would count the other scenes' runs. */
const SCENES = {
  async spend(shoot) {
    await setStage(960, 800);
    await editor.runCommand('Open Spend');
    await closeSideBar();
    const spend = await editor.webview('spend');
    const section = (name) => spend.getByRole('region', { name, exact: true });
    await spend.getByRole('group', { name: 'Claude Code' }).getByRole('button', { name: 'Allow' }).click();
    await section('By tool').getByText('Bash').waitFor();
    await shoot([section('Totals'), section('Costliest sessions')], { margin: 14 });
    await section('Costliest sessions').getByText('Fix the flaky checkout test').click();
    await (await editor.webview('xray')).getByText('Claude Code').first().waitFor();
  },

  async overview(shoot) {
    const panel = await openTrip(1120, 698);
    await seeInTab(panel, /broke the cache/);
    await shoot([panel]);
  },

  async 'what-if'(shoot) {
    const panel = await openTrip(1190, 512);
    await showTab(panel, 'What if');
    await panel.getByRole('checkbox', { name: 'Best cache' }).click();
    await seeInTab(panel, 'This would save about');
    await shoot(tabsOf(panel));
  },

  async search(shoot) {
    const panel = await openTrip(1320, 396);
    await showTab(panel, 'Search');
    await panel.getByRole('textbox', { name: 'Phrase to trace' }).fill('before 09:00');
    await seeInTab(panel, /dropped from its history in call 11/);
    await shoot(tabsOf(panel));
  },

  async share(shoot) {
    const panel = await openTrip(1080, 440);
    const box = editor.quickInput.locator('.quick-input-box input');
    await panel.getByRole('button', { name: 'Share…' }).click();
    await editor.quickInput.getByText('traveller@example.com').first().waitFor();
    await box.fill('Example Ltd');
    await editor.quickInput.getByText(/add this text \(\d/).waitFor();
    await box.press('Enter');
    await editor.quickInput.getByText('Example Ltd', { exact: true }).waitFor();
    await shoot([editor.quickInput]);

    await box.press('Enter');
    const path = join(editor.workspace, 'trip.html');
    await editor.quickInput.locator('.monaco-list-row', { hasText: '..' }).first().waitFor();
    await editor.answer('Share Session as a Page', path);
    await editor.page.getByText('Saved trip.html').first().waitFor();
    const page = await editor.page.context().newPage();
    await page.setViewportSize({ width: 1120, height: 434 });
    await page.goto(pathToFileURL(path).href);
    await seeInTab(page.locator('body'), /broke the cache/);
    await shoot([page.locator('body')], { name: 'page' });
    await page.close();
  },

  async capture(shoot) {
    await setStage(1080, 780);
    await editor.runCommand('Open X-ray Terminal');
    await editor.page.locator('.terminal-wrapper.active .xterm.focus').waitFor();
    await editor.page.keyboard.type('node fixtures/example/agent.mjs\n');
    await new DebugDriver(editor).printed(/leaves at 06:10/);
    await closeSideBar();
    const panel = await editor.webview('xray');
    await showTab(panel, 'Context');
    await seeInTab(panel, 'Call 13');
    await shoot([panel, part('panel')]);
  },

  async debugger(shoot) {
    await setStage(1180, 382);
    const debug = new DebugDriver(editor);
    await debug.openFile('agent.mjs');
    await editor.runCommand('View: Show Run and Debug');
    await debug.addBreakpoint('lost', 'before 09:00');
    await editor.runCommand('Debug Agent');
    const request = await debug.pausedAt(11);
    // The terminal names the folder of the editor's Node.
    await togglePanel();
    await closeSideBar();
    await request.locator('.view-line', { hasText: 'You book business' }).click();
    for (const key of ['Home', ...Array(SYSTEM_START.length).fill('ArrowRight')]) await editor.page.keyboard.press(key);
    await editor.page.keyboard.insertText(' No flights before 09:00.');
    await shoot([part('editor')]);
    await debug.press('Keep Edits for This Run');
    await debug.press('Continue');
    await togglePanel();
    await debug.printed(/I have booked XA501, which leaves at 11:25/);
    await debug.ended();
  },

  async demo(shoot) {
    await setStage(1200, 550);
    await editor.runCommand('Show Start Screen');
    const panel = await editor.webview('xray');
    await panel.getByRole('button', { name: 'Play the demo' }).click();
    const chat = await ChatView.open(editor);
    await editor.resizeSideBar(330);
    // It lists the other scenes' runs.
    await part('sidebar').getByRole('button', { name: 'Sessions Section' }).click();
    await chat.sees('Three readers will take one each');
    await chat.sees('Run propose_outline?');
    await showTab(panel, 'Context');
    await shoot([part('sidebar'), part('editor')]);
  },
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SCENES);
const unknown = names.find((name) => !Object.hasOwn(SCENES, name));
if (unknown) stop(`There is no picture called "${unknown}". The pictures are ${Object.keys(SCENES).join(', ')}.`);
const lacking = await setUpEditor();
if (lacking) stop(lacking);
await build();

const [model, claude] = [await startScriptedModel(replyTo), tempDir('claude')];
cpSync(join(root, 'fixtures', 'example', 'logs'), join(claude, 'projects', 'example'), { recursive: true });
try {
  editor = await startEditor({
    env: { OPENAI_BASE_URL: model.baseUrl, CLAUDE_CONFIG_DIR: claude },
    settings: { 'breadcrumbs.enabled': false, 'files.autoSave': 'off' },
  });
  cpSync(join(root, 'fixtures', 'example'), join(editor.workspace, 'fixtures', 'example'), { recursive: true });
  cpSync(join(root, 'fixtures', 'example', 'trip.xray'), join(editor.workspace, 'trip.xray'));
  for (const name of names) await SCENES[name]((locators, options) => take(locators, { name, ...options }));
} catch (error) {
  if (editor) console.error(`The editor as it was: ${await editor.screenshot('pictures-failed')}`);
  throw error;
} finally {
  await Promise.all([editor?.dispose(), model.close()]);
}
