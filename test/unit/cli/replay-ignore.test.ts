import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { formatFlags, pathsToIgnore } from '../../../src/sources/proxy/replay-advice.ts';
import { formatPath, maskOf, parsePath } from '../../../src/sources/proxy/replay-mask.ts';
import { ReplayMatcher } from '../../../src/sources/proxy/replay-matcher.ts';
import { CHAT_URL, logOf, SEEDED } from '../../support/traffic.ts';

const matches = (paths, a, b) => JSON.stringify(maskOf(paths)(a)) === JSON.stringify(maskOf(paths)(b));
const ask = (content, more = {}) => ({ model: 'm', messages: [{ role: 'user', content }], ...more });
const asking = (body) => ({ method: 'POST', url: CHAT_URL, headers: [], body: Buffer.from(JSON.stringify(body)) });
const key = fc.string({ unit: fc.constantFrom(...'ab0.*[]\\: \n'.split('')), minLength: 1, maxLength: 4 });
const nested = (keys, value) => keys.reduceRight((inner, name) => ({ [name]: inner }), value);

describe('a path to ignore', () => {
  it('takes an index either way, and a star for any key or index', () => {
    for (const path of ['a.0.*.b', 'a[0][*].b']) assert.deepEqual(parsePath(path), ['a', '0', null, 'b']);
    for (const path of ['', '.a', 'a.', 'a[', 'a[b]', 'a[0]b', ':dates'])
      assert.throws(() => parsePath(path), /Cannot/);
  });

  it('reads back as it was written, whatever its keys hold', async () => {
    const property = fc.asyncProperty(fc.array(fc.option(key), { minLength: 1 }), async (steps) => {
      assert.deepEqual(parsePath(formatPath(steps)), steps);
    });
    await fc.assert(property, SEEDED);
  });

  it('hides any value there, or none, and nothing beside it', async () => {
    const keys = fc.array(key, { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(keys, fc.jsonValue(), fc.jsonValue(), async (steps, one, other) => {
      const paths = [formatPath(steps)];
      const body = nested(steps, one);
      const before = JSON.stringify(body);
      assert.ok(matches(paths, body, nested(steps, other)) && matches(paths, body, {}));
      assert.ok(!matches(paths, body, nested(steps.slice(0, -1), { beside: one })));
      assert.equal(JSON.stringify(body), before);
    });
    await fc.assert(property, SEEDED);
  });

  it('reaches one item or all, also when pasted from a miss', () => {
    const list = (...ids) => ({ messages: ids.map((id) => ({ id })) });
    assert.ok(matches(['body.messages[1].id'], list(1, 2), list(1, 3)));
    assert.ok(!matches(['messages.1.id'], list(1, 2), list(3, 2)));
    assert.ok(matches(['messages.*.id'], list(1, 2), list(3, 4)));
    assert.ok(!matches(['messages.*.id'], list(1, 2), list(1)));
  });
});

describe('a date or UUID inside text', () => {
  const local = (locale, options) => {
    const format = new Intl.DateTimeFormat(locale, { ...options, timeZone: 'America/New_York' });
    return (date) => format.format(date);
  };
  const weekdayAndMonth = (date) => date.toDateString().slice(0, 8);
  const clock = (date) => date.toISOString().slice(11, 19);
  const SPELLINGS = [
    (date) => date.toISOString(),
    (date) => date.toISOString().slice(0, 10),
    (date) => date.toISOString().replace('T', ' ').replace('Z', '456+01:00'),
    (date) => date.toISOString().replace(/[-:]|\.\d+/g, ''),
    (date) => date.toUTCString(),
    (date) => date.toDateString(),
    (date) => date.toString(),
    (date) => `${weekdayAndMonth(date)}${String(date.getDate()).padStart(2)} ${clock(date)} UTC ${date.getFullYear()}`,
    ...['en-US', 'en-GB'].flatMap((locale) => [
      ...['full', 'long', 'medium', 'short'].map((dateStyle) => local(locale, { dateStyle, timeStyle: 'medium' })),
      local(locale, { month: 'long', year: 'numeric' }),
      local(locale, { weekday: 'long' }),
      local(locale, { timeStyle: 'long' }),
    ]),
    local('de-DE', { dateStyle: 'medium', timeStyle: 'short' }),
  ];

  it('is ignored in each usual spelling, and the words around it are not', async () => {
    const date = fc.date({ min: new Date('2001-01-01'), max: new Date('2090-01-01'), noInvalidDate: true });
    const property = fc.asyncProperty(date, date, async (one, other) => {
      const mask = maskOf([':date']);
      for (const spell of SPELLINGS) {
        assert.deepEqual(mask([`Now: ${spell(one)}. Buy 3.`]), mask([`Now: ${spell(other)}. Buy 3.`]));
        assert.match(mask(`Now: ${spell(one)}. Buy 3.`), /^Now: \S+\. Buy 3\.$/, spell(one));
      }
    });
    await fc.assert(property, SEEDED);
  });

  it('is not seen in versions, places in files, amounts or plain words', () => {
    const text = 'v1.2.26 of main.ts:12:30 at 10.0.0.1:8080 costs 2026.50, 3/4 of 120:45. May I? Marching 3 amps.';
    assert.equal(maskOf([':date', ':uuid'])(text), text);
  });

  it('is ignored as a UUID only where that is asked for', async () => {
    const property = fc.asyncProperty(fc.uniqueArray(fc.uuid(), { minLength: 2 }), async ([one, other]) => {
      const [a, b] = [ask(`run_${one}`), ask(`run_${other.toUpperCase()}`)];
      assert.deepEqual([matches([':uuid'], a, b), matches([], a, b)], [true, false]);
    });
    await fc.assert(property, SEEDED);
  });
});

describe('the flags that a miss suggests', () => {
  const flagsFor = (recorded, sent, ignore = []) => {
    const paths = pathsToIgnore(recorded, sent, ignore);
    return paths && formatFlags(paths);
  };
  const labelled = (id) => ({ messages: [{ id, content: 'a' }] });
  const using = (id) => ({ messages: [{ content: [{ type: 'tool_use', input: { id } }] }] });

  it('name a field, or the kind of text, and keep those that were given', () => {
    assert.equal(flagsFor(ask('a'), ask('a', { seed: 1 }), ['user']), '--ignore user --ignore seed');
    assert.equal(flagsFor({ metadata: { at: '09:00' } }, { metadata: { at: '10:30' } }), '--ignore :date');
    assert.equal(flagsFor({ metadata: { tags: ['a'] } }, { metadata: { tags: ['b', 'c'] } }), '--ignore metadata.tags');
    assert.equal(flagsFor(labelled('m1'), labelled('m2')), "--ignore 'messages.*.id'");
    assert.equal(flagsFor({ "it's.a": 1 }, { "it's.a": 2 }), String.raw`--ignore 'it'\''s\.a'`);
  });

  it('are none where the conversation differs', () => {
    for (const [recorded, sent] of [
      [ask('Fly on 2026-01-02'), ask('Sail on 2026-01-03')],
      [ask('a', { seed: 1 }), ask('b', { seed: 2 })],
      [ask('a'), ask('a', { stream: true })],
      [ask('a', { tools: [] }), ask('a', { tools: [{ name: 'ls' }] })],
      [using(1), using(2)],
      ['plain text', 'other text'],
    ]) {
      assert.equal(flagsFor(recorded, sent), undefined);
    }
  });

  it('make the request match, whatever else it holds', async () => {
    const extras = fc.dictionary(key, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
    let suggested = 0;
    const property = fc.asyncProperty(extras, extras, async (one, other) => {
      const paths = pathsToIgnore(ask('a', one), ask('a', other), []);
      if (!paths) return;
      suggested++;
      assert.ok(new ReplayMatcher(logOf({ body: ask('a', one) }), { ignore: paths }).find(asking(ask('a', other))));
    });
    await fc.assert(property, SEEDED);
    assert.ok(suggested > SEEDED.numRuns * 0.9);
  });
});

describe('a match that ignores something', () => {
  it('prefers the request that is the same all through, and else goes in recorded order', () => {
    const log = logOf(...['01:00', '02:00', '03:00'].map((time) => ({ body: ` ${JSON.stringify(ask(time))}` })));
    const matcher = new ReplayMatcher(log, { ignore: [':date'] });
    const numbers = ['02:00', '09:00', '09:00', '01:00'].map((time) => matcher.take(asking(ask(time))).number);
    assert.deepEqual(numbers, [2, 1, 3, 1]);
  });

  it('points a miss at a difference that counts', () => {
    const matcher = new ReplayMatcher(logOf({ body: ask('a', { at: 1 }) }), { ignore: ['at'] });
    assert.match(
      matcher.explain(asking(ask('b', { at: 2 }))).message,
      /differs at body\.messages\[0\]\.content: .*"b"$/,
    );
  });
});
