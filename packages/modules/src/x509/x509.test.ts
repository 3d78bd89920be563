import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { runJobCall } from '@muster/runtime';
import { dict, type Plain, toValue } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';
import { JOB, plain } from '../../test/support.ts';

type Settings = Record<string, Plain>;

/** A minion with an authority, and a key to certify. */
async function withAuthority() {
  const minion = new FileMinion();
  const at = (name: string): string => minion.path(`out/${name}`);
  for (const name of ['ca.key', 'web.key']) await minion.state('x509.private_key_managed', name, { algo: 'ec' });
  const signer = { signing_private_key: at('ca.key'), signing_cert: at('ca.crt') };
  await minion.state('x509.certificate_managed', 'ca.crt', {
    signing_private_key: at('ca.key'),
    CN: 'CA',
    basicConstraints: 'CA:true',
  });
  const openssl = (...words: string[]): string =>
    execFileSync('openssl', words, { cwd: minion.out, encoding: 'utf8', stdio: 'pipe' });
  return { minion, at, signer, openssl, leaf: { ...signer, private_key: at('web.key'), CN: 'web' } };
}

test('a key keeps its value under a new passphrase or encoding, and one that cannot be opened is not replaced', async () => {
  const { minion, at } = await withAuthority();
  const publicKey = () => minion.returnOf('x509.get_public_key', at('web.key'), 'sesame');
  const before = await publicKey();
  for (const encoding of ['pem', 'der', 'pkcs12']) {
    const { changes } = await minion.converge('x509.private_key_managed', 'web.key', {
      algo: 'ec',
      passphrase: 'sesame',
      encoding,
    });
    expect(changes).toEqual(encoding === 'pem' ? { passphrase: true } : { encoding });
    expect(await publicKey()).toBe(before);
    expect(await minion.refusal('x509.private_key_managed', 'web.key', { algo: 'ec', passphrase: 'other' })).toContain(
      'does not fit',
    );
    expect(await minion.refusal('x509.private_key_managed', 'web.key', { algo: 'ec' })).toContain('no passphrase');
  }
});

test('a key is replaced for the kind and size that the state names, and not for the defaults', async () => {
  const minion = new FileMinion();
  const changesFor = async (settings: Settings) =>
    (await minion.state('x509.private_key_managed', 'a.key', settings)).changes;
  await changesFor({ algo: 'ec', keysize: 384 });
  expect([await changesFor({}), await changesFor({ algo: 'ec' })]).toEqual([{}, {}]);
  expect(await changesFor({ algo: 'ec', keysize: 256 })).toEqual({ keysize: 256 });
  expect(await changesFor({ keysize: 2048 })).toEqual({ algo: 'rsa' });
  execFileSync('openssl', ['genrsa', '-out', minion.path('out/weak.key'), '1024']);
  expect((await minion.state('x509.private_key_managed', 'weak.key', {})).changes).toMatchObject({ keysize: 2048 });
});

test('a certificate is signed anew for what differs, which a dry run names just so', async () => {
  const { minion, at, leaf } = await withAuthority();
  // It is shorter than the usual days_remaining.
  let settings: Settings = { ...leaf, days_valid: 30 };
  await minion.converge('x509.certificate_managed', 'web.crt', settings);
  const steps: [Settings, Settings, boolean][] = [
    [{ O: 'A, B' }, { subject_name: 'CN=web,O=A\\, B' }, true],
    [
      { subjectAltName: 'DNS:bücher.example, IP:::1' },
      { extensions: { added: ['subjectAltName'], changed: [], removed: [] } },
      true,
    ],
    [{ digest: 'sha512', mode: '0600' }, { digest: 'sha512', mode: '0600' }, true],
    [{ not_after: '2060-01-01 00:00:00' }, { not_after: '2060-01-01 00:00:00' }, true],
    [{ append_certs: at('ca.crt'), encoding: 'pkcs7_der' }, { additional_certs: true, encoding: 'pkcs7_der' }, false],
  ];
  const serial = async () =>
    ((await minion.returnOf('x509.read_certificate', at('web.crt'))) as Settings).serial_number;
  for (const [more, changes, isSigned] of steps) {
    settings = { ...settings, ...more };
    const before = await serial();
    expect((await minion.state('x509.certificate_managed', 'web.crt', { ...settings, test: true })).changes).toEqual(
      changes,
    );
    expect((await minion.converge('x509.certificate_managed', 'web.crt', settings)).changes).toEqual(changes);
    expect((await serial()) !== before).toBe(isSigned);
  }
});

