import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseBody } from '../../../src/core/calls/define-api.ts';
import { createRequestParser } from '../../../src/core/calls/request-parser.ts';
import { HarEntryParser } from '../../../src/sources/files/har-entry.ts';

const OPENING = { role: 'user', content: 'A "long", long opening é\n'.repeat(400) };

/** Each request keeps some of the last one's messages and adds others. */
const series = fc
  .array(fc.tuple(fc.nat(3), fc.array(fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: 'binary' })))))
  .map((steps) => {
    let messages: unknown[] = [OPENING];
    return steps.map(([dropped, added]) => {
      messages = [...messages.slice(0, Math.max(1, messages.length - dropped)), ...added];
      return { model: 'm', messages, tools: [dropped, 'é,'] };
    });
  });
const options = { seed: 9, numRuns: 60 };

describe('parsing requests that repeat each other', () => {
  it('gives what parsing each alone gives', async () => {
    const property = fc.property(series, fc.nat(2), (bodies, indent) => {
      const parse = createRequestParser();
      for (const body of bodies) {
        const bytes = Buffer.from(JSON.stringify(body, null, indent));
        assert.deepEqual(parse(bytes), parseBody(bytes));
      }
    });
    await fc.assert(property, options);
  });

  it('shares the messages that are repeated', () => {
    const parse = createRequestParser();
    const [first, second] = [[OPENING], [OPENING, 1]].map((input) => parse(Buffer.from(JSON.stringify({ input }))));
    assert.equal(second.input[0], first.input[0]);
  });

  it('is not misled by a longer number, a second list, broken syntax or depth', () => {
    const parse = createRequestParser();
    const endings = [
      ',12]}',
      ',123]}',
      '],"messages":[1]}',
      ',1]}',
      ',]}',
      ']}',
      `,${'['.repeat(300)}${']'.repeat(301)}}`,
    ];
    for (const ending of endings) {
      const bytes = Buffer.from(`{"messages":[${JSON.stringify(OPENING)}${ending}`);
      assert.deepEqual(parse(bytes), parseBody(bytes), ending);
    }
  });

  it('takes each body out of a HAR entry byte for byte, whether or not the file is in ASCII', async () => {
    const toAscii = (json) =>
      json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
    const property = fc.property(series, fc.boolean(), (bodies, isAscii) => {
      const parser = new HarEntryParser();
      for (const text of bodies.map((body) => JSON.stringify(body))) {
        const entry = JSON.stringify({ request: { postData: { text }, url: 'u' }, time: 1 });
        const expected = { request: { postData: { text: Buffer.from(text) }, url: 'u' }, time: 1 };
        assert.deepEqual(parser.parse(Buffer.from(isAscii ? toAscii(entry) : entry)), expected);
      }
    });
    await fc.assert(property, options);
  });

  it('leaves an encoded HAR body as text', () => {
    const entry = { request: { postData: { text: 'QUJD'.repeat(4000), encoding: 'base64' } } };
    assert.deepEqual(new HarEntryParser().parse(Buffer.from(JSON.stringify(entry))), entry);
  });
});
