/** How far the estimate of input tokens is from the bill, on real calls, beside the rule of four characters a token. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { layoutOf } from '../../src/core/accounting/rows/layouts.ts';
import { SessionIndex } from '../../src/core/session/session-index.ts';
import { importFile } from '../../src/sources/files/read-file.ts';
import { corpusDir } from '../support/corpus.ts';
import { median, report } from './report.ts';

const PROVIDERS = [
  { name: 'OpenAI', host: /(api\.openai|openai\.azure)\.com/, model: /^(gpt|o\d)/, medianAtMost: 1, p90AtMost: 8 },
  { name: 'Anthropic', host: /api\.anthropic\.com/, model: /^claude/, medianAtMost: 6 },
  { name: 'Gemini', host: /googleapis\.com/, model: /gemini/, medianAtMost: 8 },
];

/** Only then is all of the billed input in the request, as text. */
function isTextOnly(request, response) {
  const parts = request.messages
    .flatMap((message) => message.parts)
    .flatMap((part) => (part.type === 'tool-result' ? part.content : [part]));
  const hasHostedTools = response.ranHostedTools || request.tools.some((tool) => tool.hosted);
  return !request.held && !hasHostedTools && parts.every(({ type }) => type === 'text' || type === 'tool-call');
}

/** By request body, since recordings repeat calls. */
async function readSamples(dir) {
  const samples = new Map();
  for (const name of readdirSync(dir).filter((file) => /\.(yaml|har)(\.gz)?$/.test(file))) {
    const index = SessionIndex.of(await importFile(join(dir, name)));
    for (const call of index.calls) {
      const { usage, model } = call.response;
      const { url, body } = call.exchange;
      if (!usage || !isTextOnly(index.requestOf(call), call.response)) continue;
      const json = JSON.stringify(JSON.parse(index.readText(body)));
      const errorOf = (guess) => (100 * Math.abs(guess - usage.input)) / usage.input;
      const { estimate } = layoutOf(index, call);
      samples.set(json, { url, model, ours: errorOf(estimate), byChars: errorOf(json.length / 4) });
    }
  }
  return [...samples.values()];
}

function p90(values) {
  return values.toSorted((a, b) => a - b)[Math.ceil(0.9 * values.length) - 1];
}

const dir = corpusDir('wire');
const samples = dir ? await readSamples(dir) : [];
if (!dir) console.log('  Skipped: needs the wire corpus (set AGENT_XRAY_CORPUS).');

for (const { name, host, model, medianAtMost, p90AtMost } of dir ? PROVIDERS : []) {
  const own = samples.filter((sample) => host.test(sample.url) && model.test(sample.model));
  for (const { label, statistic, atMost } of [
    { label: 'median', statistic: median, atMost: medianAtMost },
    { label: 'p90', statistic: p90, atMost: p90AtMost },
  ]) {
    const detail = `${own.length} calls; characters/4 is off by ${statistic(own.map((s) => s.byChars)).toFixed(0)}%`;
    report(`${name} estimate, ${label} error`, statistic(own.map((sample) => sample.ours)), {
      unit: '%',
      atMost,
      detail,
    });
  }
}
