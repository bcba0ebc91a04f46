/** Which network proxy the environment names for a URL. Whoever connects applies `NO_PROXY`. */
import { BlockList, isIP } from 'node:net';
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

/** Reads `NO_PROXY` as curl and Python do: a name covers its subdomains, and an entry may have a port or be a subnet. */
export function isExempt({ host, port }: { host: string; port: number }, exempt: string): boolean {
  return exempt
    .toLowerCase()
    .split(/[\s,]+/)
    .some((entry) => {
      if (entry.includes('/')) return isInSubnet(host, entry);
      const [, name = entry, ownPort = port] =
        /^(?:\*?\.|\[)?([^:\]]+|[\da-f:]+(?=\]))\]?(?::(\d+))?$/.exec(entry) ?? [];
      return entry === '*' || (name !== '' && Number(ownPort) === port && `.${host}`.endsWith(`.${name}`));
    });
}

function isInSubnet(host: string, subnet: string): boolean {
  const [first = '', bits] = subnet.split('/');
  const family = isIP(first) === 6 ? 'ipv6' : 'ipv4';
  try {
    const list = new BlockList();
    list.addSubnet(first, Number(bits), family);
    return list.check(host, family);
  } catch {
    // Like the clients, we pass over an entry that is no subnet.
    return false;
  }
}
