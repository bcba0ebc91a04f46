import { z } from 'zod';
import type { SessionIndex } from '../session/session-index.ts';

/** Gives another session's index, for a query that is about two. */
export type OpenIndex = (sessionId: string) => SessionIndex;

/** A read of one session. Its result is a small view model that survives JSON. */
export function defineQuery<Shape extends z.ZodRawShape, Result>(
  shape: Shape,
  run: (index: SessionIndex, params: z.output<z.ZodObject<Shape>>, open: OpenIndex) => Result,
) {
  return { params: z.object(shape), run };
}
