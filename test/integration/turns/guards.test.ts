import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import type { Script } from '../../../fixtures/scripted-model/index.ts';
import { call, closeRigs, delegate, type SessionRig, startRig, write } from '../../support/session-rig.ts';

const config = { policy: { write_file: 'ask' } } as const;
const APPROVE = { type: 'approve' } as const;

const twoWriters: Script = ({ prompt, step }) => {
  if (prompt === 'go') return step === 0 ? { toolCalls: [delegate('a'), delegate('b')] } : 'Done.';
  // The same id in both lanes, as small local servers give.
  return step === 0 ? { toolCalls: [write(`/${prompt}.md`, prompt, 'call_0')] } : 'Tried.';
};

const gateFor = (rig: SessionRig, path: string) =>
  rig.waiting().find(({ gate }) => JSON.stringify(gate).includes(path));

describe('guards', () => {
  afterEach(closeRigs);

  it('gives each call a result when one is rejected beside a free one', async () => {
    const rig = await startRig({ config, script: [{ toolCalls: [write('/a.md'), call('ls', { path: '/' })] }, 'ok'] });
    await rig.send('go');
    assert.equal(rig.session.busy, false);
    await rig.decide({ type: 'reject', reason: 'Not there.' });
    assert.equal(rig.lastResults().length, 2);
    assert.match(rig.lastResults()[0] ?? '', /rejected.*Not there\./);
    assert.deepEqual(rig.ran(), ['ls']);
    assert.deepEqual([rig.files(), rig.outcomes()], [{}, ['done']]);
  });

  it("shows one card for a subagent's gated write, and logs nothing twice", async () => {
    const script: Script = ({ prompt, step }) => {
      if (prompt === 'go') return step === 0 ? { toolCalls: [delegate('sub')] } : 'Done.';
      return [{ toolCalls: [call('ls', { path: '/' })] }, { toolCalls: [write('/a.md')] }, 'Written.'][step] ?? '';
    };
    const rig = await startRig({ config, script });
    await rig.send('go');
    await rig.decide(APPROVE);
    assert.equal(rig.events('gate.opened').length, 1);
    assert.deepEqual(rig.ran(), ['task', 'ls', 'write_file']);
    assert.deepEqual([rig.files(), rig.outcomes(), rig.model.requests.length], [{ '/a.md': 'text' }, ['done'], 5]);
    const steps = rig.events('graph.task').map(({ taskId, phase }) => taskId + phase);
    assert.equal(new Set(steps).size, steps.length);
    assert.equal(steps.filter((step) => step.endsWith('end')).length * 2, steps.length);
    assert.deepEqual(
      rig.events('tool.ended').map(({ tool }) => tool),
      ['ls', 'write_file', 'task'],
    );
  });

  it('sends each decision to its own subagent', async () => {
    const rig = await startRig({ config, script: twoWriters });
    await rig.send('go');
    assert.equal(rig.waiting().length, 2);
    await rig.decide({ type: 'edit', args: { file_path: '/edited.md', content: 'mine' } }, gateFor(rig, '/b.md'));
    assert.match(rig.lastResults()[0] ?? '', /edited this call.*\/edited\.md/);
    await rig.decide({ type: 'reject' });
    assert.deepEqual(rig.ran(), ['task', 'task', 'write_file']);
    assert.deepEqual([rig.files(), rig.outcomes()], [{ '/edited.md': 'mine' }, ['done']]);
    assert.equal(rig.events('gate.opened').length, 2);
  });

  it('acts on a decision that came while a sibling was still running', async () => {
    const held = Promise.withResolvers<void>();
    const script: Script = ({ prompt, step }) => {
      if (prompt === 'slow') return { text: 'Slow work', hold: held.promise };
      return step === 0 ? { toolCalls: [delegate('slow'), write('/a.md')] } : 'Done.';
    };
    const rig = await startRig({ config, script });
    await rig.act('turn.send', { text: 'go' });
    const { gateId } = await rig.until('gate.opened');
    await rig.act('gate.decide', { gateId, decision: APPROVE });
    held.resolve();
    await rig.session.idle();
    assert.deepEqual([rig.files(), rig.outcomes()], [{ '/a.md': 'text' }, ['done']]);
  });

  it('lets the first decision win, and tells the loser who made it', async () => {
    const rig = await startRig({ config, script: [{ toolCalls: [write('/a.md')] }, 'ok'] });
    await rig.send('go');
    const gateId = rig.waiting()[0]?.gateId ?? '';
    const first = rig.act('gate.decide', { gateId, decision: { type: 'reject' } }, 'terminal');
    await assert.rejects(rig.act('gate.decide', { gateId, decision: APPROVE }, 'editor'), {
      code: 'conflict',
      message: /rejected in the terminal/,
    });
    await first;
    await rig.session.idle();
    assert.deepEqual(rig.ran(), []);
  });

  it("refuses an edit that does not fit the tool's schema, and keeps waiting", async () => {
    const rig = await startRig({ config, script: [{ toolCalls: [write('/a.md')] }, 'ok'] });
    await rig.send('go');
    await assert.rejects(rig.decide({ type: 'edit', args: { file_path: 7, content: '' } }), {
      code: 'invalid',
      message: /file_path.*string/,
    });
    await assert.rejects(rig.decide({ type: 'answer', text: 'yes' }), { code: 'invalid' });
    await assert.rejects(rig.act('gate.decide', { gateId: 'none', decision: APPROVE }), { code: 'not-found' });
    assert.equal(rig.waiting().length, 1);
  });

  it('accepts an edit that leaves out arguments with defaults', async () => {
    const script = [{ toolCalls: [call('read_file', { file_path: '/a.md' })] }, 'ok'];
    const rig = await startRig({ config: { policy: { '*': 'ask' } }, script });
    await rig.send('go');
    await rig.decide({ type: 'edit', args: { file_path: '/b.md' } });
    assert.deepEqual(rig.outcomes(), ['done']);
  });

  it('asks no more after "for this session"', async () => {
    const rig = await startRig({
      config,
      script: [{ toolCalls: [write('/a.md')] }, { toolCalls: [write('/b.md')] }, 'ok'],
    });
    await rig.send('go');
    await rig.decide({ type: 'approve', forSession: true });
    assert.deepEqual(Object.keys(rig.files()), ['/a.md', '/b.md']);
    assert.equal(rig.kernel.defaults().policy.write_file, undefined);
  });

  it("denies a subagent's tool by policy", async () => {
    const rig = await startRig({ config: { policy: { write_file: 'deny' } }, script: twoWriters });
    await rig.send('go');
    assert.deepEqual([rig.ran(), rig.files(), rig.outcomes()], [['task', 'task'], {}, ['done']]);
    assert.equal(rig.events('tool.ruled').filter(({ rule }) => rule === 'deny').length, 2);
  });

  it('binds a running turn to a change of policy', async () => {
    const held = Promise.withResolvers<void>();
    const rig = await startRig({
      script: [{ text: 'Writing', toolCalls: [write('/a.md')], hold: held.promise }, 'ok'],
    });
    await rig.act('turn.send', { text: 'go' });
    await rig.until('http.response');
    await rig.act('session.configure', { config: { policy: { write_file: 'deny' } } });
    held.resolve();
    await rig.session.idle();
    assert.match(rig.lastResults()[0] ?? '', /policy does not allow/);
  });

  it("keeps a paused turn's graph when its parts are switched off", async () => {
    const rig = await startRig({ config, script: twoWriters });
    await rig.send('go');
    await rig.act('session.configure', { config: { parts: { subagents: false, plan: false } } });
    for (const gate of rig.waiting()) await rig.decide(APPROVE, gate);
    assert.deepEqual(Object.keys(rig.files()).sort(), ['/a.md', '/b.md']);
    await rig.send('go');
    assert.ok(!rig.model.requests.at(-1)?.view?.tools.includes('task'));
  });

  it('lapses a gate when its turn is cancelled, and asks afresh on resume', async () => {
    const rig = await startRig({ config, script: [{ toolCalls: [write('/a.md')] }, 'ok'] });
    await rig.send('go');
    const [stale] = rig.waiting();
    await rig.settle('turn.cancel');
    await assert.rejects(rig.decide(APPROVE, stale), { code: 'conflict', message: /no longer waits/ });
    await rig.settle('turn.resume');
    assert.deepEqual(rig.ran(), []);
    await rig.decide(APPROVE);
    assert.deepEqual(rig.outcomes(), ['cancelled', 'done']);
  });

  it("gives the model the user's answer to a question", async () => {
    const ask = call('ask_user', { question: 'Which?', choices: ['Red', 'Blue'] }, 'q');
    const rig = await startRig({ config: { policy: { '*': 'ask' } }, script: [{ toolCalls: [ask] }, 'ok'] });
    await rig.send('go');
    assert.deepEqual(rig.waiting()[0]?.gate, {
      type: 'question',
      toolCallId: 'q',
      question: 'Which?',
      choices: ['Red', 'Blue'],
    });
    await assert.rejects(rig.decide({ type: 'answer', text: ' ' }), { code: 'invalid' });
    await rig.decide({ type: 'answer', text: 'Green' });
    assert.deepEqual([rig.lastResults(), rig.ran()], [['The user answered: Green'], ['ask_user']]);
  });

  it('pauses a looping model at its limit of steps, again after more, and stops when refused', async () => {
    const rig = await startRig({
      config: { limits: { stepsPerTurn: 2 } },
      script: () => ({ toolCalls: [call('ls', { path: '/' })] }),
    });
    await rig.send('go');
    assert.deepEqual(rig.waiting()[0]?.gate, { type: 'limit', limit: 'steps', reached: 2, allowed: 2 });
    await rig.reload();
    await rig.decide(APPROVE);
    assert.deepEqual(rig.waiting()[0]?.gate, { type: 'limit', limit: 'steps', reached: 4, allowed: 4 });
    await rig.decide({ type: 'reject' });
    assert.deepEqual([rig.outcomes(), rig.model.requests.length], [['cancelled'], 4]);
  });

  it('shares one limit and one card among parallel subagents', async () => {
    const rig = await startRig({ config: { limits: { stepsPerTurn: 3 } }, script: twoWriters });
    await rig.send('go');
    assert.deepEqual([rig.model.requests.length, rig.waiting().length], [3, 1]);
    await rig.decide(APPROVE);
    assert.deepEqual(rig.outcomes(), ['done']);
  });

  it("pauses at the limit on spend, by the user's prices", async () => {
    const rig = await startRig({
      config: { limits: { usdPerTurn: 1 } },
      script: [{ toolCalls: [call('ls', { path: '/' })] }, 'ok'],
    });
    await rig.kernel.actions['prices.set'](
      { overrides: { 'scripted-model': { input: 1000, output: 0 } } },
      rig.caller(),
    );
    await rig.send('go');
    const gate = rig.waiting()[0]?.gate;
    assert.ok(gate?.type === 'limit' && gate.limit === 'spend');
    assert.ok(Math.abs(gate.reached - (rig.model.requests[0]?.usage?.input ?? 0) / 1000) < 1e-9);
    await rig.decide(APPROVE);
    assert.deepEqual(rig.outcomes(), ['done']);
  });

  it('runs only what was authorized, however clients race', async () => {
    const move = fc.constantFrom('approve', 'reject', 'cancel', 'resume', 'reload', 'settle');
    await fc.assert(
      fc.property(fc.array(move, { minLength: 4, maxLength: 10 }), async (moves) => {
        const rig = await startRig({ config, script: twoWriters });
        await rig.send('go');
        const racing: Promise<unknown>[] = [];
        for (const [index, type] of moves.entries()) {
          const gates = rig.events('gate.opened');
          const gateId = gates[index % gates.length]?.gateId ?? '';
          if (type === 'settle') await rig.session.idle();
          else if (type === 'reload') await Promise.all(racing).then(() => rig.reload());
          else {
            const acted =
              type === 'cancel' || type === 'resume'
                ? rig.act(`turn.${type}`)
                : rig.act('gate.decide', { gateId, decision: { type } });
            racing.push(acted.catch((error) => assert.match(error.code, /conflict|busy/)));
          }
        }
        await Promise.all(racing);
        await rig.session.idle();
        const { gates } = rig.index();
        const approved = rig
          .events('gate.opened')
          .filter(({ gateId }) => gates.get(gateId)?.decided?.decision.type === 'approve');
        for (const { taskId, seq, tool } of rig.events('tool.started')) {
          assert.ok(tool === 'task' || approved.some((gate) => gate.taskId === taskId && gate.seq < seq));
        }
        const decided = rig.events('gate.decided').map(({ gateId }) => gateId);
        assert.equal(new Set(decided).size, decided.length);
        assert.ok(rig.outcomes().every((outcome) => ['done', 'cancelled', 'cut'].includes(outcome)));
        await rig.close();
      }),
      { seed: 7, numRuns: 12 },
    );
  });

  it('says once why a tool without its capability is off', async () => {
    const rig = await startRig({ connection: { offers: ['completions'] }, script: ['one', 'two'] });
    await rig.send('a');
    await rig.send('b');
    assert.ok(!rig.model.requests[0]?.view?.tools.includes('generate_image'));
    assert.deepEqual(
      rig.events('notice').map(({ message }) => message),
      ['generate_image is off, because the connection Scripted does not offer images.'],
    );
  });
});
