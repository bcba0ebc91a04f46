// The lockfile must work with whichever registry a user has set, so it holds hashes and no download addresses.
import { readJson } from './lib/project.mjs';

const { packages } = readJson(process.argv[2] ?? 'package-lock.json');
for (const [path, { resolved }] of Object.entries(packages)) {
  if (resolved === undefined) continue;
  console.error(`${path} has a download address. Run \`npm install\` with this project's .npmrc to drop it.`);
  process.exitCode = 1;
}
