import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { findApi } from '../../../src/core/calls/apis.ts';
import { parseEdit, partsOf, valueAt, withValue } from '../../../src/core/debug/request-body.ts';

function partsAt(url, body) {
  const parts = partsOf({ reader: findApi('POST', url, () => body), exchange: { url } }, body);
  assert.ok(parts.every(({ estimatedTokens }) => estimatedTokens > 0));
  return parts.map(({ kind, path, label }) => `${kind} ${path.join('.')} ${label}`);
}

describe('A request’s body', () => {
  it('has the parts of a chat completion, in which only a leading system message is the system prompt', () => {
    const messages = [
      { role: 'system', content: 'Be kind.' },
      { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'ls', arguments: '{}' } }] },
      { role: 'tool', tool_call_id: 'c', content: 'a.txt' },
      { role: 'system', content: 'Hurry.' },
    ];
    assert.deepEqual(
      partsAt('/v1/chat/completions', { model: 'gpt-4o', messages, tools: [{ function: { name: 'ls' } }] }),
      [
        'system messages.0 system',
        'tool tools.0 ls',
        'message messages.1 assistant calls ls',
        'message messages.2 tool result',
        'message messages.3 system',
      ],
    );
  });

  it('has the parts of Gemini’s, Bedrock’s and Responses’ requests', () => {
    const parts = [{ text: 'Hi.' }];
    const tools = [{ functionDeclarations: [{ name: 'a' }, { name: 'b' }] }];
    assert.deepEqual(
      partsAt('/v1beta/models/gemini-2.5-pro:generateContent', {
        systemInstruction: { parts },
        tools,
        contents: [{ role: 'user', parts }],
      }),
      [
        'system systemInstruction system',
        'tool tools.0.functionDeclarations.0 a',
        'tool tools.0.functionDeclarations.1 b',
        'message contents.0 user',
      ],
    );
    const toolConfig = { tools: [{ toolSpec: { name: 'a' } }] };
    assert.deepEqual(
      partsAt('/model/m/converse', { system: parts, toolConfig, messages: [{ role: 'user', content: parts }] }),
      ['system system.0 system', 'tool toolConfig.tools.0 a', 'message messages.0 user'],
    );
    assert.deepEqual(partsAt('/v1/responses', { instructions: 'Be kind.', input: 'Hi.' }), [
      'system instructions system',
      'message input user',
    ]);
  });

  it('names the line of a fault, and refuses what is nested too deeply', () => {
    assert.throws(() => parseEdit('{\n"a": 1,\n}'), /^UserError: It is not JSON: property name expected in line 3/);
    for (const text of ['['.repeat(50_000), '['.repeat(50_000) + ']'.repeat(50_000)])
      assert.throws(() => parseEdit(text), /^UserError: Its JSON is nested more than 200 deep/);
  });

  it('keeps the digits of any whole number, and any value that is set', async () => {
    const property = fc.property(fc.bigInt(), fc.jsonValue(), (seed, value) => {
      const body = parseEdit(`{"seed":${seed},"list":[1,{"a":2}]}`);
      const changed = withValue(body, ['list', 1, 'a'], value);
      assert.ok(JSON.stringify(changed).startsWith(`{"seed":${seed},`));
      assert.deepEqual([valueAt(changed, ['list', 1, 'a']), valueAt(body, ['list', 1, 'a'])], [value, 2]);
    });
    await fc.assert(property, { seed: 17 });
  });
});
