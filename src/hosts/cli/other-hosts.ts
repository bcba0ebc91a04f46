import { join } from 'node:path';
import type { Command } from 'commander';
import { installDir } from '../../runtime/paths.ts';

const HOSTS = [
  ['mcp', 'mcp', "answer a coding assistant's questions about your runs, as a read-only MCP server on stdio"],
  ['dap', 'debug', 'stop, change and restart an agent at its model calls, as a debug adapter on stdio'],
] as const;

/** Each is a host of its own, so it is started and not imported. The launcher goes straight to them. */
export function registerOtherHosts(program: Command): void {
  for (const [name, folder, description] of HOSTS) {
    const file = import.meta.filename.endsWith('.ts') ? `src/hosts/${folder}/main.ts` : `dist/node/${name}.mjs`;
    program.command(name, description, { executableFile: join(installDir(), file) });
  }
}
