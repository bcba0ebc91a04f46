import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { MemoryLog } from '../../../src/core/log/memory-log.ts';
import { patternRule } from '../../../src/core/share/rules.ts';
import { strikeLog } from '../../../src/core/share/strike.ts';
import { apiJson } from '../../support/arbitraries.ts';
import { inEveryApi } from '../../support/dialects.ts';
import { everythingIn, proseIn, saying, shapeOf, strike, textsOf } from '../../support/struck.ts';
import { ask, asks, chatRequest, delegationLog, user, WireLog } from '../../support/wire-log.ts';

const SECRET = 'kestrel é/42&x';
const base64 = (bytes) => Buffer.from(bytes).toString('base64');
const exactly = (text) => ({ redactTexts: [{ text, kind: 'text' }] });

function png(width: number, height: number, rest: string): string {
  const head = Buffer.from('89504e470d0a1a0a0000000d49484452000000000000000008020000', 'hex');
  head.writeUInt32BE(width, 16);
  head.writeUInt32BE(height, 20);
  return base64(Buffer.concat([head, Buffer.alloc(300, 0xfe), Buffer.from(rest)]));
}
const picture = (rest = '') => [
  { type: 'image_url', image_url: { url: `data:image/png;base64,${png(640, 480, rest)}` } },
];

