import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { trace } from '@opentelemetry/api';
import { findTarget, saveSettings } from '../../../src/runtime/otlp/target.ts';
import { openStore } from '../../../src/runtime/store/open-store.ts';
import { byPrompt } from '../../support/agent-scripts.ts';
import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { closeDaemons, joinHome, startHome, startModel, statusWhen, turnEnded } from '../../support/daemon-rig.ts';
import { eventually } from '../../support/eventually.ts';
import { tempDir } from '../../support/home.ts';
import { ledgerUsage, readSpans, startReceiver, treeOf, usageOf } from '../../support/otlp-receiver.ts';
import { delegate, write } from '../../support/session-rig.ts';

const CHAT = 'chat scripted-model';
const SCRIPT = byPrompt({ Work: [[delegate('Help')]], Help: [[write('/private.md')]] });
const WORK_TREE = [
  'invoke_agent main',
  `  ${CHAT}`,
  '  execute_tool task',
  '    invoke_agent general-purpose',
  `      ${CHAT}`,
  '      execute_tool write_file',
  `      ${CHAT}`,
  `  ${CHAT}`,
];
const idsOf = (spans) => spans.map(({ traceId, spanId }) => traceId + spanId).toSorted();

describe('OTLP export', () => {
  const receivers = [];
  async function receive(options?) {
    receivers.push(await startReceiver(options));
    return receivers.at(-1);
  }
  afterEach(async () => {
    await closeDaemons();
    await Promise.all(receivers.splice(0).map((receiver) => receiver.close()));
  });

  describe('the target', () => {
    let store;
    beforeEach(() => (store = openStore(tempDir('home'))));
    afterEach(() => store.dispose());
    const BASE = { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://base.example/otel/' };

    it('is none until it is set up, and when a standard variable turns it off', () => {
      assert.equal(findTarget(store, { OTEL_EXPORTER_OTLP_ENDPOINT: ' ', OTEL_SERVICE_NAME: 'x' }), undefined);
      assert.equal(findTarget(store, { ...BASE, OTEL_SDK_DISABLED: 'TRUE' }), undefined);
      assert.equal(findTarget(store, { ...BASE, OTEL_TRACES_EXPORTER: 'none' }), undefined);
    });

    it("is the traces' variable, else the base variable, else the setting", () => {
      saveSettings(store, { endpoint: 'https://setting.example/v1/traces', includeContent: true });
      assert.equal(findTarget(store, {}).url, 'https://setting.example/v1/traces');
      assert.equal(findTarget(store, BASE).url, 'https://base.example/otel/v1/traces');
      const exact = { ...BASE, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'https://exact.example/in' };
      assert.equal(findTarget(store, exact).url, 'https://exact.example/in');
      assert.equal(findTarget(store, {}).includeContent, true);
      const noContent = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'false' };
      assert.equal(findTarget(store, noContent).includeContent, false);
    });

    it('names what is wrong, and stores no key', () => {
      assert.throws(
        () => findTarget(store, { ...BASE, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }),
        /"grpc" is not supported/,
      );
      assert.throws(() => findTarget(store, { OTEL_EXPORTER_OTLP_ENDPOINT: 'base.example:4318' }), /not an http/);
      assert.throws(() => saveSettings(store, { endpoint: 'https://me:key@base.example' }), /may hold no key/);
    });
  });

  describe('from a daemon', () => {
    it('sends a turn with its subagent, across an approval, with the usage of the Ledger', async () => {
      const receiver = await receive();
      const { client, sessionId } = await startHome(SCRIPT, { env: receiver.env });
      await client.act('session.configure', { sessionId, config: { policy: { write_file: 'ask' } } });
      await client.act('turn.send', { sessionId, text: 'Work' });
      const { gates } = await statusWhen(client, sessionId, ({ state }) => state === 'waiting');
      await eventually(() =>
        assert.deepEqual(
          receiver.spans().map(({ name }) => name),
          [CHAT, CHAT],
        ),
      );
      await client.act('gate.decide', { sessionId, gateId: gates[0].gateId, decision: { type: 'approve' } });
      await eventually(() => assert.deepEqual(treeOf(receiver.spans()), WORK_TREE));

      const totals = await client.query('ledger.totals', { sessionId });
      assert.ok(totals.input > 0);
      assert.deepEqual(usageOf(receiver.spans()), ledgerUsage(totals));
      assert.doesNotMatch(JSON.stringify(receiver.spans()), /Work|Help|private/);
      assert.equal(trace.getTracer('probe').startSpan('probe').isRecording(), false, 'no global provider');
    });

    it('sends each span once when two daemons watch a session and take turns with it', async () => {
      const receiver = await receive();
      const { home, daemon, client, sessionId } = await startHome(SCRIPT, { env: receiver.env });
      const second = await joinHome(home, 'second', { env: receiver.env });
      await client.act('turn.send', { sessionId, text: 'One' });
      await turnEnded(second.client, sessionId);
      await daemon.dispose();
      await second.client.act('turn.send', { sessionId, text: 'Work' });
      await turnEnded(second.client, sessionId);
      const path = join(tempDir(), 'spans.json');
      await second.client.act('session.export', { sessionId, format: 'otlp', path });
      await second.daemon.dispose();

      assert.deepEqual(treeOf(receiver.spans()), ['invoke_agent main', `  ${CHAT}`, ...WORK_TREE]);
      assert.deepEqual(idsOf(receiver.spans()), idsOf(readSpans(readFileSync(path))));
    });

    it('gives a failed turn and its retry a trace each', async () => {
      const receiver = await receive();
      const { daemon, client, sessionId } = await startHome([{ status: 400 }, 'Done.'], { env: receiver.env });
      await client.act('turn.send', { sessionId, text: 'One' });
      await turnEnded(client, sessionId, 'failed');
      await client.act('turn.resume', { sessionId });
      await turnEnded(client, sessionId);
      await daemon.dispose();
      assert.deepEqual(treeOf(receiver.spans()), ['invoke_agent main', `  ${CHAT}`, 'invoke_agent main', `  ${CHAT}`]);
      assert.deepEqual(
        receiver.spans().map(({ status }) => status.code ?? 0),
        [2, 2, 0, 0],
      );
    });

    it('runs turns and stops while a collector never answers', async () => {
      const receiver = await receive({ status: null });
      const warnings = [];
      const env = { ...receiver.env, OTEL_EXPORTER_OTLP_TIMEOUT: '3600000' };
      const { daemon, client, sessionId } = await startHome(SCRIPT, { env, warn: (text) => warnings.push(text) });
      await client.act('turn.send', { sessionId, text: 'One' });
      await eventually(() => assert.equal(receiver.requests.length, 1));
      await client.act('turn.send', { sessionId, text: 'Work' });
      await turnEnded(client, sessionId);
      assert.deepEqual(warnings, [], 'the turn ended while the request still hung');
      await daemon.dispose();
      assert.equal(receiver.requests.length, 1);
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], new RegExp(`no answer in time.*agent-xray export ${sessionId} --format otlp`));
    });
  });

  describe('from the command line', () => {
    async function run(env) {
      const home = tempDir('home');
      const model = await startModel(SCRIPT);
      const connection = { OPENAI_BASE_URL: model.baseUrl, OPENAI_MODEL: 'scripted-model' };
      const result = await runCli(['run', 'Work'], { home, env: { ...connection, ...env } });
      assert.equal(result.code, 0, result.stderr);
      const [{ id }] = JSON.parse((await callCli(['sessions', '--json'], { home })).stdout);
      const exported = (args, options?) => callCli(['export', id, '--format', 'otlp', ...args], { home, env: options });
      return { ...result, exported };
    }

    it('sends a run before it exits, and the same spans again on request', async () => {
      const receiver = await receive();
      const { exported } = await run({ ...receiver.env, OTEL_SERVICE_NAME: 'reviews' });
      assert.deepEqual(treeOf(receiver.spans()), WORK_TREE);
      assert.equal(receiver.spans()[0].resource['service.name'], 'reviews');

      const out = join(tempDir(), 'spans.json');
      assert.equal((await exported(['--out', out, '--content'])).code, 0);
      assert.deepEqual(idsOf(readSpans(readFileSync(out))), idsOf(receiver.spans()));
      assert.match(readFileSync(out, 'utf8'), /private\.md/);

      const other = await receive();
      const sent = await exported([], {
        OTEL_EXPORTER_OTLP_ENDPOINT: other.origin,
        OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20planted,team=a',
        OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
      });
      assert.equal(sent.stderr, `Sent 8 spans to ${other.origin}/v1/traces.\n`);
      const [{ url, headers, body }] = other.requests;
      assert.deepEqual(
        [url, headers['content-type'], headers['content-encoding'], headers.authorization],
        ['/v1/traces', 'application/x-protobuf', 'gzip', 'Bearer planted'],
      );
      for (const { spanId } of receiver.spans()) assert.ok(body.includes(Buffer.from(spanId, 'hex')));
    });

    it('says in one line that the collector has gone, refuses, or is not set up', async () => {
      const closed = await receive();
      await closed.close();
      const { stderr, exported } = await run(closed.env);
      assert.equal(stderr.match(/did not take the spans/g).length, 1);

      const refused = await exported([], (await receive({ status: 401 })).env);
      assert.equal(refused.code, 1);
      assert.match(refused.stderr, /^agent-xray: .*HTTP 401.*\n$/);
      const unread = await exported([], (await receive({ status: 415 })).env);
      assert.match(unread.stderr, /^agent-xray: .*HTTP 415.*OTEL_EXPORTER_OTLP_PROTOCOL=http\/protobuf\.\n$/);
      const unset = await exported([]);
      assert.equal(unset.code, 2);
      assert.match(unset.stderr, /^agent-xray: .*OTEL_EXPORTER_OTLP_ENDPOINT.*\n$/);
    });

    it("sends a captured program's calls", async () => {
      const receiver = await receive();
      const model = await startModel(() => 'Hello.');
      const program = `await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST',
        body: JSON.stringify({ model: 'gpt-4o', messages: [{ role: 'user', content: 'Hi' }] }) })).text()`;
      const { code } = await runCli(['capture', '--', process.execPath, '--input-type=module', '-e', program], {
        env: { ...receiver.env, OPENAI_BASE_URL: model.baseUrl },
      });
      assert.equal(code, 0);
      assert.deepEqual(treeOf(receiver.spans()), ['invoke_agent main', '  chat gpt-4o']);
      assert.ok(usageOf(receiver.spans()).input > 0);
    });
  });
});