test('bad settings are refused by name, and a key in the file or in an argument is neither lost nor shown', async () => {
  const { minion, leaf, at } = await withAuthority();
  const key = minion.read('out/web.key');
  for (const [settings, reason] of [
    [{ keyUsage: 'digitalSignatur' }, "keyUsage: 'digitalSignatur' is not one of"],
    [{ subjectAltName: 'DNS:web, IP:None' }, "'None' is not an IP address"],
    [{ subjectAltName: 'DNS:' }, 'not a domain name'],
    [{ C: false }, 'two letters'],
    [{ not_after: '2030-02-31 00:00:00' }, 'not_after must be a time'],
    [{ signing_cert: null }, 'self-signed'],
    [{ signing_cert: key }, 'the given text is not a certificate'],
    [{ private_key: at('missing') }, `there is no file ${at('missing')}`],
    [{ days_remaining: key }, 'must be a number of days, not this str'],
    [{ private_key_passphrase: { sesame: 'open' } }, 'must be text, not this dict'],
  ] as const)
    expect(await minion.refusal('x509.certificate_managed', 'web.crt', { ...leaf, ...settings })).toContain(reason);
  const part = key.split('\n')[2] ?? '';
  const [word, long] = [part.replaceAll('/', '').slice(0, 20), part.replaceAll('/', '').repeat(6)];
  for (const text of [`/${part}`, `/${word}/${word}`, `/${word}\n${word}`, `+${word}`, `+${long}`, `\0${word}`]) {
    for (const refusal of [
      await minion.refusal('x509.certificate_managed', 'web.crt', { ...leaf, private_key: text }),
      await minion.refusal('x509.pem_managed', 'copy.key', { text }),
    ])
      expect(refusal).toMatch(/^[\w.]*:? ?the given text is neither a file nor PEM$/);
  }
  for (const form of [{ encoding: 'der' }, { encoding: 'der', passphrase: 'sesame' }, { encoding: 'pkcs12' }]) {
    await minion.state('x509.private_key_managed', 'other.key', { algo: 'ec', new: true, ...form } as Settings);
    expect(await minion.refusal('x509.certificate_managed', 'other.key', leaf)).toContain('would be lost');
  }
  expect(await minion.refusal('x509.certificate_managed', 'web.key', leaf)).toContain('would be lost');
  minion.write('out/copy.key', minion.read('out/ca.key'));
  const { changes } = await minion.converge('x509.pem_managed', 'copy.key', { text: key.replaceAll('\n', ' ') });
  expect([changes, readFileSync(at('copy.key'), 'utf8')]).toEqual([{ diff: '<show_changes=False>' }, key]);
});

test.for([false, true])("OpenSSL and Muster read each other's PKCS #12, for old readers: %s", async (isOld) => {
  const { minion, at, leaf, openssl } = await withAuthority();
  const store = {
    encoding: 'pkcs12',
    pkcs12_passphrase: 'sésame',
    pkcs12_friendlyname: 'web',
    append_certs: at('ca.crt'),
  };
  await minion.converge('x509.certificate_managed', 'web.p12', { ...leaf, ...store, pkcs12_encryption_compat: isOld });
  expect(statSync(at('web.p12')).mode & 0o777).toBe(0o600);
  const text = openssl('pkcs12', '-in', 'web.p12', '-passin', 'pass:sésame', '-nodes');
  expect(text).toContain(minion.read('out/web.key'));
  minion.write('out/all.pem', text);
  const old = isOld ? ['-keypbe', 'PBE-SHA1-3DES', '-certpbe', 'PBE-SHA1-3DES', '-macalg', 'sha1'] : [];
  openssl('pkcs12', '-export', '-in', 'all.pem', '-name', 'web', '-out', 'web.p12', '-passout', 'pass:sésame', ...old);
  expect(await minion.state('x509.certificate_managed', 'web.p12', { ...leaf, ...store })).toMatchObject({
    result: true,
    changes: {},
  });
});

test('a PKCS #7 file is kept in whatever order it holds its certificates', async () => {
  const { minion, at, leaf, openssl } = await withAuthority();
  await minion.state('x509.certificate_managed', 'web.crt', leaf);
  const other = { signing_private_key: at('web.key'), CN: 'Other', basicConstraints: 'CA:true' };
  await minion.state('x509.certificate_managed', 'other.crt', other);
  const files = ['other.crt', 'ca.crt', 'web.crt'].flatMap((name) => ['-certfile', name]);
  openssl('crl2pkcs7', '-nocrl', ...files, '-out', 'web.p7');
  const settings = { ...leaf, encoding: 'pkcs7_pem', append_certs: [at('ca.crt'), at('other.crt')] };
  expect(await minion.state('x509.certificate_managed', 'web.p7', settings)).toMatchObject({ result: true });
  expect(minion.read('out/web.p7')).toBe(openssl('crl2pkcs7', '-nocrl', ...files));
});

