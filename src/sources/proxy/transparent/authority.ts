/** A certificate authority for one run. Its key cannot be exported, so it ends with this process. */
// The library needs this loaded first.
import 'reflect-metadata';
import { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 24 * 60 * 60 * 1000;
/** A terminal may stay open for months. */
const VALID_DAYS = 365;

export interface Authority {
  /** In PEM. */
  certificate: string;
  issue(host: string): Promise<{ key: string; cert: string }>;
}

/** Python's strict check, the default since 3.13, needs every one of these extensions. */
export async function createAuthority(): Promise<Authority> {
  const keys = await crypto.subtle.generateKey(ALGORITHM, false, ['sign', 'verify']);
  const serverKeys = await crypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const key = String(KeyObject.from(serverKeys.privateKey).export({ type: 'pkcs8', format: 'pem' }));
  const common = {
    signingAlgorithm: ALGORITHM,
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + VALID_DAYS * DAY_MS),
  };
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    ...common,
    // One capture may run inside another, and a client finds an authority by its name.
    name: `CN=Agent X-ray throwaway CA ${crypto.randomUUID().slice(0, 8)}`,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  const issuedBy = await x509.AuthorityKeyIdentifierExtension.create(keys.publicKey);

  async function issue(host: string) {
    const leaf = await x509.X509CertificateGenerator.create({
      ...common,
      subject: 'CN=Agent X-ray',
      issuer: root.subject,
      publicKey: serverKeys.publicKey,
      signingKey: keys.privateKey,
      extensions: [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
        new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
        issuedBy,
      ],
    });
    return { key, cert: leaf.toString('pem') };
  }
  // The first takes ten times as long as the rest, which is better spent now than in the program's first call.
  await issue('localhost');
  return { certificate: root.toString('pem'), issue };
}
