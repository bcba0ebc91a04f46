#!/usr/bin/env node
// Built to dist/cli.cjs, the `agent-xray` command. It must start on a Node that is too old to run the rest.
import { join } from 'node:path';
import { cacheDir, findNode, MINIMUM_NODE } from '../lib/locations.mjs';
import { handOver } from '../lib/processes.mjs';
import { runCached } from './run-cached.mjs';

/** They are in the bundle that scripts/lib/inspect-bundle.mjs makes. Each runs other code, so each has its own cache. */
const READING_COMMANDS = ['inspect', 'show', 'why', 'whatif', 'compare', 'check', 'spend'];

const node = findNode();
if (node === process.execPath) {
  const [command, ...rest] = process.argv.slice(2);
  if (READING_COMMANDS.includes(command) && !rest.includes('--help') && !rest.includes('-h')) {
    // Not in the shared temporary folder, where another user could put code.
    runCached(join(__dirname, 'inspect.cjs'), join(cacheDir(), 'compiled', command));
  } else if (command === 'mcp' || command === 'dap') {
    process.argv.splice(2, 1);
    void (command === 'mcp' ? import('./node/mcp.mjs') : import('./node/dap.mjs'));
  } else {
    void import('./node/cli.mjs');
  }
} else if (node) {
  handOver(node, process.argv.slice(1));
} else {
  console.error(
    `agent-xray needs Node.js ${MINIMUM_NODE} or later, not ${process.versions.node}: install it from https://nodejs.org.`,
  );
  process.exitCode = 2;
}
