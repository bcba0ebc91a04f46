import assert from 'node:assert/strict';
import { runCli } from '../../support/cli.ts';
import { closeDaemons, startHome } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { call, write } from '../../support/session-rig.ts';
import { openTerminal } from '../../support/terminal.ts';

const CTRL_C = '\u0003';

describe("the terminal client's commands", () => {
  let terminal, home, model, client, sessionId, summary;

  function script({ prompt, step, results, tools }) {
    if (tools.length === 0) return summary;
    if (step > 0) return `Result: ${results.map(({ text }) => text).join(' ')}`;
    if (prompt === 'ask') return { toolCalls: [call('ask_user', { question: 'How long?' })] };
    if (prompt === 'write') return { toolCalls: [write('/draft.md')] };
    return prompt === 'refuse' ? { status: 400 } : 'Noted.';
  }

  before(async () => {
    ({ home, model, client, sessionId } = await startHome(script));
    terminal = openTerminal(['chat', '--session', sessionId], home);
    await terminal.sees(/ready/);
  });
  after(async () => {
    await terminal?.dispose();
    await closeDaemons();
  });

  async function enter(line, expected) {
    terminal.type(`${line}\r`);
    await terminal.sees(expected);
  }
  const calls = () => model.requests.filter(({ view }) => view);

  it('sends nothing to the model for a command, a mistyped one or a misused one', async () => {
    await enter('/model other', /The next turn uses other/);
    await enter('/compact now', /nothing to compact/);
    await enter('/modle x', /Did you mean \/model\?/);
    await enter('/cancel my order', /takes nothing after it/);
    await enter('/decline', /No question is waiting/);
    assert.equal(calls().length, 0);
    await enter('/notes/a.md is what?', /Noted\.[^]*ready/);
    assert.deepEqual([calls()[0].view.model, calls()[0].view.prompt], ['other', '/notes/a.md is what?']);
  });

  it('declines a question', async () => {
    await enter('ask', /How long\?[^]*\/decline/);
    await enter('/decline You decide', /you declined it[^]*declined to answer\. Their reason: You decide[^]*ready/);
  });

  it('names the files that a turn wrote', () => enter('write', /Wrote \/draft\.md[^]*ready/));

  it('shows a slow compaction, and stops it with Ctrl-C or /cancel without leaving', async () => {
    for (const stop of [CTRL_C, '/cancel\r']) {
      summary = { text: 'A slow summary', hold: new Promise(() => {}) };
      const before = calls().length;
      await enter('/compact now', /compacting, Ctrl-C stops/);
      await eventually(() => assert.equal(calls().length, before + 1));
      terminal.type(stop);
      await terminal.sees(/Nothing was compacted\. It was stopped\.[^]*ready/);
      assert.equal(await calls().at(-1).finished, false);
    }
  });

  it('asks once for a summary that is refused, although another process runs the session', async () => {
    summary = { status: 400, error: 'No summaries today' };
    const before = calls().length;
    await enter('/compact', /Nothing was compacted\.[^]*No summaries today[^]*ready/);
    assert.equal(calls().length, before + 1);
  });

  it('offers /retry only while it would be taken', async () => {
    await enter('refuse', /\/retry goes on/);
    terminal.type('');
    await client.act('files.edit', { sessionId, changes: [{ path: '/mine.md', content: 'mine' }] });
    await terminal.sees(/ready/);
  });

  it('switches to the lean harness and back', async () => {
    await enter('/lean', /The next turn uses the lean harness/);
    await enter('light', /Noted\.[^]*ready/);
    assert.ok(!calls().at(-1).view.tools.includes('task'));
    await enter('/lean off', /The next turn uses the full harness/);
    await enter('heavy', /Noted\.[^]*ready/);
    assert.ok(calls().at(-1).view.tools.includes('task'));
  });

  it('offers /lean for a window that is too small, which sends the prompt again', async () => {
    await client.act('prices.set', { overrides: { tiny: { input: 0, output: 0, window: 4096 } } });
    const { sessionId: small } = await client.act('session.create', { config: { model: 'tiny' } });
    const other = openTerminal(['chat', '--session', small], home);
    try {
      await other.sees(/ready/);
      other.type('will it fit\r');
      await other.sees(/too small[^]*\/lean sends it again/);
      other.type('/lean\r');
      await other.sees(/sent again with the lean harness/);
      await other.sees(/Noted\.[^]*ready/);
      assert.deepEqual([calls().at(-1).view.model, calls().at(-1).view.prompt], ['tiny', 'will it fit']);
    } finally {
      await other.dispose();
    }
  });

  it('goes on with another connection after its own was removed', async () => {
    const [{ id, api, baseUrl, offers, credential }] = await client.query('connections.list', {});
    await client.act('connection.remove', { id });
    await enter('stranded', /connection was removed[^]*\/retry goes on/);
    await client.act('connection.add', { name: 'Second', model: 'second', api, baseUrl, offers, credential });
    await enter('/connection Third', /There is no connection "Third"/);
    await enter('/connection Second', /The next turn uses Second/);
    await enter('/connection', /\* Second at http/);
    await enter('/retry', /Noted\.[^]*ready/);
    assert.equal(calls().at(-1).view.model, 'second');
  });

  it('finishes a piped compaction before the next line', async () => {
    summary = 'Much was noted.';
    const { code } = await runCli(['chat', '--session', sessionId], { home, input: '/compact now\nlast\n' });
    assert.equal(code, 0);
    assert.match(calls().at(-1).view.messages[0].text, /Much was noted/);
    assert.equal(calls().at(-1).view.prompt, 'last');
  });
});
