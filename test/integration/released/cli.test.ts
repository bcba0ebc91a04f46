import { runCli } from '../../support/cli.ts';
import { runCommand } from './command-runs.ts';
import { assertNone, unexplained } from './corrections.ts';
import { releases } from './releases.ts';

for (const release of releases()) {
  describe(`the command line prints and exits as that of ${release.name} did`, () => {
    for (const [title, released] of Object.entries(release.read('commands.json'))) {
      it(title, async () => assertNone(unexplained(released, await runCommand(runCli, release, title), `${title} `)));
    }
  });
}
