/**
 * The longest stall of the real extension host's thread. This side serves the model and the papers, and
 * `stalls-host-process.ts` does the work inside the host.
 */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execaNode } from 'execa';
import { type SamplePaper, startPaperServer } from '../../fixtures/paper-server/index.ts';
import { startScriptedModel } from '../../fixtures/scripted-model/index.ts';
import { tempDir } from '../support/home.ts';
import { prose, reply } from './conversation.ts';
import { writeGrowingHar } from './growing-har.ts';
import { report } from './report.ts';

/** Some 25 pages, with a formula in every other line. */
function paper(id: string, edition: SamplePaper['edition']): SamplePaper {
  const sentences = (seed: string) => Array.from({ length: 6 }, (_, at) => `${prose([seed, at], 22)} $x_${at}^2$.`);
  const sections = Array.from({ length: 12 }, (_, section) => ({
    heading: prose(section, 3),
    blocks: Array.from({ length: 12 }, (_, block) => sentences(`${id} ${section} ${block}`).join(' ')),
  }));
  const [title, abstract] = [prose(id, 6), prose(id, 120)];
  return { id, edition, title, abstract, sections, authors: ['Sample Author'], published: '2031-02-14' };
}

const ids = { html: '3102.00001', pdf: '3102.00002' };
const papers = await startPaperServer([paper(ids.html, 'html'), paper(ids.pdf, 'pdf')]);
const model = await startScriptedModel((view) => {
  const [, id] = /^Read (\S+)$/.exec(view.prompt) ?? [];
  if (!id) return { ...reply(view), pace: { firstMs: 20, chunkMs: 1 } };
  if (view.step === 0) return { toolCalls: [{ name: 'fetch_paper', args: { id } }] };
  return view.results[0].text.includes('page 1 of') ? 'Read.' : { status: 400, error: view.results[0].text };
});

const dir = tempDir();
const [har, results, entry, script] = ['run.har', 'results.json', 'stalls.ts', 'call.mjs'].map((name) =>
  join(dir, name),
);
writeGrowingHar(har, 50e6);
writeFileSync(
  script,
  `const messages = [{ role: 'user', content: 'some words'.repeat(200_000) }];
  const init = { method: 'POST', headers: { 'content-type': 'application/json' } };
  const body = JSON.stringify({ model: 'scripted-model', messages });
  await (await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { ...init, body })).text();`,
);
const caller = `"${process.execPath}" "${script}"`;
const plan = { baseUrl: model.baseUrl, services: papers.services, ids, har, caller, results };
const host = JSON.stringify(join(import.meta.dirname, 'stalls-host-process.ts'));
writeFileSync(
  entry,
  `import { measure } from ${host}; it('measures', () => measure(${JSON.stringify(plan)})).timeout(0);`,
);
try {
  await execaNode(join(import.meta.dirname, '..', 'editor', 'run.ts'), [entry]);
} finally {
  await Promise.all([model.close(), papers.close()]);
}
const [editorAlone, ...ours] = JSON.parse(readFileSync(results, 'utf8'));
report(`For comparison: ${editorAlone.what}`, editorAlone.longestMs, { unit: ' ms' });
for (const { what, longestMs, p99Ms } of ours) {
  report(`Longest stall: ${what}`, longestMs, { unit: ' ms', atMost: 50, detail: `99% under ${Math.ceil(p99Ms)} ms` });
}
