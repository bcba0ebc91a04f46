import { COSTLIEST_SESSIONS, spendJson } from '../../core/answers/spend/json.ts';
import { reportSpend } from '../../core/answers/spend/report.ts';
import type { SpendSession } from '../../core/answers/spend/sessions.ts';
import type { Grouping, SpendReport } from '../../core/answers/spend/views.ts';
import { UserError } from '../../core/log/user-error.ts';
import { CODING_AGENTS, type CodingAgent } from '../../core/text/coding-agents.ts';
import { findNamedSources, findOwnSources, type Sources } from '../../runtime/logs/find-sources.ts';
import { standardFolders } from '../../runtime/logs/folders.ts';
import { LogIndex } from '../../runtime/logs/log-index.ts';
import { type Progress, SpendReader } from '../../runtime/logs/spend-reader.ts';
import { kernelHome } from '../../runtime/paths.ts';
import { openStoreToRead } from '../../runtime/store/open-store.ts';
import type { Store } from '../../runtime/store/store.ts';
import { readPrices } from './read-log.ts';
import { findingsText, spendText } from './spend-text.ts';
import { tell, terminalJson } from './terminal-text.ts';

const FEW_CALLS = 2000;
const QUIET_MS = 1000;
/** In a pipe, each report of progress is a line that stays. */
const LOGGED_EVERY_MS = 10_000;

export interface SpendOptions {
  since?: string;
  until?: string;
  by: Grouping;
  json?: boolean;
  prices?: string;
  findings?: number;
  allow?: CodingAgent[];
  revoke?: CodingAgent[];
}

export async function runSpend(paths: string[], options: SpendOptions): Promise<void> {
  const { since, until, by, json } = options;
  if (since && until && since > until) throw new UserError('invalid', `--since ${since} is after --until ${until}.`);
  const prices = await readPrices(options.prices);
  const home = kernelHome(process.env);
  const index = new LogIndex(home);
  let opened: Store | undefined;
  const store = () => (opened ??= openStoreToRead(home));
  const progress = createProgress();
  try {
    changePermissions(index, options);
    if (options.revoke && !options.allow && paths.length === 0 && !json) return;
    const sources =
      paths.length > 0 ? findNamedSources(paths, index, store) : findOwnSources(index, store(), process.env);
    const reader = new SpendReader({ index, prices, store, onProgress: progress.show });
    const { sessions, notes } = await reader.count(sources);
    const makeReport = (): SpendReport => {
      progress.clear();
      const report = reportSpend(sessions, { since, until });
      return { ...report, notes: [...report.notes, ...notes] };
    };
    let report = makeReport();
    // The table need not wait for the findings.
    if (!json && by !== 'tool') process.stdout.write(spendText(report, by));

    // On a terminal there is the table to read meanwhile, but a pipe's reader waits for all of it.
    const isWorthWaiting = process.stdout.isTTY || report.totals.calls <= FEW_CALLS;
    const count = by === 'tool' ? Infinity : (options.findings ?? (!json && isWorthWaiting ? COSTLIEST_SESSIONS : 0));
    const chosen = new Set(report.session.slice(0, count).map(({ id }) => id));
    if (chosen.size > 0) {
      await reader.takeApart(sessions.filter(({ id }) => chosen.has(id)));
      report = makeReport();
    }
    if (json) console.log(terminalJson(spendJson(report, options), 2));
    else process.stdout.write((by === 'tool' ? spendText(report, by) : '') + findingsText(report));
    if (!json && report.day.length === 0) console.log(whyEmpty(sources, sessions));
    for (const note of report.notes) tell(note);
    if (paths.length === 0 && index.allowed().length === 0) {
      tell(
        "No coding agent's logs were read. Allow that with --allow claude-code, codex, gemini-cli, pi or all, or name a folder.",
      );
    }
  } finally {
    progress.clear();
    index.dispose();
    opened?.dispose();
  }
}

function whyEmpty({ files, stored }: Sources, sessions: SpendSession[]): string {
  const days = reportSpend(sessions, {}).day.map(({ key }) => key);
  if (days.length > 0)
    return `There are no calls in that range. The first was on ${days[0]}, and the last on ${days.at(-1)}.`;
  return files.length + stored.length > 0
    ? 'Nothing that was read holds a call.'
    : 'No logs, recordings or sessions were found.';
}

function changePermissions(index: LogIndex, { allow = [], revoke = [] }: SpendOptions): void {
  for (const agent of allow) {
    index.allow(agent, true);
    const folders = standardFolders(agent, process.env).join(' and ');
    tell(
      `${CODING_AGENTS[agent].name}'s logs in ${folders} are read from now on. To take that back: --revoke ${agent}`,
    );
  }
  for (const agent of revoke) {
    index.allow(agent, false);
    tell(`${CODING_AGENTS[agent].name}'s logs are no longer read, and their counts are forgotten.`);
  }
}

function createProgress() {
  const { isTTY } = process.stderr;
  let [nextAt, isShown] = [performance.now() + (isTTY ? QUIET_MS : LOGGED_EVERY_MS), false];
  return {
    show: ({ step, done, total }: Progress) => {
      if (performance.now() < nextAt) return;
      const line = `${step === 'counting' ? 'Counting' : 'Taking sessions apart'}: ${done} of ${total}. Ctrl-C stops, and keeps what is done.`;
      if (isTTY) process.stderr.write(`\r\u001b[K${line.slice(0, (process.stderr.columns || 80) - 1)}`);
      else tell(line);
      [nextAt, isShown] = [isTTY ? 0 : performance.now() + LOGGED_EVERY_MS, isTTY];
    },
    clear() {
      if (isShown) process.stderr.write('\r\u001b[K');
      isShown = false;
    },
  };
}
