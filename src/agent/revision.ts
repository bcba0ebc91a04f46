/**
 * What the harness sends is matched against recordings, so every change to it belongs to a revision, and a replay
 * runs at the revision that its recording names. docs/sessions.md lists what each one changed.
 */
export const REVISION = 2;

export function revisionOf(settings: { revision: number } | undefined): number {
  return settings?.revision ?? 1;
}
