import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { runCli } from '../../support/cli.ts';
import { tempDir } from '../../support/home.ts';

/** A file of up to 512 MB is held three times: in unzipped parts, joined, and as text. */
const CAP_MB = 2048;
const REPORT_PEAK = "process.once('exit', () => console.log(process.resourceUsage().maxRSS))";

/** A small file that unzips to `start` and then `unit`, over and over. */
function zipped(start, unit, megabytes) {
  const megabyte = gzipSync(unit.repeat(2 ** 20 / unit.length));
  return Buffer.concat([gzipSync(start), ...Array(megabytes).fill(megabyte)]);
}

const aliases = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`).join()}]`);
const RECORDING = '{"format":"agent-xray-recording","version":1,"title":';

const INPUTS = {
  'eight gigabytes, zipped': [() => zipped('', 'x', 8192), /more than the limit of 512 MB/],
  'aliases that expand': [() => ['interactions: []', 'l0: &l0 x', ...aliases].join('\n'), /aliases expand/],
  'a line with no end': [() => zipped(`${RECORDING}"`, 'x', 500), /limit|damaged/],
  'deep JSON': [() => zipped('{"log":{"entries":[', '[', 500), /nested deeper/],
  'wide JSON': [() => zipped(`${RECORDING}[`, '[ ],', 500), /limit/],
  'wide YAML': [() => zipped('interactions: [', '[ ],', 60), /limit/],
};

describe('input past a limit', () => {
  for (const [name, [make, cause]] of Object.entries(INPUTS)) {
    it(`is refused in one line, within ${CAP_MB} MB of memory: ${name}`, async () => {
      const file = join(tempDir(), 'input');
      writeFileSync(file, make());
      const env = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(REPORT_PEAK)}` };
      const { code, stdout, stderr } = await runCli(['inspect', file], { env });
      assert.deepEqual([code, stderr.trimEnd().split('\n').length], [2, 1], stderr);
      assert.match(stderr, cause);
      const peakMb = Number(stdout) / 1024;
      assert.ok(peakMb > 0 && peakMb < CAP_MB, `${peakMb} MB`);
    });
  }
});
