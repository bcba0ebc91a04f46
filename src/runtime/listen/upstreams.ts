/**
 * Where each of `listen`'s URLs leads. A `.env` holds a key beside such a URL, so once a URL leads somewhere, only
 * `--upstream` changes that: a restart in another shell, or in the editor, must not send the key to another company.
 */
import { UserError } from '../../core/log/user-error.ts';
import type { Route } from '../../sources/proxy/gateway.ts';
import { PROVIDERS, type Provider, SETUPS } from '../../sources/proxy/providers.ts';
import type { Env } from '../paths.ts';
import { type KeptAddress, setupOf } from './address.ts';

export type UpstreamFlags = Partial<Record<Provider, string>>;

export interface Upstreams {
  /** The environment, with each base-URL variable set to its upstream. */
  env: Env;
  toKeep: KeptAddress['upstreams'];
  /** A line for each variable of the environment that was passed over. */
  warnings: string[];
}

/** `env` holds none of our own URLs. */
export function chooseUpstreams(flags: UpstreamFlags, env: Env, kept: KeptAddress): Upstreams {
  const chosen: Upstreams = { env: { ...env }, toKeep: {}, warnings: [] };
  for (const provider of PROVIDERS) {
    const given = flags[provider];
    if (given?.includes(kept.secret)) {
      throw new UserError('invalid', `The upstream for ${provider} is listen's own URL. Name the server behind it.`);
    }
    const { variables, defaultUrl } = SETUPS[provider];
    for (const variable of variables) {
      const set = env[variable]?.trim() || undefined;
      const earlier = kept.upstreams[variable];
      const isOverruled = given === undefined && earlier !== undefined && withoutKeys(set) !== earlier;
      if (isOverruled && set) {
        const advice = `To change that, use listen --upstream ${provider}=URL.`;
        chosen.warnings.push(`${variable} is set here, but listen's URL still leads to ${earlier}. ${advice}`);
      }
      const url = given ?? (isOverruled ? earlier : set);
      chosen.env[variable] = url;
      const plain = withoutKeys(url);
      if (plain !== undefined && plain !== defaultUrl) chosen.toKeep[variable] = plain;
    }
  }
  return chosen;
}

/** A password or a query may be a key, which is never written down. */
export function withoutKeys(text: string | undefined): string | undefined {
  const url = URL.parse(text ?? '');
  return url ? url.origin + url.pathname.replace(/\/+$/, '') : undefined;
}

/** A route's URL ends as its upstream's does. This one ends as the provider's does, whatever the upstream is today. */
export function withLastingPath(route: Route): Route {
  const basePath = setupOf(route.variable)?.defaultUrl.endsWith('/v1') ? '/v1' : '';
  return {
    variable: route.variable,
    basePath,
    handle(request, response, target) {
      const rest = basePath ? target.replace(/^\/v1(?=[/?]|$)/, '') : target;
      route.handle(request, response, (route.basePath + rest).replace(/^(?!\/)/, '/'));
    },
  };
}
