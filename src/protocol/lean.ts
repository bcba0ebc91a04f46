import { PARTS, type Part } from '../log/config.ts';

/** The lean harness, as the `parts` of a config patch: every part is off, so that a request fits a small window. */
export const LEAN_PARTS = Object.fromEntries(PARTS.map((part) => [part, false])) as Record<Part, boolean>;
