import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../scripts/lib/real-parts.mjs';
import { demoPath } from '../../src/runtime/daemon/demos.ts';
import { runCli } from '../support/cli.ts';
import { eventually } from '../support/eventually.ts';
import { tempDir } from '../support/home.ts';
import { readSpans, treeOf } from '../support/otlp-receiver.ts';
import { startModelServer } from './support/model-server.ts';
import { installed, startProgram } from './support/programs.ts';
import { CUES, capture } from './support/python.ts';
import { PLAIN_ANSWER } from './support/templates.ts';

/** Phoenix's own names for the counts, which it has only if it understood ours. */
const countsOf = ({ attributes }) =>
  ['prompt', 'prompt_details.cache_read', 'completion'].map((name) => attributes[`llm.token_count.${name}`]);

describe('Arize Phoenix', () => {
  let origin: string;
  let phoenix: Awaited<ReturnType<typeof startProgram>>;

  before(async () => {
    const port = await freePort();
    origin = `http://127.0.0.1:${port}`;
    const env = {
      PHOENIX_HOST: '127.0.0.1',
      PHOENIX_PORT: `${port}`,
      PHOENIX_DISABLE_AGENT_ASSISTANT: 'true',
      PHOENIX_ENABLE_MCP_SERVER: 'false',
    };
    const args = [join(import.meta.dirname, 'python', 'serve_phoenix.py'), 'serve'];
    phoenix = await startProgram(installed('phoenix', 'bin', 'python'), args, env, `${origin}/readyz`);
  });
  after(() => phoenix?.stop());

  /** Stores a recording, and gives a way to export it to a Phoenix project of its own. */
  async function store(recording: string, project: string) {
    const home = tempDir('home');
    const id = (await runCli(['import', recording], { home })).stdout.trim();
    const collector = {
      OTEL_EXPORTER_OTLP_ENDPOINT: origin,
      OTEL_RESOURCE_ATTRIBUTES: `openinference.project.name=${project}`,
    };
    const send = (flags: string[] = [], env = {}) =>
      runCli(['export', id, '--format', 'otlp', ...flags], { home, env: { ...collector, ...env } });
    return { id, send };
  }

  /** Phoenix stores spans some time after it has taken them. */
  function readBack(project: string, count: number) {
    return eventually(async () => {
      const { data } = await (await fetch(`${origin}/v1/projects/${project}/spans?limit=1000`)).json();
      assert.equal(data.length, count);
      return data
        .map((span) => ({
          ...span,
          traceId: span.context.trace_id,
          spanId: span.context.span_id,
          parentSpanId: span.parent_id ?? undefined,
          startTimeUnixNano: Date.parse(span.start_time),
        }))
        .sort((a, b) => a.startTimeUnixNano - b.startTimeUnixNano);
    });
  }

  it("shows a Python agent's subagent, tools and text, with the model server's own counts", async () => {
    const server = await startModelServer('llama.cpp', { cues: CUES, namesToolsOnly: true });
    const { recording, served } = await capture('subagent.py', server).finally(() => server.stop());
    const { id, send } = await store(recording, 'captured');
    assert.match((await send(['--content'])).stderr, /Sent 8 spans/);

    const spans = await readBack('captured', 8);
    assert.deepEqual(treeOf(spans.map((span) => ({ ...span, name: `${span.span_kind} ${span.name}` }))), [
      'AGENT invoke_agent main',
      '  LLM chat smollm2',
      '  TOOL execute_tool task',
      '    AGENT invoke_agent forecaster',
      '      LLM chat smollm2',
      '      TOOL execute_tool get_weather',
      '      LLM chat smollm2',
      '  LLM chat smollm2',
    ]);
    const calls = spans.filter((span) => span.span_kind === 'LLM');
    assert.deepEqual(
      calls.map(countsOf),
      served.map((call) => [call.inputTokens, call.cachedTokens, call.outputTokens]),
    );
    assert.deepEqual(new Set(spans.map(({ attributes }) => attributes['session.id'])), new Set([id]));
    assert.equal(calls.at(-1).attributes['llm.output_messages.0.message.content'], PLAIN_ANSWER);
    const tool = spans.find(({ name }) => name === 'execute_tool get_weather');
    assert.equal(tool.attributes['output.value'], 'Sunny in Paris.');
  });

  it("shows the bundled agent's demo as it was sent, and once although it is sent twice", async () => {
    const recording = demoPath('review');
    const { send } = await store(recording, 'demo');
    const file = join(tempDir('spans'), 'spans.json');
    await send(['--out', file]);
    const sent = readSpans(readFileSync(file));
    for (const { code, stderr } of [await send(), await send()]) assert.equal(code, 0, stderr);

    const spans = await readBack('demo', sent.length);
    const places = (all) =>
      all.map((span) => [span.traceId, span.parentSpanId, span.spanId, span.name].join(' ')).sort();
    assert.deepEqual(places(spans), places(sent));
    const { calls } = JSON.parse((await runCli(['inspect', '--json', recording])).stdout);
    const chats = spans.filter(({ attributes }) => attributes['agent_xray.call'] !== undefined);
    chats.sort((a, b) => a.attributes['agent_xray.call'] - b.attributes['agent_xray.call']);
    assert.deepEqual(
      chats.map(countsOf),
      calls.map(({ usage }) => [usage.input, usage.cacheRead, usage.output]),
    );
  });

  it('refuses JSON, and the export says what to set', async () => {
    const { send } = await store(demoPath('review'), 'json');
    const { code, stderr } = await send([], { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' });
    assert.equal(code, 1);
    assert.match(stderr, /HTTP 415.*OTEL_EXPORTER_OTLP_PROTOCOL=http\/protobuf/);
  });
});
