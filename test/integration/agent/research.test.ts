import assert from 'node:assert/strict';
import { startPaperServer } from '../../../fixtures/paper-server/index.ts';
import { APIS, call, calls, closeLater, closeServers, startAgent } from '../../support/agent-harness.ts';
import { HTML_PAPER, PDF_PAPER, png } from '../../support/papers.ts';

const HTML = HTML_PAPER.id;
const PDF = PDF_PAPER.id;
const QUOTE = 'the agent runs 1.5 times faster';
const fetchPaper = (id, page) => call('fetch_paper', { id, page });
const cite = (id, quote) => call('cite', { id, quote });
const search = (query, rest) => call('search_papers', { query, ...rest });

/** Runs one call a step, and returns what each answered. */
async function run(steps, { papers = [HTML_PAPER, PDF_PAPER], intercept, services, ...options } = {}) {
  const site = closeLater(await startPaperServer(papers, { intercept }));
  const script = (view) => {
    const step = steps[view.step];
    return step ? calls(...[typeof step === 'function' ? step(view) : step].flat()) : 'Done';
  };
  const agent = await startAgent(script, { services: { ...site.services, ...services }, ...options });
  await agent.say('Go');
  return { agent, site, results: agent.results(), state: await agent.state() };
}

describe('the research tools', () => {
  afterEach(closeServers);

  it('searches both services, records what it saw, and asks once for a repeated query', async () => {
    const steps = [search('caching'), search('caching'), search('forget*', { source: 'openalex' }), search('zebras')];
    const { results, state, site } = await run(steps, { services: { openAlexKey: 'k' } });
    assert.match(
      results[0],
      /^1 of 1 matches on arXiv\.\n\n2401\.12345: Caching for Imaginary Agents\n.*; 2024\nWe study/,
    );
    assert.match(results[2], /hep-th\/9901001: Forgetful.*cited by 0\nSummaries make agents/s);
    assert.match(results[3], /no match\. Try/);
    assert.deepEqual(
      Object.values(state.sources).map(({ id, status }) => [id, status]),
      [
        [HTML, 'seen'],
        [PDF, 'seen'],
      ],
    );
    assert.deepEqual(
      site.requests.map(({ headers }) => headers.authorization),
      [undefined, 'Bearer k', undefined],
    );
  });

  it('reads the HTML edition with its maths, and else the PDF', async () => {
    const { results, state, agent } = await run([fetchPaper(`https://arxiv.org/abs/${HTML}`), fetchPaper(PDF)]);
    assert.ok(results[0].includes('at a cost of $c_r < c_w$.\n\n$$C = \\sum_i n_i p_i$$ (1)'));
    assert.match(results[1], /from the PDF.*falls to 41% in our trials/s);
    assert.deepEqual(Object.keys(state.files), ['/papers/2401.12345.md', '/papers/hep-th_9901001.md']);
    assert.deepEqual(Object.keys(state.assets), ['/papers/hep-th_9901001v1.pdf']);
    assert.deepEqual([...agent.binaries.keys()], Object.keys(state.assets));
  });

  it('pages a long paper with nothing lost and no second download', async () => {
    const blocks = Array.from({ length: 40 }, (_, index) => `Paragraph ${index} ${'word '.repeat(200)}`);
    const papers = [{ ...HTML_PAPER, sections: [{ heading: 'Long', blocks }] }];
    const { results, site } = await run([fetchPaper(HTML), fetchPaper(HTML, 2)], { papers });
    assert.match(results[0], /page 1 of 2.*with page 2\.$/s);
    assert.match(results[1], /End of the paper\.$/);
    assert.deepEqual(
      results
        .join()
        .match(/(?<=Paragraph )\d+/g)
        .map(Number),
      [...blocks.keys()],
    );
    assert.equal(site.requests.length, 2);
  });

  it('says what to do about a paper that cannot be read', async () => {
    const intercept = ({ pathname }) => (pathname.startsWith('/pdf/hep') ? { body: 'Not a PDF' } : undefined);
    const papers = [{ ...HTML_PAPER, edition: 'abstract' }, PDF_PAPER];
    const steps = [
      fetchPaper('W123'),
      fetchPaper('2401.99999'),
      fetchPaper(HTML),
      fetchPaper(PDF),
      cite(HTML, HTML_PAPER.abstract),
    ];
    const { results } = await run(steps, { papers, intercept });
    const patterns = [
      /not an arXiv id/,
      /has no paper/,
      /answered 404.*cannot be cited.*We study/s,
      /PDF could not be read/,
      /only seen/,
    ];
    for (const [index, pattern] of patterns.entries()) assert.match(results[index], pattern);
  });

  it('cites only what was read, in any version, with a quote that is there', async () => {
    const { results, state, site } = await run([
      cite(HTML, QUOTE),
      search('caching'),
      cite(HTML, HTML_PAPER.abstract),
      fetchPaper(`${HTML}v2`),
      cite(HTML, 'the agent runs 15 times faster'),
      cite(HTML, 'faster'),
      cite(HTML, QUOTE),
      call('edit_file', { file_path: `/papers/${HTML}.md`, old_string: '1.5', new_string: '15' }),
      cite(HTML, 'the agent runs 15 times faster'),
    ]);
    assert.match(results[0], /refused.*not been found or read/);
    assert.match(results[2], /refused.*only seen in a search/);
    assert.match(results[4], /refused.*closest passage is: "With a stable prefix the agent runs 1\.5 times/);
    assert.match(results[5], /too short/);
    assert.ok(results[6].endsWith(`[Example et al., 2024](${site.services.arxivUrl}/abs/${HTML})`));
    assert.match(results[8], /has been changed/);
    assert.deepEqual(state.sources[HTML].quotes, [QUOTE]);
  });

  it('builds the bibliography from the registry, once, and names what is unchecked', async () => {
    const draft = (view) => {
      const reference = /\[.*\)$/.exec(view.results[0].text)[0];
      const content = `Fast ${reference}, says (Nobody, 2020).\n\n## References\n\n- Made up\n\n## Appendix\n\nKept.\n`;
      return call('write_file', { file_path: '/review.md', content });
    };
    const bibliography = call('write_bibliography', { file_path: '/review.md' });
    const { results, state } = await run([fetchPaper(HTML), cite(HTML, QUOTE), draft, bibliography, bibliography]);
    assert.match(results[4], /^Wrote 1 reference.*\n.*\n- Nobody, 2020: /);
    assert.match(
      state.files['/review.md'].content,
      /2020\)\.\n\n## References\n\n- Ada Example, Bo Sample, Cy Placeholder \(2024\)\. \*Caching for Imaginary Agents\*\. \[arXiv:2401\.12345v2\]\(\S+\)\n\n## Appendix\n\nKept\.\n$/,
    );
  });

  it('lifts figures with their panels, keeps the bytes out of the state, and is honest about a PDF', async () => {
    const figures = (id, numbers) => call('extract_figures', { id, figures: numbers });
    const { results, state, agent } = await run([
      figures(HTML),
      [fetchPaper(HTML), fetchPaper(PDF)],
      [figures(HTML, [1, 9]), figures(HTML, ['Figure 2']), figures(PDF)],
      [
        call('ls', { path: '/figures/2401.12345v2' }),
        call('read_file', { file_path: '/figures/2401.12345v2/figure-1-1.png' }),
      ],
    ]);
    const [unread, , , panels, vector, pdf, listing, read] = results;
    assert.match(unread, /has not been read/);
    assert.match(
      panels,
      /^Figure 1: Cost against steps\.\n.*figure-1-1\.png\) \(a\) Cold\n.*figure-1-2\.png\) \(b\) Warm\n\nThere is no figure 9\.\n\nNot saved:\nFigure 2/,
    );
    assert.match(vector, /figure-2\.svg/);
    assert.match(pdf, /^Figure 1: Recall by round\.\n.*figure-1\.png.*Figure 2: The design\.\n.*cannot be lifted/s);
    assert.deepEqual(agent.binaries.get('/figures/2401.12345v2/figure-1-2.png'), png(2));
    assert.deepEqual(agent.binaries.get('/figures/hep-th_9901001v1/figure-1.png'), png(3));
    assert.equal(listing.split('\n').length, 3);
    assert.match(read, /binary file \(image\/png\)/);
    assert.doesNotMatch(JSON.stringify(state), /iVBOR/);
  });

  it('saves an outline and a generated image', async () => {
    const outline = call('propose_outline', { title: 'T', sections: [{ heading: 'H', summary: 'S' }] });
    const { results, state, agent } = await run([
      outline,
      call('generate_image', { prompt: 'Bones', name: '../My Banner' }),
    ]);
    assert.equal(state.files['/outline.md'].content, '# T\n\n1. **H**: S\n');
    const [path] = agent.binaries.keys();
    assert.match(path, /^\/images\/my-banner-\w{8}\.png$/);
    assert.ok(results[1].includes(path));
    const { parsed } = agent.server.requests.find((request) => request.path.includes('images'));
    assert.deepEqual(parsed, { model: 'image-model', prompt: 'Bones', size: '1536x1024', quality: 'low', n: 1 });
  });

  it('keeps the key out of the conversation when the image service quotes it', async () => {
    const refuse = async () => Response.json({ error: { message: 'Incorrect key: sk-abc' } }, { status: 401 });
    const { results } = await run([call('generate_image', { prompt: 'Bones' })], { fetch: refuse });
    assert.equal(
      results[0],
      'Error: The image service answered 401. The key was not accepted. Go on without the image.',
    );
  });

  for (const api of APIS) {
    it(`sends the same bytes over ${api} whichever reader finishes first, at any time, streamed or not`, async () => {
      const site = closeLater(await startPaperServer([HTML_PAPER, PDF_PAPER]));
      const quotes = { [HTML]: QUOTE, [PDF]: 'recall of early constraints falls to 41%' };

      async function review(slow, nowMs, streamMode) {
        const fastIsDone = Promise.withResolvers();
        const script = async ({ prompt, step, tools }) => {
          if (tools.length === 0) return 'The summary';
          if (prompt in quotes) {
            if (prompt === slow) await fastIsDone.promise;
            const note = call('write_file', { file_path: `/notes/${prompt.slice(0, 3)}.md`, content: 'agent' });
            const next = [fetchPaper(prompt), cite(prompt, quotes[prompt]), note][step];
            if (!next) fastIsDone.resolve();
            return next ? calls(next) : `Read ${prompt}`;
          }
          const readers = [HTML, PDF].map((description) => call('task', { description, subagent_type: 'reader' }));
          const looks = [
            call('ls', { path: '/notes' }),
            call('glob', { pattern: '**' }),
            call('grep', { pattern: 'agent' }),
          ];
          const next = prompt === 'Go' && [[search('imaginary')], readers, looks][step];
          return next ? calls(...next) : 'word '.repeat(3000);
        };
        const agent = await startAgent(script, {
          api,
          services: site.services,
          now: () => nowMs++,
          compactAtTokens: 8000,
        });
        for (const prompt of ['Go', 'Thanks']) await agent.say(prompt, {}, { streamMode });
        assert.match(agent.views().at(-1).messages[0].text, /The summary/);
        const { sources } = await agent.state();
        assert.deepEqual(
          Object.values(sources).map((source) => [source.status, ...source.quotes]),
          Object.values(quotes).map((quote) => ['read', quote]),
        );
        return agent.server.requests.map(({ raw }) => raw.toString()).sort();
      }

      assert.deepEqual(await review(HTML, 0, ['updates', 'messages']), await review(PDF, 2e12, ['updates', 'values']));
    });
  }

  it('takes the registry back with a rewind', async () => {
    const { agent } = await run([fetchPaper(HTML)]);
    const history = await Array.fromAsync(agent.agent.graph.getStateHistory(agent.config));
    const before = history.find(({ next }) => next.includes('tools'));
    assert.deepEqual([before.values.sources, Object.keys(history[0].values.sources)], [{}, [HTML]]);
  });
});
