import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { XMLValidator } from 'fast-xml-parser';
import { composeBook } from '../../../fixtures/book-source/book.ts';
import { fillerOf, measureDemo } from '../../../fixtures/book-source/figures.ts';
import { rowsOf } from '../../../src/core/accounting/rows/rows.ts';
import { CHAPTERS, EXERCISES } from '../../../src/core/views/tutor/chapters.ts';
import { mainCalls, mainTools, spots } from '../../../src/core/views/tutor/spots.ts';
import { installDir } from '../../../src/runtime/paths.ts';

const read = (...path) => readFileSync(join(installDir(), ...path), 'utf8');
const { contributes } = JSON.parse(read('package.json'));
const steps = contributes.walkthroughs.flatMap((walkthrough) => walkthrough.steps);

describe('the book’s pages', () => {
  let book, measures;
  before(async () => {
    book = await composeBook();
    measures = await measureDemo();
  });

  it('have the demo’s present figures, and match their sources', () => {
    const stale = [...book.files].filter(([name, text]) => read('media/book', name) !== text).map(([name]) => name);
    assert.deepEqual(stale, [], 'The book is stale: run npm run make-book');
    assert.deepEqual(contributes.walkthroughs, book.walkthroughs, 'The manifest is stale: run npm run make-book');
    assert.throws(() => fillerOf(measures)('{{unmeasured}}'), /unmeasured/);
  });

  it('are all shown by some step, and no step lacks its page', () => {
    const shown = new Set(steps.map(({ media }) => media.svg ?? media.markdown));
    const present = readdirSync(join(installDir(), 'media/book')).filter((name) => !name.endsWith('-agent'));
    assert.deepEqual(shown, new Set(present.map((name) => `media/book/${name}`)));
  });

  it('come in the same order in each chapter, before a button of its own that ticks it off', () => {
    const stepsOf = (id) => contributes.walkthroughs.find((walkthrough) => walkthrough.id === id).steps;
    function assertButton(step, command, argument, done) {
      assert.ok(step.description.includes(`](command:agentXray.book.${command}?%5B%22${argument}%22%5D)`), done);
      assert.deepEqual([step.id, step.completionEvents], [done, [`onContext:agentXray.done.${done}`]]);
    }
    for (const { id, number, title } of CHAPTERS.slice(0, -1)) {
      assert.ok(contributes.walkthroughs[number].title.includes(`${number}. ${title}`), id);
      const [plate, schematic, sections, look] = stepsOf(id);
      assert.deepEqual(
        [plate.media.svg, schematic.media.svg, sections.media.markdown],
        [`${id}-plate.svg`, `${id}-schematic.svg`, `${id}.md`].map((name) => `media/book/${name}`),
      );
      assert.match(read(sections.media.markdown), /^## /);
      assertButton(look, 'show', id, id);
    }
    EXERCISES.forEach(({ id }, at) => assertButton(stepsOf('exercises')[at], 'exercise', id, `exercise-${id}`));
  });

  it('have well-formed pictures with alt text, and nothing that the editor would block', () => {
    for (const { media } of steps.filter((step) => step.media.svg)) {
      const svg = read(media.svg);
      assert.equal(XMLValidator.validate(svg), true, media.svg);
      assert.ok(media.altText.length > 60 && svg.includes('role="img" aria-label="'), media.svg);
      assert.doesNotMatch(svg, /<style|style="[^i]|NaN|undefined/, media.svg);
    }
  });

  it('name only commands and places that exist', () => {
    const titles = contributes.commands.map(({ title }) => title);
    const named = [...[...book.files.values()].join('').matchAll(/\*\*Agent X-ray: (.+?)\*\*/g)];
    assert.ok(named.length > 0);
    for (const [, title] of named) assert.ok(titles.includes(title), title);
    for (const [, query] of JSON.stringify(steps).matchAll(/book\.show\?([^)]+)/g)) {
      assert.ok(JSON.parse(decodeURIComponent(query))[0] in spots, query);
    }
  });

  it('send the reader only to labels that the product has', () => {
    const sources = ['webview', 'src/core'].flatMap((folder) =>
      readdirSync(join(installDir(), folder), { recursive: true })
        .filter((name) => /\.tsx?$/.test(name))
        .map((name) => read(folder, name)),
    );
    const product = [...sources, JSON.stringify(contributes)].join('');
    const pages = [...book.files].filter(([name]) => name.endsWith('-look.md'));
    const labels = pages.flatMap(
      ([, text]) => [...text.matchAll(/^\d\..*/gm)].join().match(/(?<= \*\*)[^*:]+(?=\*\*)/g) ?? [],
    );
    assert.ok(labels.includes('What changed'));
    assert.deepEqual(
      labels.filter((label) => !product.includes(label)),
      [],
    );
  });

  it('tell stories that the demo still bears out', () => {
    const { index, compactedAt, readers } = measures;
    const calls = mainCalls(index);
    const main = index.tools.filter(({ lane }) => lane === 'main');
    const results = (name) => main.flatMap((tool) => (tool.name === name ? [index.resultOf(tool)] : [])).join('\n');
    const gated = mainTools(index).filter(({ gate }) => gate);
    const memoryOf = (call) => rowsOf(index, call).find(({ band }) => band === 'memory').text;
    const readsLater = calls.slice(compactedAt).flatMap(({ tools }) => tools);

    assert.equal(readers.length, 3);
    assert.equal(index.config.instructions, '');
    assert.match(results('task'), /a 61% reduction/);
    assert.deepEqual(
      gated.map(({ name }) => name),
      ['propose_outline', 'generate_image'],
    );
    assert.ok(main.some(({ name, ended }) => name === 'cite' && ended?.outcome === 'error'));
    assert.ok(!main.some(({ name, args }) => name === 'fetch_paper' || args.file_path?.startsWith('/papers/')));
    assert.ok(readsLater.some(({ name, args }) => name === 'read_file' && args.file_path.startsWith('/notes/')));
    assert.doesNotMatch(memoryOf(calls[1]), /baseline/);
    assert.match(memoryOf(calls.at(-1)), /baseline/);
    // Chapter 4: the saved plan is never put into the system prompt.
    const system = calls.flatMap((call) => rowsOf(index, call)).filter(({ kind }) => kind === 'system');
    const [step] = main.find(({ name }) => name === 'write_todos').args.todos;
    assert.ok(!system.some(({ text }) => text.includes(step.content)));
  });
});
