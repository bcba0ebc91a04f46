import assert from 'node:assert/strict';
import { LEAN_PARTS } from '../../src/core/text/lean.ts';
import { startChatPage } from '../support/chat-page.ts';
import { startModel } from '../support/daemon-rig.ts';
import { delegate, write } from '../support/session-rig.ts';

const HOSTILE = [
  '<img src=x onerror="document.body.dataset.owned=1"><script>document.body.dataset.owned=1</script>',
  '[run](command:workbench.action.terminal.new) [js](javascript:alert(1)) ![pixel](http://127.0.0.1:9/pixel.png)',
].join('\n\n');

describe('the chat', () => {
  let host, model, chat, script, sessionId;
  const lastRequest = () => model.requests.findLast(({ view }) => view).view;
  const prompts = () => lastRequest().messages.flatMap(({ role, text }) => (role === 'user' ? [text] : []));
  const configure = (config) => host.client.act('session.configure', { sessionId, config });

  before(async () => {
    host = await startChatPage((request) => script(request));
    ({ model, chat } = host);
  });
  beforeEach(async () => {
    script = ({ prompt }) => `You said: ${prompt}`;
    sessionId = await host.newSession();
  });
  after(() => host?.dispose());

  it('stops a turn, keeps what was streamed, and takes the next prompt', async () => {
    script = ({ prompt }) =>
      prompt === 'Go on for ever' ? { text: 'Once upon a time', hold: new Promise(() => {}) } : 'Fine.';
    await chat.send('Go on for ever');
    await chat.sees(/^Once$/);
    const request = model.requests.at(-1);
    await chat.press('Stop');
    assert.match(await (await chat.turn('Go on for ever', 'cancelled')).innerText(), /Once[^]*Stopped/);
    assert.equal(await request.finished, false);
    await chat.ask('Something shorter');
  });

  it('queues prompts sent during a turn, and lets one be withdrawn', async () => {
    const held = Promise.withResolvers();
    script = ({ prompt }) => ({ text: 'Done now.', hold: prompt === 'First' ? held.promise : undefined });
    await chat.ask('First', 'running');
    for (const text of ['Second', 'Third']) {
      await chat.send(text);
      await chat.body.locator('.queued', { hasText: text }).waitFor();
    }
    const second = chat.body.locator('.queued', { hasText: 'Second' });
    await second.getByRole('button', { name: 'Withdraw' }).click();
    await second.waitFor({ state: 'detached' });
    held.resolve();
    await chat.turn('Third');
    assert.deepEqual(prompts(), ['First', 'Third']);
  });

  it('rewinds to an edited message, and can still open the old branch', async () => {
    await chat.ask('Apples');
    const second = await chat.ask('Pears');
    await chat.ask('Plums');
    await second.getByRole('button', { name: 'Edit and run from here' }).click();
    await chat.body.getByRole('textbox', { name: 'Edited message' }).fill('Quinces');
    await chat.press('Run from here');
    await chat.sees('You said: Quinces');
    assert.deepEqual(prompts(), ['Apples', 'Quinces']);
    assert.deepEqual(await chat.body.locator('.prompt').allInnerTexts(), ['Apples', 'Quinces']);

    await chat.turn('Quinces');
    await chat.body.getByRole('combobox', { name: 'Branch' }).click();
    await chat.body.getByRole('option', { name: /Branch 1/ }).click();
    await chat.sees('You said: Plums');
    assert.deepEqual(await chat.body.locator('.prompt').allInnerTexts(), ['Apples', 'Pears', 'Plums']);
  });

  it('shows the start of a long message, and the whole of it to read or to edit', async () => {
    const long = `${'Apples and pears. '.repeat(50)}The end.`;
    script = () => 'Noted.';
    await chat.send(long);
    const prompt = (await chat.turn('Apples')).locator('.prompt');
    assert.doesNotMatch(await prompt.innerText(), /The end/);
    await chat.press('Edit and run from here');
    assert.equal(await chat.body.getByRole('textbox', { name: 'Edited message' }).inputValue(), long);
    await chat.press('Cancel');
    await chat.press('Show all 908 characters');
    await prompt.getByText(long, { exact: true }).waitFor();
  });

  it('compacts by a slash command: the model gets a summary, and the user still sees everything', async () => {
    script = ({ tools }) => (tools.length === 0 ? 'The user listed fruit.' : 'Noted.');
    for (const fruit of ['Apples', 'Pears', 'Plums', 'Figs']) await chat.ask(fruit);
    await chat.composer.fill('/comp');
    await chat.body.getByRole('option', { name: /compact/ }).waitFor();
    await chat.composer.press('Enter');
    await chat.body.locator('.compaction').waitFor();
    await chat.ask('Dates');
    assert.match(prompts()[0], /The user listed fruit/);
    assert.ok(!prompts().includes('Apples'));
    assert.equal(await chat.turns.count(), 5);
  });

  it('compacts by itself at the threshold that is set', async () => {
    script = ({ tools }) => (tools.length === 0 ? 'The user asked for fruit.' : 'ripe '.repeat(1500));
    await chat.ask('Apples');
    const threshold = model.requests.at(-1).usage.input + 2500;
    await configure({ compactAtTokens: threshold });
    await chat.ask('Pears');
    assert.ok(prompts().includes('Apples'));
    await chat.ask('Plums');
    await chat.body.locator('.compaction').waitFor();
    assert.match(prompts()[0], /The user asked for fruit/);
    assert.ok(!prompts().includes('Apples') && model.requests.at(-1).usage.input < threshold);
  });

  it('takes each part out of the request when all are switched off', async () => {
    await chat.ask('With everything');
    const whole = lastRequest();
    await configure({ parts: LEAN_PARTS });
    await chat.ask('With nothing');
    const bare = lastRequest();
    for (const tool of ['write_todos', 'task', 'search_papers', 'ask_user']) {
      assert.deepEqual([whole.tools.includes(tool), bare.tools.includes(tool)], [true, false], tool);
    }
    for (const path of ['/skills/', '/memories/']) {
      assert.deepEqual([whole.system.includes(path), bare.system.includes(path)], [true, false], path);
    }
  });

  it('switches a part off for one session only', async () => {
    await configure({ parts: { plan: false } });
    await chat.ask('Without a plan');
    assert.ok(!lastRequest().tools.includes('write_todos'));
    await host.newSession();
    await chat.ask('With a plan');
    assert.ok(lastRequest().tools.includes('write_todos'));
  });

  it('keeps hostile text as text', async () => {
    script = ({ step }) =>
      [{ text: HOSTILE, toolCalls: [{ name: 'read_file', args: { file_path: HOSTILE } }] }, 'Over.'][step];
    await chat.send(HOSTILE);
    const turn = await chat.turn('Over.');
    await turn.locator('.tool-head').click();
    await turn.locator('.tool-details pre').waitFor();
    assert.match(await turn.locator('.markdown').first().innerText(), /<img src=x onerror=/);
    assert.equal(await turn.locator('img, script, a').count(), 0);
    assert.equal(await chat.body.getAttribute('data-owned'), null);
  });

  it('links the files that a turn and its subagent wrote, and strikes out one that is deleted', async () => {
    script = ({ prompt, step }) => {
      if (step > 0) return 'Written.';
      if (prompt === 'Take notes') return { toolCalls: [write('/notes.md')] };
      return { toolCalls: [delegate('Take notes'), write('/scrap.md')] };
    };
    const links = chat.body.getByRole('group', { name: 'Files written' });
    await chat.ask('Write it up');
    await links.getByRole('button', { name: '/notes.md' }).waitFor();
    await host.client.act('files.edit', { sessionId, changes: [{ path: '/scrap.md', content: null }] });
    await links.locator('s', { hasText: '/scrap.md' }).waitFor();
  });

  describe('after a failure', () => {
    let server, connectionId;

    before(async () => {
      server = await startModel((request) => script(request));
      ({ id: connectionId } = await host.client.act('connection.add', {
        name: 'Responses',
        api: 'openai-responses',
        baseUrl: server.baseUrl,
        model: 'large',
        offers: ['completions'],
        credential: { kind: 'none' },
      }));
    });
    beforeEach(() => configure({ connectionId }));

    async function retry(prompt) {
      script = () => 'Mended.';
      await chat.press('Retry');
      assert.match(await (await chat.turn(prompt)).innerText(), /Mended\./);
    }

    it('offers Retry for a 401', async () => {
      script = () => ({ status: 401 });
      assert.equal(await chat.failureOf('Unauthorized'), 'The key was refused');
      await retry('Unauthorized');
    });

    it('offers Retry for a 429, and shows every attempt', async () => {
      const before = server.requests.length;
      script = () => ({ status: 429, headers: { 'retry-after-ms': '1' } });
      assert.equal(await chat.failureOf('Too often'), 'Rate limited');
      assert.equal(await chat.turns.last().locator('.attempt').count(), server.requests.length - before);
      await retry('Too often');
    });

    it('offers Retry for a dropped stream', async () => {
      script = () => ({ text: 'This sentence will not reach its end at all', dropAfterChunks: 7 });
      assert.equal(await chat.failureOf('Drop it'), 'The connection dropped');
      await chat.sees(/^This sentence/);
      await retry('Drop it');
    });
  });
});
