/** Real requests with the input that was billed for them, which the estimate is fitted on and checked against. */
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { layOut } from '../../src/core/accounting/rows/layout.ts';
import { PieceTable } from '../../src/core/accounting/rows/pieces.ts';
import { chooseFraming } from '../../src/core/accounting/tokens/choose-framing.ts';
import { findApi } from '../../src/core/calls/apis.ts';

interface BilledCall {
  api: string;
  url: string;
  request: object;
  input: number;
}

const PROVIDERS = { OpenAI: /^openai/, Anthropic: /^anthropic/, Gemini: /^gemini/ };

/** By provider. Anthropic and Google also answer in OpenAI's format, so their hosts decide before the API does. */
export function readBilledCalls(dir: string, file: 'fit' | 'check'): [string, BilledCall[]][] {
  const lines = readFileSync(join(dir, `${file}.jsonl`), 'utf8').split('\n');
  const calls = lines.filter(Boolean).map((line): BilledCall => JSON.parse(line));
  const apiOf = ({ api, url }: BilledCall) =>
    url.includes('anthropic.com') ? 'anthropic' : url.includes('generativelanguage.') ? 'gemini' : api;
  return Object.entries(PROVIDERS).map(([name, api]) => [name, calls.filter((call) => api.test(apiOf(call)))]);
}

export function estimateOf({ url, request: body }: Pick<BilledCall, 'url' | 'request'>): number {
  const reader = findApi('POST', url);
  assert(reader, `${url} is no model call`);
  const request = reader.readRequest(url, Buffer.from(JSON.stringify(body)));
  return layOut({ request, framing: chooseFraming(request, url), table: new PieceTable() }).estimate;
}

export function errorPercent(estimate: number, { input }: BilledCall): number {
  return (100 * Math.abs(estimate - input)) / input;
}

export function p90(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(0.9 * values.length) - 1] ?? Number.NaN;
}
