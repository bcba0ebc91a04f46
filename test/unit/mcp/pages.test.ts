import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { inertJson, PAGE_BYTES, pageOf, piecesOf, shortened, within } from '../../../src/hosts/mcp/pages.ts';

const RUNS = { seed: 16, numRuns: 40 };
const unit = fc.constantFrom('a', ' ', '"', '\\', '<', '\n', '\u0000', '\u202e', '語', '😀', '\u{e0041}', '\ud800');
const text = fc.tuple(fc.string({ unit, maxLength: 12 }), fc.nat(900)).map(([part, times]) => part.repeat(times));

describe('the MCP server’s pages', () => {
  it('write JSON that parses back, with no tag and nothing invisible', async () => {
    await fc.assert(
      fc.asyncProperty(text, async (value) => {
        const json = inertJson({ value });
        assert.deepEqual(JSON.parse(json), { value });
        assert.doesNotMatch(json, /[<\p{Cc}\p{Cf}]/u);
      }),
      RUNS,
    );
  });

  it('cut a text into pieces that join to it, split no character, and need no shortening', async () => {
    await fc.assert(
      fc.asyncProperty(text, async (value) => {
        const pieces = piecesOf(value.toWellFormed());
        assert.equal(pieces.join(''), value.toWellFormed());
        for (const piece of pieces) assert.ok(piece.isWellFormed() && shortened({ piece }).piece === piece);
      }),
      RUNS,
    );
  });

  it('stay small, and give each item once, in order, with its figures', async () => {
    const item = fc.record({ label: text, parts: fc.array(text, { maxLength: 3 }) });
    await fc.assert(
      fc.asyncProperty(text, fc.array(item, { maxLength: 8 }), async (title, drawn) => {
        const items = drawn.map((each, number) => ({ number, ...each }));
        const answer = { head: { title, cost: 0.25 }, lists: { items } };
        const pages = [pageOf(answer, 1)];
        while (pages.at(-1).nextPage) pages.push(pageOf(answer, pages.at(-1).nextPage));
        for (const page of pages) assert.ok(Buffer.byteLength(inertJson(page)) < PAGE_BYTES + 200);
        const numbers = pages.flatMap((page) => page.items ?? []).map(({ number }) => number);
        assert.deepEqual([numbers, pages[0].cost, pages[0].pages], [[...items.keys()], 0.25, pages.length]);
        assert.throws(() => pageOf(answer, pages.length + 1), /no page/);
      }),
      RUNS,
    );
  });

  it('say how much of a list was left out, also after two cuts', () => {
    const once = within({ chars: 3, items: 4 }, { tools: ['abcdef', 'b', 'c', 'd', 'e', 'f'] });
    assert.deepEqual(once, { tools: ['abc…', 'b', 'c', 'd'], toolsLeftOut: 2 });
    assert.deepEqual(within({ chars: 9, items: 1 }, once), { tools: ['abc…'], toolsLeftOut: 5 });
  });
});
