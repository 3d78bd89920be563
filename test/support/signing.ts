import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import type { Fleet } from './fleet.ts';

/** State files for an authority, and for a certificate that `pillar.ca` signs. Both go into `pillar.dir`. */
export const CERTIFICATE_STATES = {
  'salt/authority.sls': `
{{ pillar.dir }}/ca.key: {x509.private_key_managed: [algo: ec]}
{{ pillar.dir }}/ca.crt:
  x509.certificate_managed: [signing_private_key: {{ pillar.dir }}/ca.key, CN: CA, basicConstraints: 'critical CA:true']
`,
  'salt/signed.sls': `
{% set base = pillar.dir ~ '/' ~ grains.id ~ '-' ~ pillar.ca %}
key:
  x509.private_key_managed:
    - name: {{ base }}.key
    - algo: ec
    - new: True
    {% if salt['file.file_exists'](base ~ '.key') %}
    - prereq: [x509: certificate]
    {% endif %}
certificate:
  x509.certificate_managed:
    - name: {{ base }}.crt
    - ca_server: {{ pillar.ca }}
    - signing_policy: {{ pillar.policy }}
    - private_key: {{ base }}.key
    - CN: {{ pillar.cn }}
    - O: Mine
    - subjectAltName: DNS:web.example, IP:192.0.2.1
    - days_remaining: 0
    - days_valid: 820
    - timeout: 30
`,
};

export function signingPolicy(dir: string, minions: string) {
  return [
    { minions },
    { signing_private_key: `${dir}/ca.key` },
    { signing_cert: `${dir}/ca.crt` },
    { O: 'Example' },
    { keyUsage: 'critical keyEncipherment digitalSignature' },
    { subjectKeyIdentifier: 'hash' },
    { authorityKeyIdentifier: 'keyid,issuer:always' },
    { copypath: dir },
  ];
}

/** Applies `signed.sls`, and gives each state's result by its ID. */
export async function applySigned(fleet: Fleet, id: string, pillar: object, test = false) {
  const given = { __kwarg__: true, test, pillar: { dir: fleet.path(''), policy: 'web', cn: 'web', ...pillar } };
  const states = Object.values((await fleet.job(id, 'state.apply', 'signed', given))[id].return);
  return Object.fromEntries(
    states
      .filter(({ __id__ }) => __id__)
      .toReversed()
      .map((state) => [state.__id__, state]),
  );
}

export function expectSigned(fleet: Fleet, id: string, ca: string, cn = 'web'): void {
  const read = (name: string) => readFileSync(fleet.path(name));
  const certificate = new X509Certificate(read(`${id}-${ca}.crt`));
  expect(certificate.subject).toBe(`O=Example\nCN=${cn}`);
  expect(certificate.verify(new X509Certificate(read('ca.crt')).publicKey)).toBe(true);
  expect(certificate.checkPrivateKey(createPrivateKey(read(`${id}-${ca}.key`)))).toBe(true);
}
