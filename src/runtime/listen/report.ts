/** What `listen` tells the process that forked it, as an editor window does. */
export type ListenReport =
  /** `isOwn` is false while another listener has the port. */
  { type: 'ready'; variables: Record<string, string>; isOwn: boolean } | { type: 'warning'; message: string };

export function envFileOf(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}
