// Built to dist/worker.cjs, the file that `new Worker` starts. Messages wait in the port until the module listens.
import { silenceSqliteWarning } from './sqlite-warning.mjs';

silenceSqliteWarning();
void import('./node/worker.mjs');
