import assert from 'node:assert/strict';
import zlib from 'node:zlib';
import { bytesOf, pngBase64, requestOf, URLS } from '../../support/bodies.ts';

const typesOf = (request) => request.messages.map(({ role, parts }) => `${role}:${parts.map(({ type }) => type)}`);

describe('a request', () => {
  it('of Chat has its opening prompt split off, and later system messages left in place', () => {
    const request = requestOf(URLS.chat, {
      model: 'm',
      temperature: 0,
      functions: [{ name: 'old' }],
      tools: [{ type: 'function', function: { name: 'ls', description: 'Lists' } }],
      messages: [
        {
          role: 'developer',
          content: [
            { type: 'text', text: 'a' },
            { type: 'text', text: 'b', cache_control: { ttl: '1h' } },
          ],
        },
        { role: 'assistant', content: null, tool_calls: [{ id: 'c', function: { name: 'ls', arguments: '{}' } }] },
        { role: 'tool', tool_call_id: 'c', content: 'ok' },
        { role: 'system', content: 'later' },
      ],
    });
    assert.deepEqual(request.system, [{ text: 'a' }, { text: 'b', cacheMark: { ttlSeconds: 3600 }, continues: true }]);
    assert.deepEqual(typesOf(request), ['assistant:tool-call', 'tool:tool-result', 'system:text']);
    assert.deepEqual([request.tools.map(({ name }) => name), request.settings], [['ls', 'old'], { temperature: 0 }]);
  });

  it('of Responses names what the provider holds and runs', () => {
    const request = requestOf(URLS.responses, {
      previous_response_id: 'r',
      instructions: 'Be brief',
      tools: [{ type: 'web_search' }, { type: 'namespace', tools: [{ type: 'function', name: 'ls' }] }],
      input: [
        { type: 'reasoning', encrypted_content: 'sealed' },
        { type: 'function_call_output', output: 'ok' },
      ],
    });
    assert.deepEqual(request.held, { type: 'previous-response', id: 'r' });
    assert.deepEqual(
      request.tools.map(({ name, hosted }) => [name, hosted]),
      [
        ['web_search', true],
        ['ls', false],
      ],
    );
    assert.deepEqual(typesOf(request), ['assistant:reasoning', 'tool:tool-result']);
    assert.doesNotMatch(JSON.stringify(request), /sealed/);
  });

  it("of Gemini is read in either case, but for the user's own keys", () => {
    const request = requestOf(URLS.gemini, {
      system_instruction: { parts: { text: 'Be brief' } },
      tools: [{ function_declarations: [{ name: 'ls', parameters_json_schema: { type: 'object' } }] }],
      contents: [
        { role: 'model', parts: [{ function_call: { name: 'ls', args: { my_key: 1 } }, thought_signature: 'x' }] },
      ],
    });
    assert.deepEqual(
      [request.model, request.stream, request.system],
      ['gemini-2.5-flash', true, [{ text: 'Be brief' }]],
    );
    assert.deepEqual(request.tools[0].parameters, { type: 'object' });
    assert.deepEqual(request.messages[0].parts[1].call.arguments, { my_key: 1 });
  });

  it('holds no base64, wherever an image was sent', () => {
    const data = pngBase64(800, 600, 3000);
    const url = `data:image/png;base64,${data}`;
    const image = { type: 'image', source: { type: 'base64', media_type: 'image/png', data } };
    for (const request of [
      requestOf(URLS.chat, { messages: [{ role: 'user', content: [{ type: 'image_url', image_url: { url } }] }] }),
      requestOf(URLS.responses, {
        input: [
          { type: 'function_call_output', output: [{ type: 'input_image', image_url: url }] },
          { type: 'image_generation_call', result: data },
        ],
      }),
      requestOf(URLS.anthropic, { messages: [{ role: 'user', content: [{ type: 'tool_result', content: [image] }] }] }),
      requestOf(URLS.gemini, { contents: [{ parts: [{ inline_data: { mime_type: 'image/png', data } }] }] }),
    ]) {
      const json = JSON.stringify(request);
      assert.match(json, /"sizeBytes":3024,"width":800,"height":600/);
      assert.ok(!json.includes(data.slice(100, 140)));
    }
  });

  it('counts the pages of an inline PDF', () => {
    const file_data = Buffer.from('%PDF-1.4 /Type /Pages /Type /Page /Type/Page ').toString('base64');
    const request = requestOf(URLS.responses, {
      input: [{ role: 'user', content: [{ type: 'input_file', file_data }] }],
    });
    const [{ mimeType, pages }] = request.messages[0].parts;
    assert.deepEqual([mimeType, pages], ['application/pdf', 2]);
  });

  for (const compress of [zlib.gzipSync, zlib.zstdCompressSync, zlib.brotliCompressSync, zlib.deflateSync]) {
    it(`is read through ${compress.name || 'compression'}`, () => {
      assert.equal(requestOf(URLS.chat, compress(bytesOf({ model: 'm'.repeat(99) }))).model, 'm'.repeat(99));
    });
  }

  it('that is empty, not JSON or too deep is a problem, and keeps the model in its URL', () => {
    for (const body of ['', 'a=1', `{"contents":${'['.repeat(100_000)}${']'.repeat(100_000)}}`]) {
      const request = requestOf(URLS.gemini, body);
      assert.deepEqual([request.model, request.messages, request.problems.length], ['gemini-2.5-flash', [], 1]);
    }
  });
});
