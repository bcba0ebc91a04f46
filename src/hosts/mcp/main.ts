/** `agent-xray mcp`. It is a program of its own, which the launcher and the command line start. */
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { Command, Option } from 'commander';
import { messageOf } from '../../core/log/user-error.ts';
import { oneLine } from '../../core/text/format.ts';
import { readPricesFile } from '../../runtime/prices-file.ts';
import { Runs } from './runs.ts';
import { createServer } from './server.ts';

const BAD_USAGE = 2;

/** Stdout carries only the protocol. */
function tell(message: string): void {
  process.stderr.write(`agent-xray: ${oneLine(message, Infinity)}\n`);
}

const command = new Command('agent-xray mcp')
  .description("Answer a coding assistant's questions about your runs, as a read-only MCP server on stdio.")
  .option('--prices <file>', 'JSON of prices by model, as in the setting agentXray.prices')
  .addOption(new Option('--editor-prices', 'use that setting, as the editor last stored it').conflicts('prices'))
  .configureOutput({ outputError: (text) => tell(text.replace(/^error: /, '')) })
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : BAD_USAGE));
const { prices: pricesFile, editorPrices } = command.parse().opts<{ prices?: string; editorPrices?: boolean }>();

const prices =
  pricesFile === undefined
    ? {}
    : await readPricesFile(pricesFile).catch((error: unknown) => command.error(messageOf(error)));

// The client has gone.
process.stdout.on('error', () => process.exit());
process.stderr.on('error', () => {});

await createServer(new Runs(process.env, editorPrices ? 'editor' : prices), tell).connect(new StdioServerTransport());
