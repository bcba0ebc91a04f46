/** How a listener that finds its port taken learns that another of the same home has it, and when that one stops. */
import { setTimeout as pause } from 'node:timers/promises';
import { UserError } from '../../core/log/user-error.ts';
import { lastingName, type Route } from '../../sources/proxy/gateway.ts';

/** Its route needs a name, but no program is given this variable. */
export const SELF_VARIABLE = 'SELF';
const ASK_TIMEOUT_MS = 5000;
const REST_MS = 200;

export function selfRoute(variables: () => Record<string, string>): Route {
  return {
    variable: SELF_VARIABLE,
    basePath: '',
    handle(_, response, target) {
      // This answer ends only when the listener does.
      if (target === '/stopped') response.flushHeaders();
      else response.end(JSON.stringify(variables()));
    },
  };
}

export class AlreadyListening extends UserError {
  readonly variables: Record<string, string>;
  readonly #url: string;

  constructor(url: string, variables: Record<string, string>) {
    super('busy', `Agent X-ray is already listening on port ${new URL(url).port}, in an editor or another terminal.`);
    this.variables = variables;
    this.#url = url;
  }

  /** Resolves when it is worth trying again. */
  async mayHaveStopped(signal: AbortSignal): Promise<void> {
    await fetch(`${this.#url}/stopped`, { signal })
      .then((response) => response.text())
      .catch(() => {});
    await pause(REST_MS);
  }
}

/** `base` ends in the secret. */
export async function findOtherListener(base: string): Promise<AlreadyListening | undefined> {
  const url = `${base}/${lastingName({ variable: SELF_VARIABLE })}`;
  try {
    const response = await fetch(url, { redirect: 'error', signal: AbortSignal.timeout(ASK_TIMEOUT_MS) });
    const variables = (await response.json()) as Record<string, string>;
    return variables.OTEL_EXPORTER_OTLP_ENDPOINT?.startsWith(base) ? new AlreadyListening(url, variables) : undefined;
  } catch {
    return undefined;
  }
}
