import { runCli } from '../../support/cli.ts';
import { callCli } from '../../support/cli-in-process.ts';
import { runCommand } from './command-runs.ts';
import { assertNone, unexplained } from './corrections.ts';
import { releases } from './releases.ts';

const ranBuilt = new Set<string>();

/** The first use of a command runs the built CLI, and later ones spare its start. */
function cli(args: string[], options) {
  if (ranBuilt.has(args[0]) && /^(inspect|export|check|sessions)$/.test(args[0])) return callCli(args, options);
  ranBuilt.add(args[0]);
  return runCli(args, options);
}

for (const release of releases()) {
  describe(`the command line prints and exits as that of ${release.name} did`, () => {
    for (const [title, released] of Object.entries(release.read('commands.json'))) {
      it(title, async () => assertNone(unexplained(released, await runCommand(cli, release, title), `${title} `)));
    }
  });
}
