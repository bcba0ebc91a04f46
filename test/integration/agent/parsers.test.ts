import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { XMLValidator } from 'fast-xml-parser';
import { paperPdf } from '../../../fixtures/paper-server/pdf.ts';
import { containsQuote } from '../../../src/agent/citations/quote.ts';
import { arxivSearchQuery, createArxiv, parseArxivFeed } from '../../../src/agent/papers/arxiv.ts';
import { articleFigures } from '../../../src/agent/papers/html-figures.ts';
import { articleText, parseArticle } from '../../../src/agent/papers/html-text.ts';
import { parseOpenAlexWorks } from '../../../src/agent/papers/openalex.ts';
import { parseArxivId } from '../../../src/agent/papers/paper.ts';
import { describeCorpus } from '../../support/corpus.ts';
import { PDF_PAPER } from '../../support/papers.ts';

const SITE = 'https://arxiv.org';
const article = (html) => parseArticle(`<article class="ltx_document">${html}</article>`);
const image = (src) => `<img class="ltx_graphics" src="${src}">`;
const figure = (body, caption) => `<figure class="ltx_figure">${body}<figcaption>${caption}</figcaption></figure>`;

describeCorpus('papers', 'the paper parsers on real samples', (dir) => {
  const read = (name) => readFileSync(join(dir, name), 'utf8');
  const body = (name) => JSON.parse(read(name)).body;

  it('reads a search, an empty result and an error from arXiv', () => {
    const { total, papers } = parseArxivFeed(body('arxiv-search.json'), SITE);
    assert.deepEqual([total, papers.length], [214881, 10]);
    const { id, versionedId, year, authors, doi } = papers[0];
    assert.deepEqual(
      [id, versionedId, year, authors.at(-1), doi],
      ['2202.12139', '2202.12139v1', 2022, 'Helge Spieker', '10.1109/ICSTW55395.2022.00035'],
    );
    assert.ok(papers.every((paper) => paper.title && paper.abstract && paper.authors.length > 0));
    assert.deepEqual(parseArxivFeed(body('arxiv-empty.json'), SITE), { total: 0, papers: [] });
    assert.throws(() => parseArxivFeed(body('arxiv-error.json'), SITE), /incorrect id format for abc/);
  });

  it('reads a search from OpenAlex', () => {
    const { total, papers } = parseOpenAlexWorks(JSON.stringify(body('openalex-works-search.json')), SITE);
    assert.deepEqual([total, papers.length, papers[0].id, papers[0].citedBy], [246164, 5, 'W3212386989', 2242]);
    assert.match(papers[0].abstract, /^Humans can naturally and effectively find salient regions/);
  });

  for (const [id, figures, tables] of [
    ['2605.06659v1', 1, 0],
    ['2605.06663v1', 13, 4],
  ]) {
    it(`keeps every paragraph, formula, table and figure of ${id}`, () => {
      const paper = parseArticle(read(`arxiv-${id}.html`));
      const text = articleText(paper);
      for (const math of paper.querySelectorAll('math')) {
        const tex = math.getAttribute('alttext').replace(/\s+/g, ' ').trim();
        assert.ok(text.includes(tex) || text.includes(tex.replaceAll('|', '\\|')), tex);
      }
      const plain = [...paper.querySelectorAll('p.ltx_p')].filter(
        (p) => !p.querySelector('math, .ltx_note, br, sup, .ltx_tabular'),
      );
      assert.ok(plain.length > 0);
      for (const { textContent } of plain)
        assert.ok(!/\w/.test(textContent) || containsQuote(text, textContent), textContent);
      assert.equal(text.match(/^Table \d+:/gm)?.length ?? 0, tables);
      assert.deepEqual(
        articleFigures(paper).map(({ number, images }) => [number, images.length]),
        Array.from({ length: figures }, (_, index) => [String(index + 1), 1]),
      );
    });
  }
});

