/** Where a session's browser finds the session's files. No name under .invalid resolves, so nothing else finds them. */
export const OWN_HOST = 'agent-files.invalid';
export const OWN_ORIGIN = `https://${OWN_HOST}`;

export function isOwnUrl(url: string): boolean {
  return url.toLowerCase().startsWith(OWN_ORIGIN) && /^([/?#]|$)/.test(url.slice(OWN_ORIGIN.length));
}