describe('striking text', () => {
  it('finds it under any three layers of encoding', async () => {
    const layer = fc.constantFrom(
      (text) => JSON.stringify({ note: text }),
      (text) => `said ${JSON.stringify(text).replace('é', '\\u00e9').replaceAll('/', '\\/')}`,
      (text) => `https://a.example/?q=${encodeURIComponent(text)}`,
      (text) => new URLSearchParams({ q: text }).toString(),
      (text) => text.replaceAll('&', '&amp;').replace('é', '&#233;'),
      (text) => `Basic ${base64(text)}`,
      (text) => `file_${Buffer.from(text).toString('base64url')}`,
      (text) => `data:text/plain;base64,${base64(text)}`,
    );
    const property = fc.property(fc.array(layer, { maxLength: 3 }), (layers) => {
      const sent = layers.reduce((text, wrap) => wrap(text), `The word is ${SECRET}.`);
      const result = strike(saying(sent), exactly(SECRET));
      assert.equal(result.struck.places.text, 1, sent);
      assert.doesNotMatch(everythingIn(result.log), /kestrel/);
      assert.equal(ask(result.index, 'share.count', { text: 'kestrel' }), null);
    });
    await fc.assert(property, { seed: 18, numRuns: 150 });
  });

  it('reaches every kind of event, with its files, addresses and headers', () => {
    const log = new WireLog();
    const [word, blob] = ['kestrel', log.blob('a kestrel')];
    const headers = [
      [`x-${word}`, word],
      ['etag', '"abc"'],
    ];
    const update = { files: { [`/${word}.md`]: { content: word } }, own: { [word]: [word] } };
    for (const event of [
      { kind: 'session.created', source: 'import', origin: `${word}.har`, project: `/${word}` },
      { kind: 'turn.started', turn: 't1', text: word, typed: word, by: 'cli' },
      { kind: 'lane.opened', lane: word, parent: 'main', name: word },
      {
        kind: 'http.request',
        exchange: 'x1',
        method: 'PUT',
        url: `https://${word}.example/${word}?${word}`,
        headers,
        body: log.putBlob(gzipSync(word)),
      },
      { kind: 'debug.edited', exchange: 'x1', side: 'answer', body: blob, headers },
      { kind: 'http.end', exchange: 'x1', outcome: 'failed', error: `ENOTFOUND ${word}` },
      {
        kind: 'gate.opened',
        gateId: 'g1',
        gate: { type: 'approval', toolCallId: word, tool: word, args: { type: word } },
      },
      { kind: 'tool.started', toolCallId: word, tool: word, args: log.blob(`{"id":"${word}"}`) },
      { kind: 'graph.update', node: word, keys: ['files'], update: log.blob(JSON.stringify(update)) },
      { kind: 'memory.changed', path: `/memories/${word}`, content: blob },
      { kind: 'notice', level: 'info', message: word },
      { kind: 'still.to.come', deep: [{ word, blob }] },
    ]) {
      log.add(event);
    }
    const titled = Object.assign(new MemoryLog('A Kestrel', log.blobs), { events: log.events });
    const result = strike(titled, exactly(word));
    assert.doesNotMatch(everythingIn(result.log), /kestrel|etag/i);
    assert.ok(URL.canParse(result.index.exchanges.get('x1').url));
    assert.equal(result.index.tools.length, 1);

    const blank = strike(titled, { noContent: true }).log;
    const unnamed = blank.events.map(({ tool: _tool, node: _node, ...event }) => ({
      ...event,
      gate: event.gate?.args,
    }));
    assert.doesNotMatch(
      everythingIn({
        blobs: blank.blobs,
        readBlob: blank.readBlob,
        events: unnamed.filter(({ kind }) => kind !== 'gate.opened'),
      }),
      /kestrel/i,
    );
  });

  it('gives equal texts one mark and others another, and counts a text that is sent again once', () => {
    const log = saying('ann@a.example', 'bob@a.example and ann@a.example').exchange({
      request: chatRequest([user('ann@a.example')]),
    });
    const result = strike(log, { redact: ['\\w+@a\\.example'] });
    assert.deepEqual(textsOf(result), ['[struck-a]', '[struck-b] and [struck-a]']);
    assert.deepEqual(result.struck.places, { text: 3 });
    assert.deepEqual(ask(result.index, 'share.struck'), ['Struck before sharing: other text in 3 places.']);
    assert.deepEqual(ask(result.source, 'share.struck'), []);
  });

  it('keeps JSON whole where a pattern takes in a key with its value, or a number', () => {
    const result = strike(saying('{"pin": "1-2", "card": 4111111111111111111, "ok": true}'), {
      redact: ['"pin": ".+?"', '\\d{19}'],
    });
    assert.deepEqual(textsOf(result), ['{"[struck-a]": "[struck-b]", "card": "[struck-c]", "ok": true}']);
  });

  it('strikes the start of a secret where a title was cut short', () => {
    const log = saying('Use tangerine-4471 now');
    const titled = Object.assign(new MemoryLog('Use tangerine-4…', log.blobs), { events: log.events });
    assert.equal(strike(titled, { redact: ['tangerine-\\d{4}'] }).log.title, 'Use [struck-b]');
  });

  it('says where a match had to stay, and where nothing matched', () => {
    assert.match(strike(saying('Hi'), { redact: ['gpt-4o'] }).warnings.join(), /still in 1 name of a model/);
    assert.match(strike(saying('Hi'), { redact: ['completions'] }).warnings.join(), /still in 1 address/);
    const missed = strike(saying('Hi'), { redact: ['owl'] });
    assert.deepEqual(
      [missed.warnings, missed.log.events.at(-1).kind],
      [['Nothing matched, so no text was struck.'], 'http.end'],
    );
  });

  it('says so where a reader still finds the text', () => {
    const content = ['Zq7', 'Jy4'].map((text) => ({ type: 'text', text }));
    const log = new WireLog().exchange({ path: '/v1/messages', response: { content, stop_reason: 'end_turn' } });
    assert.match(strike(log, { redact: ['Zq7Jy4'] }).warnings.join(), /still finds a match in call 1/);
  });

  it('says that a picture was not searched, and leaves it out at the same size if asked or if it holds a match', () => {
    const tokens = ({ index }) => rowsOf(index, index.calls[0]).map((row) => row.tokens);
    const kept = strike(saying(picture(), 'owl'), { redact: ['owl'] });
    assert.deepEqual(kept.warnings, ['1 picture could not be searched, and stayed in.']);
    assert.ok(everythingIn(kept.log).includes(png(640, 480, '')));
    for (const [rest, options] of [
      ['', { dropUnsearchable: true }],
      ['Comment: taken by an owl', { redact: ['owl'] }],
    ]) {
      const gone = strike(saying(picture(rest), 'Hi'), options);
      assert.deepEqual([gone.struck.leftOut, gone.warnings], [{ picture: 1 }, []]);
      assert.doesNotMatch(everythingIn(gone.log), /iVBOR|owl/);
      assert.deepEqual(tokens(gone), tokens({ index: gone.source }));
    }
  });

  it('counts signatures and token ids as not searched, and leaves them out if asked', () => {
    const content = [{ type: 'thinking', thinking: 'Hm', signature: 'c2VhbGVkIGJ5IHRoZW0' }];
    const log = new WireLog()
      .exchange({ path: '/v1/messages', request: chatRequest([{ role: 'assistant', content }]) })
      .exchange({ path: '/v1/embeddings', request: { model: 'e', input: [[90_210, 60_606]] } });
    assert.deepEqual(strike(log, { redact: ['Hm'] }).struck.unsearched, { sealed: 1, numbers: 1 });
    assert.doesNotMatch(everythingIn(strike(log, { dropUnsearchable: true }).log), /c2VhbGVk|90210|60606/);
  });

  it('keeps the model of an image’s edit, and strikes the rest of its form', () => {
    const part = (name, value) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;
    for (const options of [{ noContent: true }, { redact: ['.+'] }]) {
      const log = new WireLog().exchange({
        path: '/v1/images/edits',
        response: { usage: { input_tokens: 50, output_tokens: 900 } },
      });
      log.events[1].body = log.blob(`${part('model', 'gpt-image-1')}${part('prompt', 'a kestrel')}--b--\r\n`);
      const result = strike(log, options);
      assert.doesNotMatch(everythingIn(result.log), /kestrel/);
      assert.match(everythingIn(result.log), /gpt-image-1/);
    }
  });

  it('keeps the bill of any JSON that a server may send', async () => {
    const path = fc.constantFrom(
      '/v1/chat/completions',
      '/v1/responses',
      '/v1/messages',
      '/v1beta/models/m:generateContent',
    );
    const options = fc.constantFrom({ noContent: true }, { redact: ['.'] });
    const property = fc.property(path, apiJson, apiJson, options, (at, request, answer, asked) => {
      strike(new WireLog().exchange({ path: at, request: request ?? {}, response: [JSON.stringify(answer)] }), asked);
    });
    await fc.assert(property, { seed: 18, numRuns: 100 });
  });

  it('takes megabytes of base64 in a text', () => {
    const log = saying(`owl ${'Ab3/'.repeat(1_500_000)}`);
    assert.deepEqual(strikeLog(log.index(), '', { redact: ['owl'] }).struck.unsearched, { file: 1 });
  });

  it('refuses a pattern that is broken or matches the empty text', () => {
    assert.throws(() => patternRule('(a'), /"\(a" is not a regular expression: Unterminated group/);
    for (const source of ['', '.*', 'a?']) assert.throws(() => patternRule(source), /matches the empty text/);
    assert.deepEqual(
      ['A-b'.match(patternRule('(?i)a\\-B').pattern)[0], 'é'.match(patternRule('\\p{L}').pattern)[0]],
      ['A-b', 'é'],
    );
  });
});

