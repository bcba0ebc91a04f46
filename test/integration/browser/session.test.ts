import assert from 'node:assert/strict';
import { browserQueries } from '../../../src/core/views/browser/queries.ts';
import { BROWSER_TOOLS } from '../../../src/runtime/browser/schemas.ts';
import { lightBrowserEnv, click, keys, SPOTS, servePages } from '../../support/browser-rig.ts';
import { call, closeRigs, type SessionRig, startRig } from '../../support/session-rig.ts';

const offered = (rig: SessionRig) =>
  rig.model.requests.at(-1)?.view?.tools.filter((name) => name.startsWith('browser_'));
const feedOf = (rig: SessionRig) => browserQueries['browser.feed'].run(rig.index(), { offset: 0, limit: 99 }).rows;
const replies = (...calls: ReturnType<typeof call>[]) => [...calls.map((each) => ({ toolCalls: [each] })), 'Done'];

describe('the browser in a session', () => {
  let pages: Awaited<ReturnType<typeof servePages>>;
  before(async () => void (pages = await servePages()));
  afterEach(closeRigs);
  after(() => pages.close());

  it('offers the tools where the CLI is found, until they are switched off', async () => {
    const without = await startRig({ script: () => 'Hello' });
    await without.send('Hi');
    assert.deepEqual(offered(without), []);

    const rig = await startRig({ script: () => 'Hello', env: lightBrowserEnv() });
    await rig.send('Hi');
    assert.deepEqual(offered(rig), Object.keys(BROWSER_TOOLS));
    await rig.act('session.configure', { config: { parts: { browser: false } } });
    await rig.send('Again');
    assert.deepEqual(offered(rig), []);

    const replay = await startRig({ replay: { recording: without.recording() }, env: lightBrowserEnv() });
    await replay.until('turn.ended');
    assert.deepEqual(replay.outcomes(), ['done']);
  });

  it('asks before a script or a login, unless the policy names the tool', async () => {
    const run = (...command: string[]) => call('browser_run', { command });
    const script = replies(run('tab'), run('eval', '1'), run('cookies'), run('eval', '2'));
    const rig = await startRig({ script, env: lightBrowserEnv() });
    await rig.send('Go');
    assert.match(JSON.stringify(rig.waiting()[0].gate), /"eval".*"why":"It runs a script/);
    await rig.decide({ type: 'reject' });
    assert.deepEqual(rig.ran(), ['browser_run']);
    await rig.decide({ type: 'approve', forSession: true });
    assert.deepEqual([rig.outcomes(), rig.ran().length], [['done'], 3]);
  });

  for (const api of ['openai-chat', 'anthropic-messages'] as const) {
    it(`gets a screenshot to the model over ${api}`, async () => {
      const script = replies(call('browser_open', { url: pages.origin }), call('browser_screenshot', {}));
      const rig = await startRig({ script, env: lightBrowserEnv(), connection: { api } });
      await rig.send('Go');
      const images = rig.model.requests.map(({ view }) => view?.messages.filter((each) => each.images > 0).length);
      assert.deepEqual(images, [0, 0, 1]);
    });
  }

  it('replays results, pictures and the user’s actions with no browser', async () => {
    const second = [
      call('browser_screenshot', {}, 'same'),
      call('browser_act', { action: 'click', target: '#no' }, 'same'),
    ];
    const script = [...replies(call('browser_open', { url: pages.origin })), ...replies(...second)];
    const rig = await startRig({ script, env: lightBrowserEnv() });
    await rig.send('Open it');
    await rig.session.browser.input([...click(SPOTS.name), ...keys('A')]);
    await rig.send('Look');
    await rig.until('browser.still', () => rig.events('browser.still').length === 3);
    const [, shot] = rig.events('browser.result');
    assert.match(
      rig.text(shot.text),
      /^Since your last browser call, the user:\n- clicked field "Name".*\n- typed "A"/,
    );
    const picture = Buffer.from(rig.store.blobs.get(shot.image?.hash ?? '')).toString('base64');
    const sent = rig.text(rig.events('http.request').at(-1)?.body ?? shot.text);
    const [, image] = JSON.parse(sent).input.find(({ output }) => Array.isArray(output))?.output ?? [];
    assert.equal(image?.type, 'input_image');
    assert.ok(image.image_url === `data:image/jpeg;base64,${picture}`);
    assert.equal(sent.split('image/jpeg').length, 2, 'no still or frame is sent');

    const requests = pages.requests.length;
    const replay = await startRig({ replay: { recording: rig.recording() } });
    await replay.until('turn.ended', () => replay.outcomes().length === 2);
    assert.deepEqual(replay.outcomes(), ['done', 'done']);
    assert.equal(pages.requests.length, requests);
    const told = (each: SessionRig) =>
      feedOf(each)
        .map(({ text, state, durationMs }) => [text, state, durationMs].join())
        .sort();
    assert.deepEqual(told(replay), told(rig));
    assert.match(feedOf(replay).at(-1)?.error ?? '', /Element not found/);
    const stills = (each: SessionRig) =>
      feedOf(each)
        .filter(({ who }) => who === 'agent')
        .map(({ selection }) => browserQueries['browser.step'].run(each.index(), selection)?.stillHash);
    assert.deepEqual(stills(replay), stills(rig));
    assert.notEqual(stills(rig)[0], stills(rig)[1]);
  });
});
