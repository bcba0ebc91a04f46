import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import MarkdownIt from 'markdown-it';
import { listFiles, readJson, vsixPath } from '../../scripts/lib/project.mjs';

describe('the .vsix', () => {
  let files, blocks;
  before(() => {
    files = unzipSync(readFileSync(vsixPath()));
    blocks = new MarkdownIt({ html: true }).parse(strFromU8(files['extension/readme.md']), {});
  });
  const tokens = () => blocks.flatMap((block) => block.children ?? block);

  it('holds the build but for the viewer, the media and the demos, and nothing else of the checkout', () => {
    const held = Object.keys(files).flatMap((path) => /^extension\/(.*)/.exec(path)?.[1] ?? []);
    const shipped = ['dist', 'media', 'fixtures/demo'].flatMap((folder) => listFiles(folder, ''));
    // A launcher's source map is left over from a build for development.
    const isPacked = (path: string) => /\.\w+$/.test(path) && !/^dist\/viewer\/|\.cjs\.map$/.test(path);
    const expected = [...shipped.filter(isPacked), 'LICENSE.txt', 'package.json', 'readme.md'];
    assert.deepEqual(new Set(held), new Set(expected));
  });

  // The editor drops the address of any other picture or link, a `data:` one too.
  it('has a README whose pictures and links are all on the web', () => {
    const addresses = tokens().flatMap((token) => token.attrGet('src') ?? token.attrGet('href') ?? []);
    assert.ok(addresses.length > 0);
    for (const address of addresses) assert.match(address, /^https:\/\//);
    assert.ok(!tokens().some(({ type }) => type.startsWith('html')));
  });

  it('has a README that draws the panel in text, with straight edges', () => {
    const lines = blocks
      .find(({ type }) => type === 'fence')
      .content.trimEnd()
      .split('\n');
    assert.match(lines[0], /^┌ X-ray .*┐$/);
    assert.deepEqual([...new Set(lines.map((line) => line.length))], [lines[0].length]);
  });

  it('has a README whose bold words are commands', () => {
    const titles = readJson('package.json').contributes.commands.map(({ title }) => title.toLowerCase());
    const bold = tokens().filter((_, place, all) => all[place - 1]?.type === 'strong_open');
    assert.ok(bold.length > 0);
    for (const { content } of bold) assert.ok(titles.includes(content.toLowerCase()), content);
  });
});
