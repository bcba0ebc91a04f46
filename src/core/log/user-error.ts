export type UserErrorCode =
  | 'invalid'
  | 'not-found'
  /** Somebody else got there first: a gate already decided, a file changed since it was read. */
  | 'conflict'
  | 'busy'
  | 'unavailable'
  | 'storage';

/** A failure that is not a bug. Its message is one line, fit to show as it is, and the CLI exits with 2. */
export class UserError extends Error {
  readonly code: UserErrorCode;

  constructor(code: UserErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.name = 'UserError';
    this.code = code;
  }
}

/** The work was tried. A daemon that passed the action on takes any other `unavailable` for an owner that has gone. */
export class FinalError extends UserError {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
