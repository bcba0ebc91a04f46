import type { Rule, SessionConfig } from '../../core/log/config.ts';
import type { ConfigPatch } from '../../core/protocol/actions.ts';

/** A caller in the same process may leave a field `undefined`, which must not erase anything. */
function merge<Fields extends object>(base: Fields, changes: Partial<Fields> = {}): Fields {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return { ...base, ...Object.fromEntries(given) };
}

export function applyConfigPatch(config: SessionConfig, patch: ConfigPatch): SessionConfig {
  const { parts, policy, limits, services, ...plain } = patch;
  const rules = Object.entries(merge<Record<string, Rule | null>>(config.policy, policy));
  const patched: SessionConfig = {
    ...merge(config, plain),
    parts: merge(config.parts, parts),
    policy: Object.fromEntries(rules.filter((rule): rule is [string, Rule] => rule[1] !== null)),
    limits: merge(config.limits, limits),
    services: merge(config.services, services),
  };
  // A model that was chosen for one server means nothing to another.
  const changesServer = config.connectionId !== undefined && patched.connectionId !== config.connectionId;
  if (changesServer && patch.model === undefined) delete patched.model;
  return patched;
}
