/** The variables that lead the program, and nothing else on the machine, to the proxy and its authority. */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { certificatesIn } from '../../http/trusted-roots.ts';
import type { ReadHosts } from './hosts.ts';
import type { PreloadSettings } from './preload.ts';

/** Each of these replaces a client's roots, so its file has to hold them all. */
const BUNDLE_VARIABLES = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'CURL_CA_BUNDLE', 'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH'];
/** Their clients fall back on those above, and one of these would outrank a CA in the client's own config. */
const OUTRANKING_VARIABLES = ['AWS_CA_BUNDLE', 'CODEX_CA_CERTIFICATE'];

export interface ChildParts {
  /** The environment that the program would have had. */
  env: NodeJS.ProcessEnv;
  proxyUrl: URL;
  authorization: string;
  hosts: ReadHosts;
  certificate: string;
  /** All else that the program is to trust. */
  roots: string[];
  preloadFile: string;
  isReplay?: boolean;
}

export interface ChildEnv {
  env: Record<string, string>;
  /** What Node programs connected to by themselves, as `host:port`. */
  passed(): string[];
  dispose(): void;
}

export function prepareChild(parts: ChildParts): ChildEnv {
  const { env, proxyUrl, authorization, hosts, certificate, isReplay } = parts;
  const folder = mkdtempSync(join(tmpdir(), 'agent-xray-ca-'));
  function write(name: string, lines: string[]): string {
    writeFileSync(join(folder, name), lines.map((line) => `${line}\n`).join(''));
    return join(folder, name);
  }
  const bundle = write('bundle.pem', [certificate, ...parts.roots]);
  const bundled = [...BUNDLE_VARIABLES, ...OUTRANKING_VARIABLES.filter((name) => env[name])];
  const passedFile = write('passed.txt', []);
  const port = Number(proxyUrl.port);
  const preload: PreloadSettings = {
    port,
    authorization,
    pattern: hosts.pattern.source,
    certificate,
    passedFile,
    isReplay,
  };

  return {
    env: {
      ...proxyVariables(parts),
      ...Object.fromEntries(bundled.map((name) => [name, bundle])),
      NODE_EXTRA_CA_CERTS: write('extra.pem', [certificate, ...certificatesIn(env, 'NODE_EXTRA_CA_CERTS', [])]),
      NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --require ${JSON.stringify(parts.preloadFile)}`.trim(),
      AGENT_XRAY_PRELOAD: JSON.stringify(preload),
    },
    passed: () => readFileSync(passedFile, { encoding: 'utf8', flag: 'a+' }).split('\n').filter(Boolean),
    dispose: () => rmSync(folder, { recursive: true, force: true }),
  };
}

/** The user's own exemptions could hide a model's host, so the proxy applies them instead of the program. */
function proxyVariables({ env, proxyUrl, hosts }: ChildParts): Record<string, string> {
  const readsLoopback = hosts.added.some((host) => /^(?:localhost|127\.|\[::1\])/i.test(host));
  const carriesPlain = hosts.added.length > 0 || Boolean(env.http_proxy || env.HTTP_PROXY);
  const url = proxyUrl.href.replace(/\/$/, '');
  const variables = {
    https_proxy: url,
    ...(carriesPlain && { http_proxy: url }),
    no_proxy: readsLoopback ? '' : 'localhost,127.0.0.1,::1',
  };
  return Object.fromEntries(Object.entries(variables).flatMap((pair) => [pair, [pair[0].toUpperCase(), pair[1]]]));
}
