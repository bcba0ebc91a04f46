import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { bracedDeclaration, pythonDeclaration } from '../../../src/core/accounting/tokens/gemini-schema-text.ts';
import { countForClaude, countForClaude47, countForGemini } from '../../../src/core/accounting/tokens/vocabularies.ts';
import { errorPercent, estimateOf, p90, readBilledCalls } from '../../support/billed-calls.ts';
import { describeCorpus } from '../../support/corpus.ts';

const MESSAGES = 'https://api.anthropic.com/v1/messages';
const messages = [{ role: 'user', content: 'What is the time?' }];
const schema = { type: 'object', properties: { zone: { type: 'string' } }, required: ['zone'] };
const tools = [{ name: 'clock', description: 'Tells the time.', input_schema: schema }];

describe('counting without the vocabulary', () => {
  // The counts are those of ctok and of Gemma 3's tokenizer.
  for (const [text, claude, gemini] of [
    ['in 2024 and 12345', 9, 13],
    ["It's the end.\n\n    first_name", 10, 11],
    ['{"name": "get_time"}', 8, 8],
  ]) {
    it(`cuts ${JSON.stringify(text)} as Claude and Gemini do`, () => {
      assert.deepEqual([Math.round(countForClaude(text)), Math.round(countForGemini(text))], [claude, gemini]);
    });
  }

  it('counts any text as something, and as at most three tokens a byte', async () => {
    const property = fc.property(fc.string({ unit: 'binary', minLength: 1 }), (text) => {
      for (const count of [countForClaude, countForClaude47, countForGemini]) {
        assert.ok(count(text) >= 1 && count(text) <= 3 * Buffer.byteLength(text), `${count(text)}`);
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 300 });
  });
});

describe("a schema in Gemini's renderings", () => {
  const tool = {
    name: 'plan_trip',
    description: 'Plans.\nQuickly.',
    parameters: {
      required: ['stop'],
      additionalProperties: false,
      properties: { stop: { $ref: '#/$defs/Stop' }, by: { enum: ['bus'], description: 'How' } },
      $defs: { Stop: { type: 'OBJECT', properties: { next: { $ref: '#/$defs/Stop' } } } },
    },
  };

  it('is Python for 2.5, and survives a cycle', () => {
    assert.equal(
      pythonDeclaration(tool),
      '@dataclasses.dataclass(kw_only=True)\nclass PlanTripStop:\n  """\n\n  Attributes:\n    next: Stop\n  """\n' +
        '  next: Stop | None = None\n\n' +
        "def plan_trip(\n    stop: PlanTripStop,\n    by: Literal['bus'] | None = None,\n) -> dict:\n" +
        '  """Plans.\n  Quickly.\n\n  Args:\n    stop: \n    by: How\n  """\n',
    );
  });

  it('leaves out for 3 what is empty or only enforced', () => {
    const parameters = { type: 'object', properties: {}, additionalProperties: false };
    assert.equal(bracedDeclaration({ name: 'go', description: '', parameters }), 'go{parameters:{type:0object0}}');
  });
});

describe('the estimate for Claude', () => {
  const direct = (model, fields = {}) => estimateOf({ url: MESSAGES, request: { model, messages, ...fields } });

  it('is the text and seven, with or without a system prompt', () => {
    assert.deepEqual([direct('claude-haiku-4-5'), direct('claude-haiku-4-5', { system: 'be good' })], [12, 14]);
  });

  for (const [model, bedrock, vertex] of [
    ['claude-sonnet-4-5', 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'claude-sonnet-4-5@20250929'],
    ['claude-3-5-sonnet-20241022', 'anthropic.claude-3-5-sonnet-20241022-v2:0', 'claude-3-5-sonnet-v2@20241022'],
  ]) {
    it(`is the same for ${model} on Bedrock and Vertex`, () => {
      const aws = `https://bedrock-runtime.us-east-1.amazonaws.com/model/${encodeURIComponent(bedrock)}`;
      const google = `https://aiplatform.googleapis.com/v1/projects/p/locations/l/publishers/anthropic/models/${vertex}`;
      const request = { anthropic_version: 'any', messages, tools };
      const converse = {
        messages: [{ role: 'user', content: [{ text: messages[0].content }] }],
        toolConfig: {
          tools: [{ toolSpec: { name: 'clock', description: tools[0].description, inputSchema: { json: schema } } }],
        },
      };
      const estimates = [
        estimateOf({ url: `${aws}/invoke`, request }),
        estimateOf({ url: `${aws}/converse`, request: converse }),
        estimateOf({ url: `${google}:rawPredict`, request }),
      ];
      assert.deepEqual(estimates, Array(3).fill(direct(model, { tools })));
    });
  }
});

describeCorpus('estimates', 'the estimate, on the calls that it was fitted to', (dir) => {
  it('is within 1% for half of the calls to each provider, and within 4% for nine in ten', () => {
    for (const [provider, calls] of readBilledCalls(dir, 'fit')) {
      const errors = calls.map((call) => errorPercent(estimateOf(call), call));
      assert.ok(errors.filter((error) => error <= 1).length > errors.length / 2, provider);
      assert.ok(p90(errors) <= 4, `${provider}: ${p90(errors)}`);
    }
  });
});
