/** Totals sessions by day, model, project, session and tool. */
import { sumOf } from '../../accounting/tokens/apportion.ts';
import { plural } from '../../text/format.ts';
import { dayOf } from '../../text/days.ts';
import { byWaste, sumWaste } from '../findings/finding.ts';
import type { CountedCall, SpendSession } from './sessions.ts';
import type {
  RecurringFinding,
  SessionGroup,
  SpendFilter,
  SpendGroup,
  SpendReport,
  SpendTotals,
  ToolGroup,
} from './views.ts';

const LISTED_MODELS = 3;

export function reportSpend(sessions: SpendSession[], filter: SpendFilter): SpendReport {
  const { since = '', until = '~' } = filter;
  const isWanted = (day: string, model: string) => day >= since && day <= until && (filter.model ?? model) === model;
  const totals = emptyTotals();
  const [days, models, projects] = [new Groups(), new Groups(), new Groups()];
  const modelsByDay = new Map<string, Map<string, number>>();
  const shown = new Map<SpendSession, SessionGroup>();

  for (const session of sessions) {
    const { id, path, title, project, agent } = session;
    if ((filter.project ?? project) !== project) continue;
    const own: SessionGroup = { key: path ?? id, ...emptyTotals(), id, title, project, agent, lastAt: 0 };
    for (const call of session.calls) {
      const [day, model] = [dayOf(call[1]), call[2]];
      if (!isWanted(day, model)) continue;
      for (const sum of [totals, own, days.at(day), models.at(model), projects.at(project)]) addCall(sum, call);
      const costs = modelsByDay.get(day) ?? new Map<string, number>();
      modelsByDay.set(day, costs.set(model, (costs.get(model) ?? 0) + (call[7] ?? 0)));
      own.lastAt = Math.max(own.lastAt, call[1]);
      shown.set(session, own);
    }
  }

  const inRange = [...shown.keys()];
  const digested = inRange.filter(({ digest }) => digest);
  const model = [...models.values()].sort(byCost);
  return {
    totals,
    day: [...days.values()]
      .sort((a, b) => (a.key < b.key ? -1 : 1))
      .map((day) => ({ ...day, models: [...(modelsByDay.get(day.key) ?? [])] })),
    model,
    allModels: rankModels(sessions),
    project: [...projects.values()].sort(byCost),
    session: [...shown.values()].sort(byCost),
    tool: sumTools(digested, isWanted),
    findings: sumFindings(digested),
    takenApart: { sessions: digested.length, of: inRange.length },
    // A session of which nothing could be read has no day to be left out by.
    notes: notesOn([...inRange, ...sessions.filter(({ calls }) => calls.length === 0)], model),
  };
}

class Groups<Group extends SpendGroup = SpendGroup> extends Map<string, Group> {
  at(key: string): Group {
    const group = this.get(key) ?? ({ key, ...emptyTotals() } as Group);
    this.set(key, group);
    return group;
  }
}

function emptyTotals(): SpendTotals {
  return { calls: 0, input: 0, cacheRead: 0, cacheWrite: 0, output: 0, cost: 0, unpriced: 0 };
}

function addCall(sum: SpendTotals, [, , , input, cacheRead, cacheWrite, output, usd, kind]: CountedCall): void {
  if (kind !== 'image') sum.calls += 1;
  sum.input += input;
  sum.cacheRead += cacheRead;
  sum.cacheWrite += cacheWrite;
  sum.output += output;
  if (usd === null) sum.unpriced += 1;
  else sum.cost += usd;
}

function byCost(a: SpendTotals, b: SpendTotals): number {
  return b.cost - a.cost || b.input - a.input;
}

function rankModels(sessions: SpendSession[]): string[] {
  const models = new Groups();
  for (const { calls } of sessions) for (const call of calls) addCall(models.at(call[2]), call);
  return [...models.values()].sort(byCost).map(({ key }) => key);
}

function sumTools(sessions: SpendSession[], isWanted: (day: string, model: string) => boolean): ToolGroup[] {
  const tools = new Groups<ToolGroup>();
  const most = new Map<string, number>();
  for (const { id: sessionId, digest } of sessions) {
    const used = new Set<string>();
    for (const [day, model, tool, calls, input, cacheRead, cacheWrite, usd] of digest?.tools ?? []) {
      if (!isWanted(day, model)) continue;
      used.add(tool);
      const sum = tools.at(tool);
      sum.calls += calls;
      sum.input += input;
      sum.cacheRead += cacheRead;
      sum.cacheWrite += cacheWrite;
      if (usd === null) sum.unpriced += calls;
      else sum.cost += usd;
    }
    for (const { tool, usd, call, selection } of digest?.costliestResults ?? []) {
      if (!used.has(tool) || (usd ?? 0) <= (most.get(tool) ?? -1)) continue;
      most.set(tool, usd ?? 0);
      tools.at(tool).costliest = { sessionId, call, selection };
    }
  }
  return [...tools.values()].sort(byCost);
}

/** A finding is about a whole session, so it counts whole where any of the session is in the range. */
function sumFindings(sessions: SpendSession[]): RecurringFinding[] {
  const all = sessions.flatMap(
    ({ id: sessionId, digest }) => digest?.findings.map((each) => ({ ...each, sessionId, partial: false })) ?? [],
  );
  all.sort(byWaste);
  const findings = [...Map.groupBy(all, ({ id }) => id).values()].flatMap((alike): RecurringFinding[] => {
    const [worst] = alike;
    if (!worst) return [];
    const { id, title, advice, sessionId, call, selection } = worst;
    const { tokens, usd: cost } = sumWaste(alike);
    return [{ id, title, advice, sessions: alike.length, tokens, cost, costliest: { sessionId, call, selection } }];
  });
  return findings.sort((a, b) => (b.cost ?? 0) - (a.cost ?? 0) || b.sessions - a.sessions);
}

function notesOn(sessions: SpendSession[], models: SpendGroup[]): string[] {
  const unpriced = models.filter((group) => group.unpriced > 0);
  const names =
    unpriced
      .slice(0, LISTED_MODELS)
      .map(({ key }) => key)
      .join(', ') + (unpriced.length > LISTED_MODELS ? ' and more' : '');
  const notes: [count: number, words: (count: number) => string][] = [
    [
      sumOf(unpriced, (group) => group.unpriced),
      (count) => `The cost leaves out ${plural(count, 'call')} with no known price or usage (${names}).`,
    ],
    [
      sumOf(sessions, ({ unread }) => unread),
      (count) =>
        `Not counted: ${plural(count, 'line or request', 'lines or requests')} that could not be read, and may have been billed.`,
    ],
    [
      sumOf(sessions, ({ short }) => short ?? 0),
      (count) =>
        `The output and its cost may be too low, as ${plural(count, 'answer was', 'answers were')} logged before the final count.`,
    ],
    [
      sumOf(sessions, ({ replayed }) => replayed ?? 0),
      (count) => `Left out: ${plural(count, 'replayed call')}, which cost nothing.`,
    ],
    [
      sumOf(sessions, ({ scripted }) => Number(scripted ?? false)),
      (count) => `The figures hold ${plural(count, 'scripted session')}, for which nobody paid.`,
    ],
  ];
  return notes.flatMap(([count, words]) => (count > 0 ? words(count) : []));
}
