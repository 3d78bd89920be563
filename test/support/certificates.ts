import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives a function that makes a certificate for 127.0.0.1, self-signed or signed by an earlier one. */
export function certificateMaker(onFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'muster-certificates-'));
  onFinished(() => rmSync(folder, { recursive: true }));
  let count = 0;
  return (name, issuer = undefined) => {
    const stem = join(folder, String(count++));
    const [crt, key] = [`${stem}.crt`, `${stem}.key`];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -addext subjectAltName=IP:127.0.0.1';
    const signer = issuer ? ['-CA', issuer.crt, '-CAkey', issuer.key] : [];
    execFileSync('openssl', [...request.split(' '), '-subj', `/CN=${name}`, '-out', crt, '-keyout', key, ...signer], {
      stdio: 'pipe',
    });
    return { crt, key };
  };
}
