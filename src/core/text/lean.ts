import { PARTS, type Part, type SessionConfig } from '../log/config.ts';

const everyPart = (isOn: boolean) => Object.fromEntries(PARTS.map((part) => [part, isOn])) as Record<Part, boolean>;

/** The lean harness, as the `parts` of a config patch: every part is off, so that a request fits a small window. */
export const LEAN_PARTS = everyPart(false);
export const FULL_PARTS = everyPart(true);

export function isLean(config: SessionConfig | undefined): boolean {
  return config !== undefined && PARTS.every((part) => !config.parts[part]);
}
