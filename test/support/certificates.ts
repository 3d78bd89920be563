import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives a function that makes a certificate for 127.0.0.1 or `altNames`, self-signed or signed by an earlier one. */
export function certificateMaker(onFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'muster-certificates-'));
  onFinished(() => rmSync(folder, { recursive: true }));
  let count = 0;
  return (name, issuer = undefined, altNames = 'IP:127.0.0.1') => {
    const stem = join(folder, String(count++));
    const [crt, key] = [`${stem}.crt`, `${stem}.key`];
    const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=${altNames}`;
    const signer = issuer ? ['-CA', issuer.crt, '-CAkey', issuer.key] : [];
    execFileSync('openssl', [...request.split(' '), '-subj', `/CN=${name}`, '-out', crt, '-keyout', key, ...signer], {
      stdio: 'pipe',
    });
    return { crt, key };
  };
}

/** Writes a list in which `issuer` revokes these certificates, and gives its path. */
export function revocationList(issuer, name, ...revoked) {
  const stem = `${issuer.crt}.${name}`;
  writeFileSync(`${stem}.index`, '');
  writeFileSync(`${stem}.conf`, `[ca]\ndefault_ca=own\n[own]\ndatabase=${stem}.index\ndefault_md=sha256\n`);
  const authority = ['ca', '-config', `${stem}.conf`, '-cert', issuer.crt, '-keyfile', issuer.key];
  const run = (...args) => execFileSync('openssl', [...authority, ...args], { stdio: 'pipe' });
  for (const { crt } of revoked) run('-revoke', crt);
  run('-gencrl', '-crldays', '2', '-out', `${stem}.crl`);
  return `${stem}.crl`;
}
