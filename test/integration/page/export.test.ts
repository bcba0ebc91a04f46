import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { installDir } from '../../../src/runtime/paths.ts';
import { runCli } from '../../support/cli.ts';
import { scrubbedEnv, tempDir } from '../../support/home.ts';
import { DEMO, exportPage, saved, unpacked, VIEWER } from '../../support/shared-page.ts';
import { wastefulRun } from '../../support/wasteful-run.ts';

describe('export --format html', () => {
  let har, page;

  before(async () => {
    har = saved('trip.har', wastefulRun());
    page = await exportPage(har);
  });

  it('writes a short session in under 3 MB, and adds the PDF reader only for a session with a PDF', async () => {
    assert.ok(statSync(page).size < 3_000_000, `${statSync(page).size} bytes`);
    assert.ok(!('pdf' in unpacked(readFileSync(page, 'utf8'))));
    assert.ok('pdf' in unpacked(readFileSync(await exportPage(DEMO), 'utf8')));
  });

  it('names no path of this machine, and neither does the viewer', () => {
    for (const file of [page, VIEWER]) {
      const html = readFileSync(file, 'utf8');
      const whole = [html, ...Object.values(unpacked(html))].join();
      for (const path of [installDir(), join(har, '..'), 'node_modules/', 'sourceMappingURL']) {
        assert.ok(!whole.includes(path), path);
      }
    }
  });

  it('writes the same bytes from the source, whose tokens come from the library and not from the built table', async () => {
    const args = [join(installDir(), 'src/hosts/cli/main.ts'), 'export', har, '--format', 'html'];
    const { stdout } = await execa(process.execPath, args, {
      env: scrubbedEnv(),
      extendEnv: false,
      stripFinalNewline: false,
    });
    assert.ok(stdout === readFileSync(page, 'utf8'));
  });

  it('reads back in inspect, check and import', async () => {
    for (const args of [
      ['inspect', '--json'],
      ['check', '--max-cost', '100'],
    ]) {
      const [ofPage, ofHar] = await Promise.all([page, har].map((file) => runCli([...args, file])));
      assert.ok(ofHar.code < 2, ofHar.stderr);
      assert.deepEqual(ofPage, { ...ofHar, stdout: ofHar.stdout.replaceAll(har, page) });
    }
    const home = tempDir('home');
    const id = (await runCli(['import', page], { home })).stdout.trim();
    const [stored, original] = await Promise.all(
      [id, har].map((name) => runCli(['export', name, '--format', 'csv'], { home })),
    );
    assert.equal(stored.stdout, original.stdout);
  });

  it('answers a program in replay', async () => {
    const { request } = JSON.parse(readFileSync(har, 'utf8')).log.entries[0];
    const program = `
      const body = require('node:fs').readFileSync(process.argv[1]);
      fetch(process.env.OPENAI_BASE_URL + '/chat/completions', { method: 'POST', body })
        .then((response) => response.text()).then(console.log);`;
    const body = saved('body.json', request.postData.text);
    const { code, stdout, stderr } = await runCli(['replay', page, '--', process.execPath, '-e', program, body]);
    assert.equal(code, 0, stderr);
    assert.match(stdout, /fetch_page/);
  });
});
