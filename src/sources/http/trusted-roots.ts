/** The certificate authorities that the environment names, as a company's proxy or a private server needs. */
import { readFileSync } from 'node:fs';
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls';
import { describeFailure } from '../../core/log/exchange.ts';

/** Node reads the last for itself, but only from the environment that it started with. */
export const CA_VARIABLES = [
  'SSL_CERT_FILE',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
  'AWS_CA_BUNDLE',
  'CODEX_CA_CERTIFICATE',
  'GRPC_DEFAULT_SSL_ROOTS_FILE_PATH',
  'NODE_EXTRA_CA_CERTS',
];
const CERTIFICATE = /-----BEGIN (?:TRUSTED )?CERTIFICATE-----[^-]+-----END (?:TRUSTED )?CERTIFICATE-----/g;

export interface TrustedRoots {
  /** Absent where the default roots are all that there is. */
  secureContext?: SecureContext;
  /** What that context trusts, in PEM. */
  certificates: string[];
  /** A file that cannot be used stops nothing, since most servers do not need it. */
  problems: string[];
}

export function trustedRoots(env: NodeJS.ProcessEnv, more?: string[]): TrustedRoots {
  const problems: string[] = [];
  const added = CA_VARIABLES.flatMap((name) => certificatesIn(env, name, problems));
  if (added.length === 0 && !more) return { certificates: [], problems };
  const all = [...getCACertificates(), ...(more ?? []), ...added];
  const certificates = [...new Map(all.map((pem) => [pem.replace(/\s/g, ''), pem.trim()])).values()];
  return { secureContext: createSecureContext({ ca: certificates }), certificates, problems };
}

export function certificatesIn(env: NodeJS.ProcessEnv, variable: string, problems: string[]): string[] {
  const path = env[variable];
  if (!path) return [];
  try {
    const certificates = readFileSync(path, 'latin1').match(CERTIFICATE);
    if (certificates) return certificates;
    problems.push(`${variable} is ignored, because ${path} holds no PEM certificate`);
  } catch (error) {
    problems.push(`${variable} is ignored, because its file cannot be read (${describeFailure(error)})`);
  }
  return [];
}
