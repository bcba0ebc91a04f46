import assert from 'node:assert/strict';
import { linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, posix, win32 } from 'node:path';
import * as fc from 'fast-check';
import { linkedPath } from '../../../src/core/text/file-links.ts';
import { createNamer } from '../../../src/core/views/files/disk-names.ts';
import { planReviewExport } from '../../../src/core/views/files/review-export.ts';
import { Stamps } from '../../../src/hosts/vscode/agent-files/stamps.ts';
import { writeFolder } from '../../../src/hosts/vscode/agent-files/write-folder.ts';
import { edited, indexOf } from '../../support/file-logs.ts';
import { tempDir } from '../../support/home.ts';

const picture = (path) => (blob) => ({ kind: 'asset.stored', path, mimeType: 'image/png', content: blob(path) });
const names = (plan) => plan.entries.map(({ name }) => name);

describe('a link between the agent’s files', () => {
  for (const [href, path] of [
    ['/figures/a.png', '/figures/a.png'],
    ['./b%20c.png?raw#top', '/out/b c.png'],
    ['../../../etc/passwd', '/etc/passwd'],
    ['100%.png', '/out/100%.png'],
    ['#section', undefined],
    ['//example.invalid/a.png', undefined],
    ['file:///a.png', undefined],
  ]) {
    it(`leads from ${href} to ${path}`, () => assert.equal(linkedPath('/out/review.md', href), path));
  }
});

describe('the export of a review', () => {
  it('takes what is linked, makes the links relative, and leaves code and the web alone', () => {
    const lines = (a, b, notes) => [
      `![A](${a} "Title") ![B](${b}) [![A](${a})](${notes}#top)`,
      `[ref]: ${a}`,
      `<img alt="x" src="${a}">`,
      '`![code](/figures/a.png)` [web](https://example.invalid/a) ![gone](/figures/gone.png)',
    ];
    const index = indexOf(
      edited({
        '/out/review.md': lines('/figures/a.png', '</figures/b (1).png>', '/notes/n.md').join('\n'),
        '/notes/n.md': '[back](/out/review.md)',
        '/unlinked.md': '',
      }),
      picture('/figures/a.png'),
      picture('/figures/b (1).png'),
    );
    const plan = planReviewExport(index, '/out/review.md');
    assert.deepEqual(names(plan), ['out/review.md', 'figures/a.png', 'figures/b (1).png', 'notes/n.md']);
    assert.deepEqual(
      plan.entries[0].text.split('\n'),
      lines('../figures/a.png', '../figures/b%20%281%29.png', '../notes/n.md'),
    );
    assert.deepEqual([plan.entries[3].text, plan.missing], ['[back](../out/review.md)', ['/figures/gone.png']]);
  });

  it('publishes no memory', () => {
    const memory = (blob) => ({ kind: 'memory.changed', path: '/memories/me.md', content: blob('private') });
    const plan = planReviewExport(indexOf(edited({ '/r.md': '[me](/memories/me.md)' }), memory), '/r.md');
    assert.deepEqual([names(plan), plan.missing], [['r.md'], ['/memories/me.md']]);
  });

  it('gives names that are safe and distinct on every system', () => {
    const paths = ['/a.png', '/A.png', '/..\\..\\up.png', '/C:/x', '/.git/config', '/nul.txt', '/dot./x'];
    assert.deepEqual(paths.map(createNamer()), [
      'a.png',
      'A-2.png',
      '_._.._up.png',
      'C_/x',
      '_git/config',
      'nul_.txt',
      'dot_/x',
    ]);
  });

  it('keeps any name inside the folder', async () => {
    const piece = fc.oneof(fc.constantFrom('..', '.', '\\', ':', ' ', 'a', 'A', '\0'), fc.string({ maxLength: 3 }));
    const step = fc
      .array(piece, { minLength: 1, maxLength: 4 })
      .map((pieces) => pieces.join('').replaceAll('/', ''))
      .filter((name) => !['', '.', '..'].includes(name));
    const path = fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => `/${steps.join('/')}`);
    const property = fc.property(fc.uniqueArray(path, { maxLength: 8 }), (paths) => {
      const given = paths.map(createNamer());
      assert.equal(new Set(given.map((name) => name.toLowerCase())).size, paths.length);
      for (const name of given) {
        assert.equal(posix.resolve('/out', name), `/out/${name}`);
        assert.equal(win32.resolve('C:\\out', name), `C:\\out\\${name.replaceAll('/', '\\')}`);
      }
    });
    await fc.assert(property, { seed: 3, numRuns: 300 });
  });
});

describe('writing a folder', () => {
  const entries = (...list) => list.map((name) => ({ name, read: async () => 'new' }));
  const yes = async () => true;

  it('writes nothing when a name or a link leads out of it', async () => {
    const [folder, outside] = [tempDir('out'), tempDir('outside')];
    symlinkSync(outside, join(folder, 'figures'), 'junction');
    await assert.rejects(writeFolder(folder, entries('r.md', 'figures/a.png'), yes), /is a link/);
    for (const name of ['../a', '/a', 'a\\..\\..\\b']) {
      await assert.rejects(writeFolder(folder, entries('r.md', name), yes), /not a name inside/);
    }
    assert.deepEqual([readdirSync(folder), readdirSync(outside)], [['figures'], []]);
  });

  it('asks before it replaces, and then leaves a hard-linked twin as it was', async () => {
    const [folder, twin] = [tempDir('out'), join(tempDir('outside'), 'twin')];
    writeFileSync(twin, 'old');
    linkSync(twin, join(folder, 'r.md'));
    const asked = [];
    assert.equal(await writeFolder(folder, entries('a/b.md', 'r.md'), async (taken) => !asked.push(...taken)), false);
    assert.deepEqual([asked, readdirSync(folder)], [['r.md'], ['r.md']]);
    await writeFolder(folder, entries('a/b.md', 'r.md'), yes);
    assert.deepEqual(
      [join(folder, 'r.md'), twin].map((path) => readFileSync(path, 'utf8')),
      ['new', 'old'],
    );
  });
});

describe('what the editor is told of a file', () => {
  it('is a later time and a new size for each new content, even an older one of the same length', () => {
    const stamps = new Stamps();
    const told = [
      ['a', 50],
      ['a', 50],
      ['b', 90],
      ['a', 50],
    ].map(([hash, at]) => stamps.of('file', { hash, at, sizeBytes: 5 }));
    assert.deepEqual(
      told.map(({ mtime, size }) => [mtime, size]),
      [
        [50, 5],
        [50, 5],
        [90, 6],
        [91, 7],
      ],
    );
  });
});