describe('the paper parsers', () => {
  it('reads every spelling of an arXiv id', () => {
    const cases = {
      'arXiv:2401.12345v2': '2401.12345',
      'https://arxiv.org/pdf/0704.0001v1.pdf': '0704.0001',
      'https://doi.org/10.48550/arXiv.2401.12345': '2401.12345',
      'math.CA/0611800': 'math/0611800',
      'http://arxiv.org/abs/hep-th/9901001v3': 'hep-th/9901001',
      '2401.123456': undefined,
      '../2401.12345': undefined,
    };
    for (const [text, id] of Object.entries(cases)) assert.equal(parseArxivId(text)?.id, id, text);
  });

  it("requires every plain word, and leaves arXiv's own syntax alone", () => {
    assert.equal(arxivSearchQuery({ query: 'cost of "prompt caching"?' }), 'all:cost AND all:"prompt caching"');
    assert.equal(
      arxivSearchQuery({ query: 'ti:a OR au:b', fromYear: 2024 }),
      '(ti:a OR au:b) AND submittedDate:[202401010000 TO 299912312359]',
    );
  });

  it('keeps a title of 0 and words such as "constructor", and refuses a page that is no reply', () => {
    const feed = '<feed><entry><id>http://arxiv.org/abs/2401.12345v1</id><title>0</title></entry></feed>';
    assert.equal(parseArxivFeed(feed, SITE).papers[0].title, '0');
    const works =
      '{"meta":{"count":1},"results":[{"id":"W1","title":null,"abstract_inverted_index":{"constructor":[1],"__proto__":[0]}}]}';
    assert.equal(parseOpenAlexWorks(works, SITE).papers[0].abstract, '__proto__ constructor');
    assert.throws(() => parseArxivFeed('<html>Oops', SITE), /other than a feed/);
    assert.throws(() => parseOpenAlexWorks('{"error":"x","message":"Bad filter."}', SITE), /Bad filter/);
  });

  it('keeps numbers under their headings when cells span', () => {
    const rows = '<tr><th rowspan="2">Model</th><th colspan="2">Score</th></tr><tr><td>A</td><td>B</td></tr>';
    assert.equal(
      articleText(article(`<table class="ltx_tabular">${rows}</table>`)),
      '| Model | Score |  |\n| --- | --- | --- |\n| Model | A | B |',
    );
  });

  it('gives a figure with panels its own caption and both images', () => {
    const panels = `<div class="ltx_flex_figure">${figure(image('a.png'), '(a) Left')}${figure(image('b.png'), '(b) Right')}</div>`;
    assert.deepEqual(articleFigures(article(figure(panels, 'Figure 2: Both.'))), [
      {
        number: '2',
        caption: 'Both.',
        images: [
          { source: 'a.png', caption: '(a) Left' },
          { source: 'b.png', caption: '(b) Right' },
        ],
      },
    ]);
  });

  it('keeps apart two numbered figures that stand side by side', () => {
    const html = `<figure>${figure(image('a.png'), 'Figure 3: A')}${figure(image('b.png'), 'Figure A.1: B')}</figure>`;
    assert.deepEqual(
      articleFigures(article(html)).map(({ number }) => number),
      ['3', 'A.1'],
    );
  });

  it('turns an inline drawing into a well-formed SVG file', () => {
    const svg =
      '<svg class="ltx_picture" viewBox="0 0 9 9"><path d="M0 0"></path><foreignObject><span>a&nbsp;b<br>c</span></foreignObject></svg>';
    const file = articleFigures(article(figure(svg, 'Figure 1: A')))[0].images[0].source.bytes.toString();
    assert.equal(XMLValidator.validate(file), true);
    assert.match(file, /xmlns="http:\/\/www.w3.org\/2000\/svg".*<foreignObject>/);
    assert.match(file, /viewBox=/);
  });

  it('resolves both kinds of image address, and fetches none from another site', async () => {
    const asked = [];
    const arxiv = createArxiv(async ({ url }) => ({ status: asked.push(url) }), { arxivUrl: SITE });
    for (const source of ['2401.12345v1/x1.png', 'x1.png', '//elsewhere.invalid/x1.png'])
      await arxiv.picture(source, '2401.12345v1');
    assert.deepEqual(asked, Array(2).fill(`${SITE}/html/2401.12345v1/x1.png`));
  });

  it('reads a PDF in silence when bundled, with no package beside it', async () => {
    const dir = mkdtempSync(join(tmpdir(), 'agent-xray-pdf-'));
    try {
      writeFileSync(join(dir, 'paper.pdf'), await paperPdf(PDF_PAPER));
      const contents = `import { readFileSync } from 'node:fs'; import { pdfFigures, pdfText } from './pdf.ts';
        const bytes = readFileSync('paper.pdf');
        console.log(JSON.stringify([await pdfText(bytes), (await pdfFigures(bytes)).map((figure) => figure.images.length)]));`;
      const resolveDir = fileURLToPath(new URL('../../../src/agent/papers/', import.meta.url));
      await build({
        stdin: { contents, resolveDir },
        bundle: true,
        platform: 'node',
        format: 'esm',
        outfile: join(dir, 'main.mjs'),
      });
      const { stdout, stderr } = await promisify(execFile)(process.execPath, ['main.mjs'], { cwd: dir, env: {} });
      const [text, images] = JSON.parse(stdout);
      assert.match(text, /falls to 41% in our trials/);
      assert.deepEqual([images, stderr], [[1, 0], '']);
    } finally {
      rmSync(dir, { recursive: true });
    }
  });
});
