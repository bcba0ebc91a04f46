import { UserError } from '../../core/log/user-error.ts';

const ENDPOINT = /\/(chat\/completions|responses|v1\/messages)$/;

/** The one spelling of a base URL. Errors do not quote it, since it may hold the very secret they object to. */
export function normalizeBaseUrl(text: string, what = 'The base URL', example = 'https://api.openai.com/v1'): string {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UserError('invalid', `${what} must start with http:// or https://, as in ${example}.`);
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError(
      'invalid',
      `${what} must have no user name, password, query or fragment. Give a key separately.`,
    );
  }
  // People often paste the endpoint from an example, to which the SDK would add the endpoint again.
  return url.origin + url.pathname.replace(/\/+$/, '').replace(ENDPOINT, '');
}
