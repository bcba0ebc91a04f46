import { type Command, InvalidArgumentError } from 'commander';
import type { PriceOverrides } from '../../core/log/price-overrides.ts';
import type { Limits } from './check-limits.ts';
import { readPrices, type ReadLog, withLog } from './read-log.ts';
import { tell, terminalLine } from './terminal-text.ts';

const DECIMAL = /^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

export function registerCheck(program: Command): void {
  program
    .command('check')
    .description('hold a session, recording, HAR file or VCR cassette to a budget; exits with 1 on a breach')
    .argument('<file-or-id>', "the file to read, or a stored session's id")
    .option('--max-cost <usd>', 'the most that all calls may cost together', parseUsd)
    .option('--max-input <tokens>', 'the most input tokens over all calls, cached ones included', parseTokens)
    .option('--max-call-input <tokens>', 'the most input tokens in any one call', parseTokens)
    .option('--min-cache <share>', 'the least share of the input read from the cache: 0.8 or 80%', parseShare)
    .option('--allow-unread', 'pass although some spending could not be read, and hold the rest to the limits')
    .option('--prices <file>', 'JSON of prices by model, as in the setting agentXray.prices')
    .action(check);
}

async function check(source: string, { prices: pricesFile, ...limits }: Limits & { prices?: string }): Promise<void> {
  const prices = await readPrices(pricesFile);
  await withLog(source, (log) => report(log, prices, limits));
}

async function report(log: ReadLog, prices: PriceOverrides, limits: Limits): Promise<void> {
  const { SessionIndex } = await import('../../core/session/session-index.ts');
  const { checkLimits } = await import('./check-limits.ts');
  const index = SessionIndex.of(log, prices);
  for (const event of index.events) {
    if (event.kind === 'gap' || (event.kind === 'notice' && event.level === 'warning')) tell(event.message);
  }

  const results = checkLimits(index, limits);
  for (const { holds, text } of results) console.log(`${holds ? 'ok  ' : 'FAIL'}  ${terminalLine(text)}`);
  if (results.some(({ holds }) => !holds)) process.exitCode = 1;
}

function decimal(text: string): number {
  return DECIMAL.test(text) ? Number(text) : Number.NaN;
}

function parseUsd(text: string): number {
  const usd = decimal(text);
  if (Number.isFinite(usd)) return usd;
  throw new InvalidArgumentError('Give an amount in US dollars, such as 0.25.');
}

function parseTokens(text: string): number {
  const tokens = decimal(text);
  if (Number.isSafeInteger(tokens)) return tokens;
  throw new InvalidArgumentError('Give a whole number of tokens, such as 200000.');
}

function parseShare(text: string): number {
  const share = text.endsWith('%') ? decimal(text.slice(0, -1)) / 100 : decimal(text);
  if (share <= 1) return share;
  throw new InvalidArgumentError('Give a share from 0 to 1, such as 0.8, or a percentage, such as 80%.');
}
