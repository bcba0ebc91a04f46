import assert from 'node:assert/strict';
import { closeDaemons, startHome, turnEnded } from '../../support/daemon-rig.ts';
import { call, write } from '../../support/session-rig.ts';
import { openTerminal } from '../../support/terminal.ts';

const CTRL_C = '\u0003';
const CTRL_D = '\u0004';
const UP = '\u001b[A';

function script({ prompt, step, results }) {
  if (step > 0) return `Result: ${results.map(({ text }) => text).join(' ')}`;
  const todos = [{ content: 'Read the paper', status: 'in_progress' }];
  return {
    plan: { toolCalls: [call('write_todos', { todos })] },
    write: { toolCalls: [write('/draft.md')] },
    ask: { toolCalls: [call('ask_user', { question: 'How long?', choices: ['A page', 'A chapter'] })] },
    hang: { text: 'Streaming words now.', hold: new Promise(() => {}) },
    'one\n\ttwo\nthree': 'Pasted.',
    hostile: 'before\u001b]52;c;c2VjcmV0\u0007\u001b[31Zafter',
  }[prompt];
}

describe('the terminal client, in a pseudo-terminal', () => {
  let terminal, home, client, sessionId;

  before(async () => {
    ({ home, client, sessionId } = await startHome(script));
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

  it('shows the transcript, the plan, the jobs and the gauge', async () => {
    await enter('plan', /terminal: plan[^]*✓ write_todos[^]*2 calls[^]*ready/);
    await enter('/plan', /\[>\] Read the paper/);
    await enter('/jobs', /write_todos .*allowed by the policy/);
    await enter('/context', /tokens on scripted-model/);
  });

  it('edits a gated call', async () => {
    await enter('/policy write_file ask', /ask +write_file/);
    await enter('write', /asks to run write_file[^]*y approve/);
    await enter('e {"file_path": "/mine.md"}', /you edited it[^]*Result:[^]*\/mine\.md[^]*ready/);
  });

  it('answers a question by its number', async () => {
    await enter('ask', /2\. A chapter[^]*Type a number/);
    await enter('2', /Result:.*A chapter[^]*ready/);
  });

  it('takes a paste of several lines as one prompt, once Enter is pressed', async () => {
    terminal.type('\u001b[200~one\r\ttwo\r\nthree\u001b[201~');
    await terminal.sees(/three/);
    await enter('', /Pasted\.[^]*ready/);
    const { turns } = await client.query('transcript.page', { sessionId });
    assert.equal(turns.at(-1).entries[0].text, 'one\n\ttwo\nthree');
  });

  it('queues a prompt from another client, and cancels with Ctrl-C', async () => {
    await enter('hang', /Streaming/);
    await client.act('turn.send', { sessionId, text: 'hostile' });
    await terminal.sees(/Queued by first: hostile/);
    terminal.type(CTRL_C);
    await terminal.sees(/Stopped\.[^]*first: hostile[^]*before.*after/);
    await turnEnded(client, sessionId);
    for (const sequence of ['\u001b]52', '\u0007', '\u001b[31Z'])
      assert.equal(terminal.raw().includes(sequence), false);
  });

  it('leaves with Ctrl-D, and recalls its history the next time', async () => {
    terminal.type(CTRL_D);
    assert.equal(await terminal.exited, 0);
    terminal = openTerminal(['chat'], home);
    await terminal.sees(/ready/);
    terminal.type(UP);
    await terminal.sees(/› hang/);
  });
});
