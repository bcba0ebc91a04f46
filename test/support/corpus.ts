import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { installDir } from '../../src/runtime/paths.ts';

type CorpusPart = 'wire' | 'more' | 'cases' | 'estimates' | 'logs' | 'papers';

/** Real recorded traffic and papers, which are kept outside the repository. */
export function corpusDir(part: CorpusPart): string | undefined {
  const dir = join(resolve(installDir(), process.env.AGENT_XRAY_CORPUS || '../shared/corpus'), part);
  return existsSync(dir) ? dir : undefined;
}

/** A `describe` whose body gets the corpus folder. Without the corpus it is one skipped test, named in the report. */
export function describeCorpus(part: CorpusPart, title: string, body: (dir: string) => void): void {
  const dir = corpusDir(part);
  describe(title, function () {
    if (dir) body.call(this, dir);
    else it(`needs the ${part} corpus (set AGENT_XRAY_CORPUS)`);
  });
}
