import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import { installDir } from '../../../src/runtime/paths.ts';
import { PAGES } from '../../support/doc-examples.ts';

const read = (path) => readFileSync(join(installDir(), path), 'utf8');
const parse = (markdown) => new MarkdownIt({ html: true }).parse(markdown, {});

/** As GitHub makes them: a heading that is repeated gets a number. */
function anchorsIn(markdown): string[] {
  const slugs = parse(markdown)
    .filter((_, at, tokens) => tokens[at - 1]?.type === 'heading_open')
    .map(({ children }) => children.map(({ content }) => content).join(''))
    .map((text) =>
      text
        .toLowerCase()
        .replaceAll(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  return slugs.map((slug, at) => {
    const before = slugs.slice(0, at).filter((each) => each === slug).length;
    return before === 0 ? slug : `${slug}-${before}`;
  });
}

function relativeLinksIn(markdown): string[] {
  return parse(markdown)
    .flatMap((token) => token.children ?? token)
    .flatMap((token) =>
      token.type.startsWith('html_')
        ? [...token.content.matchAll(/\b(?:href|src|srcset)="([^"]+)"/g)].map(([, link]) => link)
        : (token.attrGet('href') ?? token.attrGet('src') ?? []),
    )
    .filter((link) => !/^[a-z]+:/.test(link))
    .map(decodeURI);
}

function brokenLinksIn(page, markdown): string[] {
  return relativeLinksIn(markdown).filter((link) => {
    const [file, anchor] = link.split('#');
    const path = join(dirname(page), file);
    if (!existsSync(join(installDir(), path))) return true;
    return anchor !== undefined && !anchorsIn(file === '' ? markdown : read(path)).includes(anchor);
  });
}

describe('the docs’ links', () => {
  it('all lead to a file, and to a heading in it', () => {
    const broken = PAGES.flatMap((page) => brokenLinksIn(page, read(page)).map((link) => `${page}: ${link}`));
    assert.deepEqual(broken, []);
  });

  it('are noticed when they are broken', () => {
    const page = [
      '# The `new` page, again\n## Twice\n## Twice',
      '[a](#the-new-page-again) [b](#twice-1) [c](../LICENSE) [d](development.md#tests) [e](https://example.com/x)',
      '[f](#twice-2) [g](gone.md) [h](development.md#gone) ![i](gone.png) <img src="lost.png">',
    ];
    assert.deepEqual(brokenLinksIn('docs/new.md', page.join('\n\n')), [
      '#twice-2',
      'gone.md',
      'development.md#gone',
      'gone.png',
      'lost.png',
    ]);
  });
});
