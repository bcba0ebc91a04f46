/**
 * How far the estimate of input tokens is from the bill, beside the rule of four characters a token. The calls come
 * from projects that the estimate was not fitted on, so nothing here may be used to choose a rule or a constant.
 */
import { corpusDir } from '../support/corpus.ts';
import { errorPercent, estimateOf, p90, readBilledCalls } from '../support/billed-calls.ts';
import { median, report } from './report.ts';

const dir = corpusDir('estimates');
if (!dir) console.log('  Skipped: needs the estimates corpus (set AGENT_XRAY_CORPUS).');

for (const [provider, calls] of dir ? readBilledCalls(dir, 'check') : []) {
  const ours = calls.map((call) => errorPercent(estimateOf(call), call));
  const byChars = calls.map((call) => errorPercent(JSON.stringify(call.request).length / 4, call));
  for (const { label, statistic, atMost } of [
    { label: 'median', statistic: median, atMost: 1 },
    { label: 'p90', statistic: p90, atMost: 8 },
  ]) {
    const detail = `${calls.length} calls; characters/4 is off by ${statistic(byChars).toFixed(0)}%`;
    report(`${provider} estimate, ${label} error`, statistic(ours), { unit: '%', atMost, detail });
  }
}
