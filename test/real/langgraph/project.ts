/** A Python LangGraph project as its owner would have it: a .venv, and a .env that names the model's server. */
import { copyFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from '../support/programs.ts';

const graphs = ['motto', 'joke', 'counter', 'research', 'stock'].map((name) => [name, `./graphs.py:${name}`]);

export const PYTHON_CONFIG = JSON.stringify({ dependencies: ['.'], graphs: Object.fromEntries(graphs), env: '.env' });

export function installPythonProject(folder: string, baseUrl: string): void {
  writeFileSync(join(folder, 'langgraph.json'), PYTHON_CONFIG);
  writeFileSync(join(folder, '.env'), `MODELS=${baseUrl}\nOPENAI_BASE_URL=\${MODELS}\nOPENAI_API_KEY=scripted-key\n`);
  copyFileSync(join(import.meta.dirname, 'graphs.py'), join(folder, 'graphs.py'));
  symlinkSync(installed('agents'), join(folder, '.venv'));
}
