import { unreadOf } from '../../core/accounting/bill/unread.ts';
import { findingsOf } from '../../core/answers/findings/findings.ts';
import { reportBreakdowns, reportTime } from '../../core/answers/inspect/overview.ts';
import { reportCall, reportFinding, reportTotals } from '../../core/answers/inspect/report.ts';
import type { SessionIndex } from '../../core/session/session-index.ts';
import { struckOf } from '../../core/session/struck.ts';
import { terminalJson } from './terminal-text.ts';

/** One call to a line, made as it is printed: the rows of a long conversation grow with its square. */
export function* inspectionJson(index: SessionIndex): Generator<string> {
  yield index.created?.scripted ? '{"scripted":true,"calls":[' : '{"calls":[';
  for (const call of index.calls) yield `${call.number > 1 ? ',' : ''}\n${terminalJson(reportCall(index, call))}`;
  const findings = findingsOf(index).findings.map((finding) => `\n${terminalJson(reportFinding(finding))}`);
  yield `\n],"findings":[${findings.join(',')}\n],`;
  yield `\n"breakdown":${terminalJson(reportBreakdowns(index))},\n"time":${terminalJson(reportTime(index))},`;
  const struck = struckOf(index);
  if (struck.length > 0) yield `\n"struck":${terminalJson(struck)},`;
  yield `\n"totals":${terminalJson(reportTotals(index))},\n"unread":${terminalJson(unreadOf(index, true))}}\n`;
}
