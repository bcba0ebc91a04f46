// A lockfile must work with whichever registry a user has set, so it holds no download addresses.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { listFiles, readJson, root } from './lib/project.mjs';

function npmFaults(file) {
  return Object.entries(readJson(file).packages)
    .filter(([, { resolved }]) => resolved !== undefined)
    .map(([path]) => `${path} has a download address. Run \`npm install\` with this project's .npmrc to drop it.`);
}

function pythonFaults(file) {
  const lines = readFileSync(resolve(root, file), 'utf8').split('\n');
  return lines.flatMap((line, at) =>
    line.includes('://') ? `${file}:${at + 1} has a download address. Remove it.` : [],
  );
}

const named = process.argv.slice(2);
const files = named.length > 0 ? named : ['package-lock.json', ...listFiles('test/real/python', '.txt', [])];
for (const fault of files.flatMap((file) => (file.endsWith('.txt') ? pythonFaults(file) : npmFaults(file)))) {
  console.error(fault);
  process.exitCode = 1;
}
