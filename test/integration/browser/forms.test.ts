import assert from 'node:assert/strict';
import type { BrowserInput } from '../../../src/core/protocol/browser.ts';
import { BrowserRig, click, servePages } from '../../support/browser-rig.ts';
import { eventually } from '../../support/eventually.ts';

const FIELDS = `<title>Fields</title><style>html { scroll-behavior: smooth } body > * { display: block }</style>
<body onchange="changed.push(event.target.id)"><script>const changed = []</script>
<input id="first"><input id="off" disabled value="kept"><input id="fixed" readonly value="kept">
<input id="box" type="checkbox" value="kept"><input id="file" type="file"><input id="unseen" type="hidden" value="kept">
<select id="list"><option>kept<option>other</select><button id="go" value="kept">Go</button><p id="words">Words</p>
<input id="day" type="date" value="2001-02-03"><input id="hour" type="time"><input id="level" type="range">
<input id="short" maxlength="3"><div id="rich" contenteditable></div>
<iframe id="inner" srcdoc="<input id=deep aria-label=Deep><input disabled aria-label=Shut>"></iframe>
<input id="far" style="margin-top: 5000px">`;

const PAIR = '<input aria-label="First"><input aria-label="Off" disabled>';
const FRAMED = `<script>document.write('<iframe src="//localhost:' + location.port + '/pair"></iframe>')</script>`;

const APP = `<title>App</title><style>body > * { position: absolute; left: 100px; width: 300px; height: 40px }</style>
<button id="save" style="top: 100px" onclick="alert('Saved 3 rows')">Save</button>
<button id="sign" style="top: 160px" onclick="open('/popup', 'popup', 'width=400,height=300')">Sign in</button>
<select id="plan" aria-label="Plan" style="top: 220px" onchange="out.textContent = this.value">
<option>Free<option hidden>Old<option disabled>Full<option>Team</select><p id="out" style="top: 280px"></p>`;
const POPUP = `<title>Popup</title><button style="position: fixed; left: 1100px; top: 600px; width: 80px; height: 40px" onclick="window.close()">Done</button>`;
const SPOTS = {
  save: { x: 250, y: 120 },
  sign: { x: 250, y: 180 },
  plan: { x: 250, y: 240 },
  done: { x: 1140, y: 620 },
};

