import type { Grouping, SpendFilter, SpendReport } from './views.ts';

export const COSTLIEST_SESSIONS = 5;

/** What `spend` answers, on the command line and over MCP. Programs read it, so fields are added and never changed. */
export function spendJson(report: SpendReport, { by, since, until }: SpendFilter & { by: Grouping }) {
  const { totals, session, findings, takenApart, notes } = report;
  const groups = report[by].map((group) => ({ ...group, models: undefined, costliest: undefined }));
  return {
    by,
    since,
    until,
    totals,
    groups,
    costliest: session.slice(0, COSTLIEST_SESSIONS),
    findings: findings.map(({ costliest: { sessionId, call }, ...finding }) => ({
      ...finding,
      costliest: { id: sessionId, call },
    })),
    takenApart,
    notes,
  };
}
