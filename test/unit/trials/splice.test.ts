import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { withValue } from '../../../src/core/debug/request-body.ts';
import { spliceJson } from '../../../src/core/views/trials/splice.ts';
import { SEEDED } from '../../support/traffic.ts';

describe('splicing JSON', () => {
  it('keeps the spacing, escapes, numbers and order of all that it does not change', () => {
    const text = ' {"9": 1.0, "1": "\\u00e9",\n "list": [ "a" , "b" , "c" ], "seed": 12345678901234567890}\n';
    const spliced = spliceJson(text, [
      [['list', 0], undefined],
      [['list', 2], 'new "c"'],
      [['model'], 'm'],
    ]);
    const rest = '"list": [ "b" , "new \\"c\\"" ], "seed": 12345678901234567890, "model":"m"}\n';
    assert.equal(spliced, ` {"9": 1.0, "1": "\\u00e9", ${rest}`);
  });

  it('gives what changing the parsed value gives, for any changes to its items', async () => {
    const value = fc.jsonValue({ maxDepth: 2 });
    const change = fc.oneof(fc.constant([]), fc.tuple(fc.option(value, { nil: undefined })));
    const check = fc.property(fc.array(fc.tuple(value, change)), fc.nat(2), (items, indent) => {
      const root = { before: 1, items: items.map(([item]) => item) };
      const splices = items.flatMap(([, changed], at) => changed.map((next) => [['items', at], next]));
      const expected = splices.reduceRight((all, [path, next]) => withValue(all, path, next), root);
      const spliced = spliceJson(JSON.stringify(root, null, indent), splices);
      assert.equal(JSON.stringify(JSON.parse(spliced)), JSON.stringify(expected));
    });
    await fc.assert(check, SEEDED);
  });
});
