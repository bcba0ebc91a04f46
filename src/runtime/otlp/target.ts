/** Where spans go. The standard variables come first, then the editor's setting; with neither, nothing is sent. */
import { UserError } from '../../core/log/user-error.ts';
import { CA_VARIABLES } from '../../sources/http/trusted-roots.ts';
import type { Env } from '../paths.ts';
import { KERNEL_SCOPE, type Store } from '../store/store.ts';

const SETTINGS_KEY = 'otlp';
const CONTENT_VARIABLE = 'OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT';

export type OtlpSettings = { endpoint?: string; includeContent?: boolean };

export interface Target {
  url: string;
  protocol: 'http/protobuf' | 'http/json';
  includeContent: boolean;
  /** The `OTEL_*` variables, from which the SDK reads headers, certificates, the timeout and the resource. */
  variables: Record<string, string | undefined>;
  /** The proxy and CA variables. */
  network: Record<string, string | undefined>;
}

export function saveSettings(store: Store, settings: OtlpSettings): void {
  if (settings.endpoint !== undefined) {
    const { username, password, search } = parseUrl(settings.endpoint, 'The endpoint');
    if (username || password || search) {
      throw new UserError('invalid', 'The endpoint is stored, so it may hold no key. Use OTEL_EXPORTER_OTLP_HEADERS.');
    }
  }
  store.values.set(KERNEL_SCOPE, SETTINGS_KEY, settings);
}

export function wantsContent(store: Store | undefined, env: Env): boolean {
  const variable = read(env, CONTENT_VARIABLE);
  if (variable === undefined) return settingsOf(store).includeContent ?? false;
  return /^(true|span_only|span_and_event)$/i.test(variable);
}

/** Undefined while export is off. Throws where it is set up in a way that cannot work. */
export function findTarget(store: Store, env: Env): Target | undefined {
  const url = disabledBy(env) ? undefined : findUrl(store, env);
  if (url === undefined) return undefined;
  const protocol =
    read(env, 'OTEL_EXPORTER_OTLP_TRACES_PROTOCOL') ?? read(env, 'OTEL_EXPORTER_OTLP_PROTOCOL') ?? 'http/protobuf';
  if (protocol !== 'http/protobuf' && protocol !== 'http/json') {
    throw new UserError(
      'invalid',
      `The OTLP protocol "${protocol}" is not supported. Use http/protobuf or http/json, usually on port 4318.`,
    );
  }
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith('OTEL_')));
  const isNetwork = (name: string) => /^(https?|no)_proxy$/i.test(name) || CA_VARIABLES.includes(name);
  const network = Object.fromEntries(Object.entries(env).filter(([name]) => isNetwork(name)));
  return { url, protocol, includeContent: wantsContent(store, env), variables, network };
}

export function requireTarget(store: Store, env: Env): Target {
  const target = findTarget(store, env);
  if (target) return target;
  const variable = disabledBy(env);
  if (variable) throw new UserError('invalid', `${variable} turns OTLP export off.`);
  throw new UserError(
    'not-found',
    'No collector is set up. Set OTEL_EXPORTER_OTLP_ENDPOINT or the setting agentXray.otlp.endpoint, or export to a file.',
  );
}

/** Without the parts of a URL that may hold a key. */
export function addressOf({ url }: Target): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

function findUrl(store: Store, env: Env): string | undefined {
  const exact = read(env, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT');
  if (exact !== undefined) return parseUrl(exact, 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT').href;
  // People paste the whole address into a setting. The variable is always a base, as in every other program.
  const base = read(env, 'OTEL_EXPORTER_OTLP_ENDPOINT') ?? settingsOf(store).endpoint?.replace(/\/v1\/traces\/?$/, '');
  if (base === undefined) return undefined;
  const url = parseUrl(base, 'OTEL_EXPORTER_OTLP_ENDPOINT');
  url.pathname = url.pathname.replace(/\/?$/, '/v1/traces');
  return url.href;
}

function disabledBy(env: Env): string | undefined {
  if (read(env, 'OTEL_SDK_DISABLED')?.toLowerCase() === 'true') return 'OTEL_SDK_DISABLED';
  const exporters = read(env, 'OTEL_TRACES_EXPORTER') ?? 'otlp';
  return /\botlp\b/i.test(exporters) ? undefined : 'OTEL_TRACES_EXPORTER';
}

function parseUrl(text: string, name: string): URL {
  const url = URL.parse(text);
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  throw new UserError('invalid', `${name} is not an http or https URL.`);
}

function settingsOf(store: Store | undefined): OtlpSettings {
  return (store?.values.get(KERNEL_SCOPE, SETTINGS_KEY) ?? {}) as OtlpSettings;
}

/** The specification treats an empty variable as unset. */
function read(env: Env, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}
