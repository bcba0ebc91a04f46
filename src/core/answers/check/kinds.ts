/**
 * Every kind of finding, for `check --fail-on`. It is apart from the finders, which are slow to load, and a test fails
 * while one of them makes a kind that is not here.
 */
export const FINDING_KINDS = [
  'broken-cache',
  'cut-output',
  'duplicate-content',
  'forgetting',
  'full-window',
  'repeated-requests',
  'repeated-tool-calls',
  'resent-results',
  'unused-schemas',
] as const;

export type FindingKind = (typeof FINDING_KINDS)[number];
