/** Which network proxy the environment names for a URL. The agent that connects applies `NO_PROXY`. */
import { UserError } from '../../core/log/user-error.ts';

const LOOPBACK = /^(?:(?:.+\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$/;

export interface NetworkProxy {
  variable: string;
  /** It may hold a password, so no message quotes it. */
  url: string;
  exempt: string;
}

export function findNetworkProxy({ protocol, hostname }: URL, env: NodeJS.ProcessEnv): NetworkProxy | undefined {
  const name = protocol.replace(':', '_proxy');
  const variable = [name, name.toUpperCase()].find((each) => env[each]?.trim());
  const exempt = env.no_proxy || env.NO_PROXY || '';
  if (variable === undefined || exempt === '*' || LOOPBACK.test(hostname)) return undefined;
  const value = env[variable]?.trim() ?? '';
  const url = URL.parse(value.includes('://') ? value : `http://${value}`);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return { variable, url: url.href, exempt };
  throw new UserError('invalid', `${variable} must be the URL of an HTTP proxy, such as http://proxy.example:3128`);
}
