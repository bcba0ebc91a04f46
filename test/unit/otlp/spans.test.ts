import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { SessionIndex } from '../../../src/core/session/session-index.ts';
import { encodeOtlp } from '../../../src/export/otlp/sdk-spans.ts';
import { closedSpans } from '../../../src/export/otlp/span-tree.ts';
import { demoPath } from '../../../src/runtime/daemon/demos.ts';
import { importFile } from '../../../src/sources/files/read-file.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { ledgerUsage, readSpans, treeOf, usageOf } from '../../support/otlp-receiver.ts';
import { ask, chatAnswer, chatRequest, delegationLog, user, WireLog } from '../../support/wire-log.ts';

const spansOf = (index, includeContent = false) => readSpans(encodeOtlp({ index, sessionId: 's', includeContent }));

function checkAgainstLedger(index) {
  const spans = spansOf(index);
  const totals = ask(index, 'ledger.totals');
  assert.deepEqual(usageOf(spans), ledgerUsage(totals));
  assert.equal(spans.filter(({ kind }) => kind === 3).length, totals.calls);
  assert.equal(new Set(spans.map(({ spanId }) => spanId)).size, spans.length);
  assert.equal(treeOf(spans).length, spans.length, 'every parent is there');
  return spans;
}

describe('spans', () => {
  it('infers tools and subagents from traffic seen only on the wire', () => {
    assert.deepEqual(treeOf(checkAgainstLedger(delegationLog().index())), [
      'invoke_agent main',
      '  chat m',
      '  execute_tool task',
      '    invoke_agent counter',
      '      chat m',
      '  execute_tool read_file',
      '  chat m',
    ]);
  });

  it("names a model call's attributes as the conventions do, and times it by the log", () => {
    const log = new WireLog().exchange({
      request: { ...chatRequest(), temperature: 0.5, max_completion_tokens: 64 },
      response: { id: 'r1', ...chatAnswer({ model: 'm-2', input: 1000, cached: 800, output: 10 }) },
    });
    const [span] = spansOf(log.index({ 'm-2': { input: 2, cacheRead: 0.2, output: 10 } }));
    const { 'agent_xray.cost_usd': usd, ...attributes } = span.attributes;
    assert.equal(usd.toFixed(8), '0.00066000');
    assert.deepEqual(Object.fromEntries(Object.entries(attributes).filter(([key]) => !key.startsWith('agent_xray'))), {
      'gen_ai.operation.name': 'chat',
      'gen_ai.conversation.id': 's',
      'gen_ai.provider.name': 'openai',
      'gen_ai.request.model': 'm',
      'gen_ai.request.stream': false,
      'gen_ai.request.temperature': 0.5,
      'gen_ai.request.max_tokens': 64,
      'gen_ai.response.id': 'r1',
      'gen_ai.response.model': 'm-2',
      'gen_ai.response.finish_reasons': ['stop'],
      'gen_ai.usage.input_tokens': 1000,
      'gen_ai.usage.output_tokens': 10,
      'gen_ai.usage.cache_read.input_tokens': 800,
      'gen_ai.usage.cache_write.input_tokens': 0,
      'gen_ai.usage.reasoning.output_tokens': 0,
      'gen_ai.usage.cost': usd,
      'server.address': 'models.example',
      'server.port': 443,
    });
    assert.equal(span.startTimeUnixNano, `${log.events[1].at}000000`);
    assert.equal(span.endTimeUnixNano, `${log.events.at(-1).at}000000`);
  });

  it('marks a refused attempt as an error, with no usage and none of its words', () => {
    const log = new WireLog().exchange({ status: 429, response: { error: { message: 'Too much of Hello' } } });
    const [span] = spansOf(log.index());
    assert.deepEqual([span.status.code, span.attributes['error.type']], [2, '429']);
    assert.equal(span.attributes['gen_ai.usage.input_tokens'], undefined);
    assert.doesNotMatch(JSON.stringify(span), /Hello/);
  });

  it('leaves out prompts, answers, arguments and results unless asked', () => {
    const index = delegationLog().index();
    assert.doesNotMatch(JSON.stringify(spansOf(index)), /Hello|lighthouses|eleven|SKILL/);
    const spans = spansOf(index, true);
    assert.deepEqual(JSON.parse(spans[0].attributes['gen_ai.input.messages']), [
      { role: 'user', parts: [{ type: 'text', content: 'Hello' }] },
    ]);
    const task = spans.find(({ name }) => name === 'execute_tool task').attributes;
    assert.equal(task['gen_ai.tool.call.result'], 'There are eleven.');
    assert.match(task['gen_ai.tool.call.arguments'], /lighthouses/);
  });

  it('keeps a call that never ended, and says so', () => {
    const index = new WireLog().exchange({ request: chatRequest([user('Hi')]), status: null, end: null }).index();
    const call = checkAgainstLedger(index).find(({ name }) => name === 'chat m');
    assert.equal(call.attributes['agent_xray.outcome'], 'unfinished');
  });

  it('writes a valid request for a session with nothing in it', () => {
    assert.deepEqual(spansOf(new WireLog().index()), []);
  });

  it('sums to the Ledger on the demo, images included', async () => {
    const spans = checkAgainstLedger(SessionIndex.of(await importFile(demoPath('review'))));
    assert.ok(spans.some(({ attributes }) => attributes['gen_ai.output.type'] === 'image'));
    assert.ok(spans.every(({ attributes }) => attributes['agent_xray.scripted'] && !attributes['agent_xray.spent']));
  });

  it('closes the same spans however a log is cut into stretches', async () => {
    const brief = (spans) => spans.map(({ key, parent, startAt, endAt }) => [key, parent?.key, startAt, endAt]);
    for (const log of [await importFile(demoPath('review')), delegationLog()]) {
      const whole = brief(closedSpans(SessionIndex.of(log)));
      const cuts = fc.uniqueArray(fc.integer({ min: 1, max: log.events.length - 1 }), { maxLength: 12 });
      const property = fc.property(cuts, (seqs) => {
        const index = new SessionIndex((hash) => log.readBlob(hash));
        const live = [...seqs.toSorted((a, b) => a - b), log.events.length].flatMap((throughSeq) => {
          const afterSeq = index.events.length;
          for (const event of log.events.slice(afterSeq, throughSeq)) index.apply(event);
          return brief(closedSpans(index, afterSeq, throughSeq));
        });
        assert.deepEqual(live, whole);
      });
      await fc.assert(property, { seed: 8, numRuns: 8 });
    }
  });
});

describeCorpus('wire', 'spans of real recordings', (dir) => {
  it('have their parents, and sum to the Ledger', async () => {
    for (const name of Object.keys(JSON.parse(readFileSync(join(dir, 'expected.json'), 'utf8')))) {
      const index = SessionIndex.of(await importFile(join(dir, name)));
      assert.doesNotThrow(() => assert.equal(checkAgainstLedger(index).length, spansOf(index, true).length), name);
    }
  });
});
