import assert from 'node:assert/strict';
import { runCli } from '../support/cli.ts';
import { type ModelServer, SERVERS, startModelServer } from './support/model-server.ts';
import { CUES, capture, replay } from './support/python.ts';
import { PLAIN_ANSWER as DONE } from './support/templates.ts';

const SUNNY = 'Sunny in Paris.';
const TWO_LOOPS = {
  prints: [SUNNY, DONE, SUNNY, DONE],
  lanes: [
    ['get_weather', DONE],
    ['get_weather', DONE],
  ],
};

/** `lanes` has each conversation's answers: the tool that was called, or the text. */
const PROGRAMS = [
  { program: 'chat_completions.py', api: 'openai-chat', ...TWO_LOOPS },
  { program: 'responses.py', api: 'openai-responses', ...TWO_LOOPS },
  { program: 'messages.py', api: 'anthropic-messages', ...TWO_LOOPS },
  {
    program: 'handoff.py',
    api: 'openai-responses',
    prints: [`forecaster: ${DONE}`, SUNNY, `forecaster: ${DONE}`],
    lanes: [['transfer_to_forecaster'], [DONE, 'get_weather', DONE]],
  },
  { program: 'typed_agent.py', api: 'openai-chat', prints: [SUNNY, DONE, DONE], lanes: [['get_weather', DONE, DONE]] },
  {
    program: 'subagent.py',
    api: 'openai-responses',
    prints: [SUNNY, DONE],
    lanes: [
      ['task', DONE],
      ['get_weather', DONE],
    ],
  },
];

const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
const inspect = async (file: string) => JSON.parse((await runCli(['inspect', '--json', file])).stdout).calls;

for (const kind of SERVERS) {
  describe(`Python programs on ${kind}`, () => {
    const captures = new Map<string, Awaited<ReturnType<typeof capture>>>();

    describe('behind capture', () => {
      let server: ModelServer;
      before(async () => (server = await startModelServer(kind, { cues: CUES, namesToolsOnly: true })));
      after(() => server?.stop());

      for (const { program, api, prints, lanes } of PROGRAMS) {
        it(`${program} is taken apart to the server's own counts`, async () => {
          const run = await capture(program, server);
          captures.set(program, run);
          assert.deepEqual(run.stdout.trimEnd().split('\n'), prints);

          const calls = await inspect(run.recording);
          assert.deepEqual(
            calls.map(({ usage }) => [usage.input, usage.cacheRead, usage.output]),
            run.served.map((call) => [call.inputTokens, call.cachedTokens ?? 0, call.outputTokens]),
          );
          for (const call of calls) {
            assert.deepEqual([call.api, call.error, call.problems, call.cost], [api, null, [], null]);
            assert.equal(sum(call.rows.map(({ tokens }) => tokens)), call.usage.input);
            assert.equal(sum(call.rows.map(({ cached }) => cached)), call.usage.cacheRead);
          }
          const byLane = [...Map.groupBy(calls, ({ lane }) => lane).values()];
          assert.deepEqual(
            byLane.map((own) => own.map(({ toolCalls, text }) => toolCalls[0]?.name ?? text)),
            lanes,
          );

          const total = (field: 'inputTokens' | 'outputTokens') =>
            sum(run.served.map((call) => call[field])).toLocaleString('en');
          const bill = `${calls.length} calls, ${total('inputTokens')} tokens in.*, ${total('outputTokens')} out`;
          assert.match(run.stderr, new RegExp(bill));
        });
      }

      it('counts a stream that asked for no usage as far as the server does', async () => {
        const { recording, served, stderr } = await capture('bare_stream.py', server);
        const [{ usage }] = await inspect(recording);
        const [bare, billed] = served;
        assert.equal(bare.inputTokens, undefined);
        if (kind === 'llama.cpp')
          return assert.deepEqual([usage.input, usage.output], [billed.inputTokens, billed.outputTokens]);
        assert.equal(usage, null);
        assert.match(stderr, /send "stream_options": \{"include_usage": true\}/);
      });
    });

    describe('behind replay, with the server off', () => {
      for (const { program } of PROGRAMS) {
        it(`${program} prints the same`, async () => {
          const captured = captures.get(program);
          assert.ok(captured, 'The capture failed.');
          const { stdout, stderr } = await replay(program, captured.recording);
          assert.equal(stdout, captured.stdout);
          assert.match(stderr, new RegExp(`Answered ${captured.served.length} requests from the recording\\.`));
        });
      }
    });
  });
}
