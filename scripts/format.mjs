// npm run format
import { handOver } from './lib/processes.mjs';
import { binOf, root } from './lib/project.mjs';
import { ensurePackages } from './lib/setup.mjs';

await ensurePackages();
handOver(process.execPath, [binOf('@biomejs/biome', 'biome'), 'format', '--write'], { cwd: root });