describe('a log with no content', () => {
  inEveryApi('has the lanes, turns and rows that it had, and none of the words', (program) => {
    const agent = (minute) => ({ system: `You are the harbour pilot. It is 09:${minute}.`, tools: ['sound', 'moor'] });
    const talk = program.talk(agent(10));
    talk.tell('Bring the ferry into the north basin.').use('sound', 'Seven fathoms over soft mud.', { where: 'north' });
    talk.agent = agent(11);
    talk.answer('The ferry can enter the basin at any tide today.');
    program.once({ system: 'Write a title for this chat.' }, 'Bring the ferry in.', 'Ferry in the basin');
    talk.ask('And what about the old trawler?');
    const { log, index, source } = strike(program.wire.log, { noContent: true });
    assert.deepEqual(shapeOf(index), shapeOf(source));
    assert.doesNotMatch(everythingIn(log), /harbour|ferry|fathoms|north|where|trawler|09:1/i);
    assert.deepEqual(
      index.tools.map(({ name }) => name),
      ['sound'],
    );
  });

  it('keeps a subagent under the tool call that started it', () => {
    const { log, index, source } = strike(delegationLog(), { noContent: true });
    assert.deepEqual(shapeOf(index), shapeOf(source));
    assert.equal(index.tools[0].subLane.calls.length, 1);
    assert.deepEqual(proseIn(log), []);
  });

  it('does not take a user’s data for the API’s own fields', () => {
    const data = {
      type: 'asthma',
      role: 'nurse',
      model: 'volvo',
      name: 'ingrid',
      status: 'insolvent',
      usage: { pin: 90_210 },
    };
    const request = {
      ...chatRequest([
        { ...user('Hi'), name: 'ingrid' },
        asks(['a', 'file', data]),
        { role: 'tool', content: data },
        { role: 'tool', content: [{ type: 'asthma', status: 'insolvent' }] },
      ]),
      metadata: data,
      extra: data,
    };
    const log = new WireLog()
      .exchange({ request })
      .exchange({ path: '/patients/ingrid', request: data, response: data });
    assert.doesNotMatch(
      everythingIn(strike(log, { noContent: true }).log),
      /asthma|nurse|volvo|ingrid|insolvent|90210|patients/,
    );
  });

  it('is the same whichever secret of the same size it had, so none can be guessed from it', () => {
    const blank = (pin) =>
      everythingIn(
        strike(saying(`My pin is ${pin}`, [{ type: 'input_image', image_url: `https://a.example/${pin}` }]), {
          noContent: true,
        }).log,
      );
    assert.equal(blank(1234), blank(9876));
  });
});

