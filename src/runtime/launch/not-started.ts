import { UserError } from '../../core/log/user-error.ts';

/** `code` is the system's, where it gave one. */
export function notStarted(program: string, code: string | undefined): UserError {
  const reason = code === 'ENOENT' ? 'there is no such program' : (code ?? 'it did not start');
  return new UserError('not-found', `Cannot run "${program}": ${reason}.`);
}
