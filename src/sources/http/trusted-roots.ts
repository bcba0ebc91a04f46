/** The certificate authorities that the environment names, as a company's proxy or a private server needs. */
import { readFileSync } from 'node:fs';
import { createSecureContext, getCACertificates, type SecureContext } from 'node:tls';
import { describeFailure } from '../../core/log/exchange.ts';

/** Node reads the last for itself, but only from the environment that it started with. */
export const CA_VARIABLES = ['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'];
const CERTIFICATE = /-----BEGIN (?:TRUSTED )?CERTIFICATE-----[^-]+-----END (?:TRUSTED )?CERTIFICATE-----/g;

export interface TrustedRoots {
  /** Absent where the default roots are all that there is. */
  secureContext?: SecureContext;
  /** A file that cannot be used stops nothing, since most servers do not need it. */
  problems: string[];
}

export function trustedRoots(env: NodeJS.ProcessEnv): TrustedRoots {
  const problems: string[] = [];
  const added = CA_VARIABLES.flatMap((name) => {
    const path = env[name];
    if (!path) return [];
    try {
      const certificates = readFileSync(path, 'latin1').match(CERTIFICATE);
      if (certificates) return certificates;
      problems.push(`${name} is ignored, because ${path} holds no PEM certificate`);
    } catch (error) {
      problems.push(`${name} is ignored, because its file cannot be read (${describeFailure(error)})`);
    }
    return [];
  });
  if (added.length === 0) return { problems };
  return { secureContext: createSecureContext({ ca: [...new Set([...getCACertificates(), ...added])] }), problems };
}