describe('forms, alerts and pop-ups, with the real CLI and Chromium', () => {
  let pages: Awaited<ReturnType<typeof servePages>>;
  let rig: BrowserRig;
  const open = (path: string) => rig.ok('browser_open', { url: pages.origin + path });
  const fill = (target: string, value: string) => rig.ok('browser_act', { action: 'fill', target, value });
  const view = async () => (await rig.browser.watch({})).page;
  const shows = (title: string) => eventually(async () => assert.equal((await view())?.title, title));

  before(async () => {
    pages = await servePages({ '/fields': FIELDS, '/app': APP, '/popup': POPUP, '/framed': FRAMED, '/pair': PAIR });
    rig = new BrowserRig();
  });
  after(() => Promise.all([rig.browser.dispose(), pages.close()]));

  it('refuses to fill what takes no text, and changes neither it nor the field that had the focus', async () => {
    await open('/fields');
    for (const target of ['#off', '#fixed', '#box', '#file', '#unseen', '#list', '#go', '#words']) {
      await fill('#first', 'mine');
      await rig.fails('browser_act', { action: 'fill', target, value: 'stray' }, /was not filled/);
      assert.equal(await rig.evaluate('first.value'), 'mine', target);
    }
    const values = await rig.evaluate('[off, fixed, box, unseen, list, go].map(({ value }) => value)');
    assert.deepEqual(values, Array(6).fill('kept'));
    await rig.fails('browser_act', { action: 'select', target: '#first', value: 'x' }, /not a <select>/);
    await rig.fails('browser_act', { action: 'select', target: '#list', value: 'x' }, /No option matched/);
  });

  it('fills pickers, editors, far fields and frames, and says when the page changed the text', async () => {
    await open('/fields');
    await rig.fails('browser_act', { action: 'fill', target: '#day', value: '1/2/2030' }, /such as 2030-12-31/);
    assert.equal(await rig.evaluate('day.value'), '2001-02-03');
    for (const [id, value] of Object.entries({ day: '2030-01-02', hour: '10:30', level: '20', rich: 'Hi', far: 'x' }))
      assert.equal(await fill(`#${id}`, value), `Filled #${id}.`);
    const held = await rig.evaluate('[day.value, hour.value, level.value, rich.innerText, far.value, changed]');
    assert.deepEqual(held, ['2030-01-02', '10:30', '20', 'Hi', 'x', ['day', 'hour', 'level']]);
    assert.equal(await fill('#short', 'abcdef'), 'Filled #short. The page then cut, changed or refused that text.');

    await open('/fields');
    const snapshot = await rig.ok('browser_snapshot', {});
    const [deep, shut] = ['Deep', 'Shut'].map((name) => new RegExp(`"${name}".*(@e\\d+)`).exec(snapshot)?.[1] ?? '');
    for (const value of ['once', 'twice']) assert.equal(await fill(deep, value), `Filled ${deep}.`);
    await rig.fails('browser_act', { action: 'fill', target: shut, value: 'stray' }, /was not filled/);
    assert.equal(await rig.evaluate('inner.contentDocument.querySelector("#deep").value'), 'twice');
  });

  it('fills a field in a frame from another site, and not the disabled one beside it', async () => {
    await open('/framed');
    const snapshot = await rig.ok('browser_snapshot', {});
    const [first, off] = ['First', 'Off'].map((name) => new RegExp(`"${name}".*(@e\\d+)`).exec(snapshot)?.[1] ?? '');
    await fill(first, 'mine');
    await rig.fails('browser_act', { action: 'fill', target: off, value: 'stray' }, /it is disabled/);
    assert.match(await rig.ok('browser_snapshot', { interactiveOnly: true }), /"First".*: mine$/m);
  });

  it('tells the agent of an address that the user could not open', async () => {
    const gone = await servePages();
    await gone.close();
    await assert.rejects(rig.browser.control({ type: 'open', url: gone.origin }), /REFUSED/);
    assert.ok((await open('/app')).includes(`- tried to open ${gone.origin}/, which failed`));
  });

  it('tells the agent and shows the user what an alert said', async () => {
    await open('/app');
    const clicked = await rig.ok('browser_act', { action: 'click', target: '#save' });
    assert.equal(clicked, 'Clicked #save.\n\nAn alert said "Saved 3 rows", and was closed.');
    await rig.fails('browser_act', { action: 'accept_dialog' }, /^Error: No dialog is waiting[^\n]*$/);
    assert.equal((await view())?.dialog, undefined);

    await rig.browser.input(click(SPOTS.save));
    assert.deepEqual((await view())?.dialog, { type: 'alert', message: 'Saved 3 rows' });
    await rig.browser.control({ type: 'dialog', accept: true });
    assert.equal((await view())?.dialog, undefined);
    assert.match(await rig.ok('browser_snapshot', {}), /clicked button "Save"[^]*An alert said "Saved 3 rows"/);
  });

  it('offers the answer that a prompt suggests', async () => {
    await open('/app');
    await rig.evaluate(`save.onclick = () => prompt('Name?', 'Ada'), 0`);
    await rig.browser.input(click(SPOTS.save));
    assert.deepEqual((await view())?.dialog, { type: 'prompt', message: 'Name?', defaultPrompt: 'Ada' });
    await rig.browser.control({ type: 'dialog', accept: false });
  });

  it('lists the options of a select that the user clicks, and takes their choice', async () => {
    await open('/app');
    await rig.browser.input(click(SPOTS.plan));
    assert.deepEqual((await view())?.list?.options, [
      { label: 'Free', isSelected: true, isDisabled: false },
      { label: 'Full', isSelected: false, isDisabled: true },
      { label: 'Team', isSelected: false, isDisabled: false },
    ]);
    await rig.browser.control({ type: 'choose', position: 2 });
    assert.equal((await view())?.list, undefined);
    const told = await rig.ok('browser_read', { what: 'text', selector: '#out' });
    assert.match(told, /the user:\n- chose "Team" in select "Plan"\n\n.*\n\nTeam$/);
  });

  it('follows the user into a pop-up at the same size, and back when it closes itself', async () => {
    await open('/app');
    const target = /(@e\d+)/.exec(await rig.ok('browser_snapshot', {}))?.[1];
    await rig.browser.input(click(SPOTS.sign));
    await shows('Popup');
    const told = await rig.ok('browser_read', { what: 'text' });
    assert.ok(told.endsWith(`Done\n\nThe browser has moved to tab t2, at "${pages.origin}/popup".`), told);
    await rig.fails('browser_act', { action: 'click', target }, /from another tab/);
    assert.deepEqual(await rig.evaluate('[innerWidth, innerHeight]'), [1280, 720]);
    const moves = Array.from({ length: 50 }, (_, x) => ({ ...click({ x, y: 9 })[0], type: 'move', button: 'none' }));
    await rig.browser.input([...click(SPOTS.done), ...(moves as BrowserInput[])]);
    await shows('App');
    assert.equal((await view())?.tabs, undefined);
  });

  it('lets the user choose and close tabs', async () => {
    await open('/app');
    await rig.browser.input(click(SPOTS.sign));
    await shows('Popup');
    await rig.browser.control({ type: 'showTab', id: 't1' });
    const tabs = (await view())?.tabs ?? [];
    assert.deepEqual(
      tabs.map(({ title, isActive }) => [title, isActive]),
      [
        ['App', true],
        ['Popup', false],
      ],
    );
    await rig.browser.control({ type: 'closeTab', id: tabs[1].id });
    assert.equal((await view())?.tabs, undefined);
    assert.match(await rig.ok('browser_snapshot', {}), /went to tab t1\n- closed tab t\d[^]*button "Save"/);
  });
});
