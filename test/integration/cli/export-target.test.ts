import assert from 'node:assert/strict';
import { linkSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { encodeRecording } from '../../../src/export/recording.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { tempDir } from '../../support/home.ts';
import { delegationLog } from '../../support/wire-log.ts';

describe('export --out', () => {
  const recording = Buffer.from(encodeRecording(delegationLog()));
  let cwd;
  const run = (...args) => callCli(['export', ...args], { cwd });
  const read = (name) => readFileSync(join(cwd, name));

  beforeEach(() => writeFileSync(join((cwd = tempDir('export')), 'run.xray'), recording));

  it('refuses to write over its input, under any of its names', async () => {
    symlinkSync('run.xray', join(cwd, 'soft'));
    linkSync(join(cwd, 'run.xray'), join(cwd, 'hard'));
    for (const [input, out, ...flags] of [
      ['run.xray', 'run.xray', '--format', 'csv'],
      ['run.xray', join(cwd, 'run.xray'), '--no-content'],
      ['run.xray', 'soft', '--format', 'otlp'],
      ['soft', 'run.xray', '--format', 'har'],
      ['run.xray', 'hard', '--format', 'csv'],
    ]) {
      const { code, stderr } = await run(input, '--out', out, ...flags);
      assert.deepEqual([code, read('run.xray')], [2, recording]);
      assert.match(stderr, /is the file that is being exported/);
    }
  });

  it("writes a page for .html, a recording for any other name, and warns of another format's ending", async () => {
    const [page, zipped] = ['<!', '\x1f\x8b'];
    for (const [out, format, start, named] of [
      ['a.html', '', page],
      ['b.HTM', '', page],
      ['c.xray', '', zipped],
      ['d.json', '', zipped],
      ['e.csv', '', zipped, 'csv'],
      ['f.html', 'recording', zipped, 'html'],
      ['g.xray', 'har', '{"', 'recording'],
    ]) {
      const { code, stderr } = await run('run.xray', '--out', out, ...(format ? ['--format', format] : []));
      const told = /give --format (\w+)/.exec(stderr)?.[1];
      assert.deepEqual([code, read(out).toString('latin1', 0, 2), told], [0, start, named], out);
    }
  });
});
