import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { containsQuote } from '../../../src/agent/citations/quote.ts';
import { bibliographyEntry, findUnissuedReferences, referenceTo } from '../../../src/agent/citations/references.ts';
import { mergeSources } from '../../../src/agent/state.ts';
import { mergeSources as mergeLogged } from '../../../src/core/log/agent-state.ts';

const source = (id, name, status, quotes = []) => ({
  id,
  title: 'On [1] (Roe, 1999)',
  authors: [name],
  year: 2024,
  url: `https://arxiv.org/abs/${id}`,
  status,
  quotes,
});
const CITED = source('2401.00001', 'Ada Example', 'read', ['a quote']);
const READ = source('2401.00002', 'Bo Sample', 'read');
const SEEN = { ...source('2401.00003', 'Cy Placeholder', 'seen'), doi: '10.1000/xyz' };
const SOURCES = Object.fromEntries([CITED, READ, SEEN].map((entry) => [entry.id, entry]));

describe('the quote check', () => {
  const cases = [
    ['it is 1.5 times faster', 'is 15 times faster', false],
    ['it is 1.5 times faster', '5 times faster', false],
    ['it is 1,500 times faster', 'is 1.500 times', false],
    ['a gain of .5 points', 'gain of 5 points', false],
    ['a change of −3 points', 'change of 3 points', false],
    ['a change of −3 points', 'change of -3 points', true],
    ['by 10² steps', 'by 102 steps', false],
    ['with p < 0.05 here', 'with p > 0.05 here', false],
    ['rose by 12% overall', 'rose by 12 overall', false],
    ['it is unstable in use', 'stable in use', false],
    ['模型的速度提高了', '速度提高', true],
    ['模型的速度提高了', '速度降低', false],
    ['модель работает быстрее', 'модель работает медленнее', false],
    ['The “eﬃcient” long-term\nmem-ory, in 3–5 runs', 'the "efficient" long term memory in 3-5 runs', true],
    ['reaches $k=2$ and $1{,}024$ tokens', 'reaches k = 2 and 1,024 tokens', true],
    ['| OLMoE | 5T | 63.5 |', 'OLMoE 5T 63.5', true],
    ['anything', '...', false],
  ];
  for (const [paper, quote, found] of cases) {
    it(`${found ? 'finds' : 'refuses'} "${quote}" in ${JSON.stringify(paper)}`, () =>
      assert.equal(containsQuote(paper, quote), found));
  }

  it('finds any run of whole words', () => {
    const word = fc.stringMatching(/^([a-zA-Zа-яé]{1,8}|\d{1,3}(\.\d)?%?)[,.]?$/);
    const words = fc.array(word, { minLength: 1, maxLength: 8 }).map((list) => list.join(' '));
    return fc.assert(
      fc.property(words, words, words, (before, quote, after) => containsQuote(`${before} ${quote}\n${after}`, quote)),
      { seed: 1 },
    );
  });
});

describe('unissued references', () => {
  const flagged = (markdown) => findUnissuedReferences(markdown, SOURCES).map(({ text }) => text);

  it('passes what cite issued, the bibliography, code, maths and ordinary links', () => {
    const markdown = `${referenceTo(CITED)}, (Example, 2024) and arXiv:2401.00001v3. In (May, 2020), a[1], $x \\in [1, 2]$, \`[3]\`,
[docs](https://example.com), ![Figure 1](/figures/2401.00009v1/figure-1.png)\n- [x] done\n\`\`\`\narXiv:2401.00009\n\`\`\`\n${bibliographyEntry(CITED)}`;
    assert.deepEqual(flagged(markdown), []);
  });

  it('says why each is flagged', () => {
    const reasons = findUnissuedReferences(`${referenceTo(READ)} doi:10.1000/XYZ. arXiv:2401.00009`, SOURCES).map(
      ({ reason }) => reason,
    );
    assert.deepEqual(
      reasons.map((reason) => /never (issued|read|found)/.exec(reason)[1]),
      ['issued', 'read', 'found'],
    );
  });

  it('flags each way of typing a reference, once', () => {
    const typed = [
      '[Roe, 2020](https://example.com/roe)',
      'https://arxiv.org/pdf/2401.00009v1',
      'Roe et al., 2021',
      'Roe and Doe, 2022',
      '[2, 3]',
      '[@roe20]',
    ];
    assert.deepEqual(flagged(`😀 ${typed.join(' then\r\n')}.`), typed);
  });

  it('flags a false name on a true link', () => {
    assert.deepEqual(flagged(`[Roe, 2020](${CITED.url})`), ['Roe, 2020']);
  });

  it('gives ordered ranges that never overlap, for any text', () => {
    const piece = fc.oneof(
      fc.constantFrom('[', ']', '(', ')', '`', '$', '\n', '[4]', 'Roe et al. 2020', SEEN.url, referenceTo(CITED)),
      fc.string(),
    );
    const property = fc.property(fc.array(piece, { maxLength: 30 }), (pieces) => {
      const markdown = pieces.join('');
      let end = 0;
      for (const found of findUnissuedReferences(markdown, SOURCES)) {
        assert.ok(found.start >= end && found.end > found.start && found.end <= markdown.length);
        end = found.end;
      }
    });
    return fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('the source registry', () => {
  it('keeps a reading and every quote, in whatever order reports arrive', () => {
    const reports = [{ ...CITED, status: 'seen', quotes: [] }, CITED, { ...CITED, quotes: ['another'] }];
    const property = fc.property(fc.shuffledSubarray(reports, { minLength: 3 }), (order) => {
      const { status, quotes } = order.reduce((all, report) => mergeSources(all, { [CITED.id]: report }), {})[CITED.id];
      assert.deepEqual([status, quotes.sort()], ['read', ['a quote', 'another']]);
    });
    return fc.assert(property, { seed: 1 });
  });

  // The core may not import the agent, so it has a copy of the rule.
  it('is read back from the log as the agent merged it', () => {
    const report = fc.record({
      id: fc.constantFrom('a', 'b'),
      title: fc.string(),
      status: fc.constantFrom('seen', 'read'),
      quotes: fc.subarray(['x', 'y']),
    });
    const property = fc.property(fc.array(report), (reports) => {
      const by = (merge) => reports.reduce((all, each) => merge(all, { [each.id]: each }), {});
      assert.deepEqual(by(mergeLogged), by(mergeSources));
    });
    return fc.assert(property, { seed: 1 });
  });
});

describe('a collective author', () => {
  it('is named in full, and recognized when typed', () => {
    const team = source('2401.00004', 'Sample Team', 'read', ['a quote']);
    assert.equal(referenceTo(team), '[Sample Team, 2024](https://arxiv.org/abs/2401.00004)');
    assert.deepEqual(findUnissuedReferences('As Sample Team et al. (2024) show.', { [team.id]: team }), []);
  });
});
