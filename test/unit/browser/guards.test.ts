import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { browserSettings } from '../../../src/core/protocol/browser.ts';
import { allowedRow, approvalReason } from '../../../src/runtime/browser/allowlist.ts';
import { cutOutput, keyChord, selector, webUrl } from '../../../src/runtime/browser/guards.ts';
import { Secrets } from '../../../src/runtime/browser/secrets.ts';

describe("the browser's guards", () => {
  it('takes http and https addresses, and adds the scheme that is meant', () => {
    assert.equal(webUrl(' example.com/a b '), 'https://example.com/a%20b');
    assert.equal(webUrl('localhost:3000'), 'http://localhost:3000/');
    assert.equal(webUrl('example.com:8443/x'), 'https://example.com:8443/x');
    const refused = ['file:///a', 'FILE:/a', 'fi\nle:///a', 'chrome://version', 'data:text/html,x', 'javascript:1+1'];
    for (const url of [...refused, 'view-source:http://a', 'about:blank', '--json', '/a/b', 'C:\\a', '']) {
      assert.throws(() => webUrl(url), /Only http and https/, url);
    }
  });

  it('refuses selectors and keys that the CLI would misread or ignore', () => {
    assert.equal(selector('e3'), '@e3');
    assert.throws(() => selector(' --new-tab'), /cannot start/);
    assert.throws(() => selector(undefined), /needs a target/);
    for (const key of ['Enter', 'Control+Shift+a', '-', 'é']) assert.equal(keyChord(key), key);
    for (const key of ['NoSuchKey', '--help', 'Control+', '']) assert.throws(() => keyChord(key), /not a key/);
  });

  it('allows no command that names a file, leaves the page or reaches another session', () => {
    const refused = [
      'open file:///a, tab new file:///a, tab new --label x, tab ABCDEF, upload #f /a, pdf /a, screenshot /a, download #a /a',
      'state load /a, cookies set --curl /a, diff snapshot --baseline /a, diff url a b, network har stop /a, a11y file:///a',
      'vitals file:///a, get cdp-url, stream enable, close --all, connect 1, batch, read a, wait --download /a, constructor',
      'type #a --clear, dblclick #a --new-tab, back --session other, cookies --curl /a',
    ].flatMap((line) => line.split(', '));
    for (const command of refused) assert.throws(() => allowedRow(command.split(' ')), /./, command);
    assert.throws(() => allowedRow(['tab new', 'file:///a']), /not allowed/);
    assert.deepEqual(allowedRow(['mouse', 'wheel', '-200']), ['mouse', 'wheel', '-200']);
    assert.deepEqual(allowedRow(['a11y', '--tags', 'wcag2a']), ['a11y', '--tags', 'wcag2a']);
  });

  it('asks before scripts and logins, and not before what it will refuse anyway', () => {
    for (const command of ['eval 1', 'cookies', 'storage local', 'network requests', 'get value #a']) {
      assert.ok(approvalReason(command.split(' ')), command);
    }
    for (const command of [['tab'], ['get', 'title'], ['cookies', '--curl'], 'eval', undefined]) {
      assert.equal(approvalReason(command), undefined);
    }
  });

  it('cuts at a line, within the limit, and says so', async () => {
    const lines = fc.array(fc.string({ unit: 'grapheme', minLength: 1, maxLength: 60 }), {
      minLength: 1,
      size: 'large',
    });
    await fc.assert(
      fc.property(lines, fc.integer({ min: 1024, max: 3000 }), fc.boolean(), (all, limit, fromEnd) => {
        const text = all.join('\n');
        const cut = cutOutput(text, limit, fromEnd ? 'end' : 'start');
        assert.ok(Buffer.byteLength(cut) <= limit);
        if (Buffer.byteLength(text) <= limit) return assert.equal(cut, text);
        const kept = cut.split('\n');
        assert.match((fromEnd ? kept.shift() : kept.pop()) ?? '', /^\[Cut: /);
        assert.deepEqual(kept, fromEnd ? all.slice(-kept.length) : all.slice(0, kept.length));
      }),
      { seed: 6 },
    );
    for (const keep of ['start', 'end'] as const)
      assert.doesNotMatch(cutOutput('😀'.repeat(999), 1025, keep), /\uFFFD/);
  });

  it('masks a password however it is spelled, and none of its beginnings', () => {
    const secrets = new Secrets();
    for (const value of ['open', 'open s&"', 'open s&"me', '']) secrets.note(value);
    const page = 'open the door: open s&"me, ?p=open+s%26%22me, "open s&\\"me"';
    assert.equal(secrets.mask(page), 'open the door: [password], ?p=[password], "[password]"');
  });

  it('refuses domains that the CLI would never match', () => {
    const accepts = (domain: string) => browserSettings.partial().safeParse({ allowedDomains: [domain] }).success;
    assert.deepEqual(['*.a.com', '127.0.0.1', 'a:80', '*', 'https://a', 'a,b'].map(accepts), [
      true,
      true,
      false,
      false,
      false,
      false,
    ]);
  });
});
