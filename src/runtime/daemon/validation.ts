import type { z } from 'zod';
import { UserError } from '../../core/log/user-error.ts';

/** Finds an action or a query by a name that came from a client. */
export function lookUp<Entry>(table: Record<string, Entry>, name: unknown, what: 'action' | 'query'): Entry {
  const entry = typeof name === 'string' && Object.hasOwn(table, name) ? table[name] : undefined;
  if (entry === undefined) throw new UserError('invalid', `There is no ${what} called "${String(name).slice(0, 80)}".`);
  return entry;
}

export function parseParams<Schema extends z.ZodType>(name: string, schema: Schema, params: unknown): z.output<Schema> {
  let parsed: z.ZodSafeParseResult<z.output<Schema>>;
  try {
    parsed = schema.safeParse(params ?? {});
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new UserError('invalid', `${name}: the parameters are nested too deeply.`, { cause: error });
  }
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.map(String).join('.')}: ${message}` : message));
  throw new UserError('invalid', `${name}: ${causes.join('; ').slice(0, 400)}`);
}

/** Whether a session's query will take an answer from the start of the log, rather than wait for all of it. */
export function isEarly(params: unknown): boolean {
  return (params as { early?: unknown } | null)?.early === true;
}
