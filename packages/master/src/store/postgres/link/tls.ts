import { createPrivateKey, X509Certificate } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { type ConnectionOptions, createSecureContext, type SecureContextOptions, type SecureVersion } from 'node:tls';
import { messageOf } from '@muster/values';
import { PermanentFailure } from './failure.ts';
import type { Host, Link } from './link.ts';

/** OpenSSL's own authorities on Debian, Red Hat, SUSE and Alpine. Node's built-in list lacks what an admin has added. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

const defaultFile = ({ home }: Link, name: string): string => join(home, '.postgresql', name);

/** The files that `openssl rehash` has named. */
function hashedFiles(folder: string, ending: RegExp): string[] {
  const names = existsSync(folder) ? readdirSync(folder) : [];
  return names.filter((name) => ending.test(name)).map((name) => join(folder, name));
}

function pemBlocks(paths: readonly string[], label: string): string[] {
  const block = new RegExp(`-----BEGIN ${label}-----[^-]+-----END ${label}-----`, 'g');
  return paths.filter(existsSync).flatMap((path) => readFileSync(path, 'latin1').match(block) ?? []);
}

function systemFiles({ env }: Link): string[] {
  const { SSL_CERT_FILE: bundle = SYSTEM_BUNDLES.find(existsSync) ?? '', SSL_CERT_DIR = '/etc/ssl/certs' } = env;
  return [bundle, ...SSL_CERT_DIR.split(':').flatMap((folder) => hashedFiles(folder, /^[\da-f]{8}\.\d+$/))];
}

/** In every mode the certificate is checked if the file of authorities exists. The `verify` modes also demand the file. */
function authorities(link: Link): string[] | undefined {
  const path = link.parameters.sslrootcert || defaultFile(link, 'root.crt');
  if (path !== 'system' && !existsSync(path)) {
    if (!link.sslmode.startsWith('verify')) return undefined;
    throw new Error(`the root certificate ${path} does not exist. Set sslrootcert to a file, or to system`);
  }
  const found = pemBlocks(path === 'system' ? systemFiles(link) : [path], '(?:TRUSTED )?CERTIFICATE');
  if (found.length === 0) throw new Error(`sslrootcert: ${path} has no certificate`);
  return [...new Set(found)];
}

function revocationLists(link: Link): string[] {
  const { sslcrl, sslcrldir } = link.parameters;
  const files = [sslcrl || (sslcrldir ? '' : defaultFile(link, 'root.crl'))].filter(existsSync);
  const lists = pemBlocks([...files, ...(sslcrldir ? hashedFiles(sslcrldir, /^[\da-f]{8}\.r\d+$/) : [])], 'X509 CRL');
  const source = sslcrldir || files[0];
  if (source && lists.length === 0) throw new Error(`${source} has no revocation list in PEM`);
  return lists;
}

function privateKey(path: string, passphrase = ''): string | Buffer {
  const stats = statSync(path);
  // Root may share a key with a group.
  if (stats.mode & (stats.uid === 0 ? 0o037 : 0o077))
    throw new Error(`others may use the private key ${path}. Give it the mode 600`);
  const key = readFileSync(path);
  for (const form of [{}, ...(['pkcs8', 'pkcs1', 'sec1'] as const).map((type) => ({ format: 'der' as const, type }))]) {
    try {
      return createPrivateKey({ key, passphrase, ...form }).export({ format: 'pem', type: 'pkcs8' });
    } catch {
      // The file does not say which form it has.
    }
  }
  throw new Error(`${path} is no private key, or sslpassword does not open it`);
}

function clientCertificate(link: Link): SecureContextOptions {
  const { sslcert, sslkey, sslpassword, sslcertmode } = link.parameters;
  const path = sslcert || defaultFile(link, 'postgresql.crt');
  if (sslcertmode === 'disable' || !existsSync(path)) return {};
  return { cert: readFileSync(path), key: privateKey(sslkey || defaultFile(link, 'postgresql.key'), sslpassword) };
}

/** Unlike Node, libpq also finds an address among the DNS names, and in the common name if no address is listed. */
function isFor(certificate: X509Certificate, name: string): boolean {
  if (!isIP(name)) return certificate.checkHost(name, { subject: 'default', partialWildcards: false }) !== undefined;
  const listsAddresses = /(^|, )IP Address:/.test(certificate.subjectAltName ?? '');
  const asText = certificate.checkHost(name, { subject: listsAddresses ? 'never' : 'always', wildcards: false });
  return (asText ?? certificate.checkIP(name.replace(/%.*/, ''))) !== undefined;
}

const versionOf = (given: string): SecureVersion => `TLSv${given.slice('TLSv'.length)}` as SecureVersion;

/** Reads the files that the link names. */
export function tlsOptions(link: Link, { name }: Host): ConnectionOptions {
  const { sslsni, ssl_min_protocol_version: least, ssl_max_protocol_version: most } = link.parameters;
  const checksName = link.sslmode === 'verify-full';
  try {
    if (checksName && !name) throw new Error('sslmode=verify-full needs a host beside hostaddr');
    const ca = authorities(link);
    const secureContext = createSecureContext({
      ...(ca && { ca, crl: revocationLists(link) }),
      ...clientCertificate(link),
      minVersion: versionOf(least || 'TLSv1.2'),
      maxVersion: versionOf(most || 'TLSv1.3'),
    });
    return {
      secureContext,
      rejectUnauthorized: ca !== undefined,
      ...(name && !isIP(name) && sslsni !== '0' && { servername: name }),
      checkServerIdentity: (_, { raw }) =>
        !checksName || isFor(new X509Certificate(raw), name)
          ? undefined
          : new PermanentFailure(`its certificate is not for the name ${name}`),
    };
  } catch (cause) {
    throw new PermanentFailure(messageOf(cause), { cause });
  }
}
