import { join } from 'node:path';
import type { Command } from 'commander';
import { installDir } from '../../runtime/paths.ts';

/** The server is a host of its own, so it is started and not imported. The launcher goes straight to it. */
export function registerMcp(program: Command): void {
  const file = import.meta.filename.endsWith('.ts') ? 'src/hosts/mcp/main.ts' : 'dist/node/mcp.mjs';
  program.command('mcp', "answer a coding assistant's questions about your runs, as a read-only MCP server on stdio", {
    executableFile: join(installDir(), file),
  });
}