test('a list revokes a certificate, counts its number up and keeps the dates of its entries', async () => {
  const { minion, at, leaf, signer, openssl } = await withAuthority();
  await minion.state('x509.certificate_managed', 'web.crt', leaf);
  const list = (...revoked: Plain[]) =>
    minion.converge('x509.crl_managed', 'ca.crl', { ...signer, revoked, extensions: { cRLNumber: 'auto' } });
  const verify = () => openssl('verify', '-crl_check', '-CAfile', 'ca.crt', '-CRLfile', 'ca.crl', 'web.crt');
  await list({ serial_number: 'AB', revocation_date: '2021-01-01 00:00:00' });
  expect(verify()).toContain('OK');
  await list({ serial_number: 'AB' }, { web: [{ certificate: at('web.crt') }, { reason: 'keyCompromise' }] });
  expect(verify).toThrow(/certificate revoked/);
  expect(await minion.returnOf('x509.read_crl', at('ca.crl'))).toMatchObject({
    extensions: { cRLNumber: { value: 2 } },
    revoked_certificates: { AB: { revocation_date: '2021-01-01 00:00:00' } },
  });
});

describe('the signing minion', () => {
  async function signing(more: Settings) {
    const authority = await withAuthority();
    const { minion, at, signer } = authority;
    minion.pillar = dict({ x509_signing_policies: { web: [{ minions: 'web*' }, { ...signer, ...more }] } });
    const public_key = (await minion.returnOf('x509.get_public_key', at('web.key'))) as string;
    const ask = async (asked: Settings, job: object = { peer: 'web1' }, isPolicyAsked = false) => {
      const args = ['web', toValue({ public_key, ...asked }), isPolicyAsked];
      const result = await runJobCall(minion, { ...JOB, ...job }, 'x509.sign_remote_certificate', {
        args,
        kwargs: new Map(),
      });
      const answer = result.return as Map<string, never>;
      return { data: answer.get('data') as never, errors: String(plain(answer.get('errors') ?? null)) };
    };
    return { ...authority, ask };
  }

  test('lets nothing override its policy, and tells it without the key', async () => {
    const policy = { organizationName: 'Example', days_valid: 10, subjectAltName: null, basicConstraints: 'CA:false' };
    const { minion, at, ask } = await signing({ ...policy, signing_private_key_passphrase: 'sesame' });
    const csr = (await minion.returnOf(
      'x509.create_csr',
      at('web.key'),
      'CN=x',
      'subjectAltName=DNS:bank.example',
    )) as string;
    const asked = { csr, CN: 'web', O: 'Bank', subject: 'O=Bank', days_valid: 999, not_after: '2060-01-01 00:00:00' };
    const { data } = await ask({ ...asked, 'X509v3 Basic Constraints': 'CA:true', signing_cert: at('web.key') });
    const { subject, ca, subjectAltName, validFrom, validTo } = new X509Certificate(data);
    expect([subject, ca, subjectAltName]).toEqual(['O=Example\nCN=web', false, undefined]);
    expect(Math.round((Date.parse(validTo) - Date.parse(validFrom)) / 86_400_000)).toBe(10);
    expect(Object.keys(plain((await ask({}, undefined, true)).data) as object).join()).not.toMatch(/private|minions/);
  });

  test('refuses other callers, paths, and an authority that its policy does not give', async () => {
    const { at, ask } = await signing({ subject: ['O=Example'] });
    expect((await ask({}, { peer: 'db1' })).errors).toContain('db1 may not use');
    expect((await ask({ __pub_id: 'web1' }, { user: 'peer:web1' })).errors).toContain('no minion published');
    expect((await ask({ public_key: at('ca.key') })).errors).toContain('not as a path');
    expect((await ask({ private_key: at('ca.key') })).errors).toContain('not for the caller');
    expect((await ask({ copypath: at('') })).errors).toContain('not for the caller');
    expect((await ask({ basicConstraints: 'CA:true' })).errors).toContain('CA:true must come from');
    expect((await ask({ subject: ['O=Bank'] })).errors).toContain('repeats a field');
    expect(new X509Certificate((await ask({ subject: ['CN=web'] })).data).subject).toBe('O=Example\nCN=web');
  });
});