describe('the preview', () => {
  const foundIn = (...texts) =>
    ask(saying(...texts).index(), 'share.preview').found.map(({ kind, text, places }) => [kind, text, places]);
  const KEY = `sk-${'Ab3'.repeat(12)}`;
  const PEM = ['-----BEGIN RSA', `PRIVATE KEY-----\n${'MIIEow'.repeat(9)}\n-----END RSA`, 'PRIVATE KEY-----'].join(' ');

  it('lists each kind once, the gravest first, with all the places of a password', () => {
    const texts = [
      'See /Users/ingrid/notes and C:\\Users\\olaf\\x, or write to ingrid@example.org.',
      `OPENAI_API_KEY=${KEY}\nDB_PASSWORD=tern-4471\n${PEM}`,
      'postgres://app:gull99@db.example.org/x, and then tern-4471 again',
      '{"headers": "Bearer abcdefgh12345678abcd", "password": "skua-skua"}',
    ];
    assert.deepEqual(foundIn(...texts), [
      ['key', KEY, 1],
      ['token', 'abcdefgh12345678abcd', 1],
      ['private-key', PEM, 1],
      ['password', 'tern-4471', 2],
      ['password', 'gull99', 1],
      ['password', 'skua-skua', 1],
      ['email', 'ingrid@example.org', 1],
      ['home-path', '/Users/ingrid', 1],
      ['home-path', 'C:\\Users\\olaf', 1],
    ]);
    const { log } = strike(saying(...texts), { redactFound: true });
    assert.doesNotMatch(everythingIn(log), /ingrid|olaf|Ab3|MIIE|tern-|gull99|skua|12345678/);
  });

  it('counts any other text in any case, and shows the words around it', () => {
    const index = saying('The old\n Kestrel, they say', 'kestrel').index();
    const { places, before, after } = ask(index, 'share.count', { text: 'KESTREL', title: 'A kestrel' });
    assert.deepEqual([places, before, after], [3, 'The old ', ', they say']);
  });

  it('passes over placeholders and code', () => {
    const code =
      'API_KEY=$KEY TOKEN=<yours> SECRET=sk-... password=read(x) git@github.com:a/b logo@2x.png react@18.2.0 site.example/home/news';
    assert.deepEqual(foundIn(code, '{"password": "string", "next_token": "abcdefgh12345678abcd"}'), []);
  });
});
