import { createPrivateKey, createPublicKey, generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  fingerprint,
  generateIdentity,
  keyFromPem,
  keyPairFromSecret,
  keyToPem,
  readOrCreateIdentity,
} from '../src/index.ts';

// Alice's keys in RFC 7748, section 6.1.
const SECRET = Buffer.from('77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a', 'hex');
const PUBLIC = Buffer.from('8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a', 'hex');
const PEM = keyToPem('PUBLIC', PUBLIC);

describe('a fingerprint', () => {
  // From `salt.utils.crypt.pem_finger` of Salt 3008.
  test.each([
    ['sha256', 'd3:49:8a:32:6a:9b:ef:54:ba:f1:2b:29:25:45:64:7a:d3:a0:c2:a1:02:63:4e:23:30:6e:41:09:f5:cb:ec:4b'],
    ['md5', 'a8:a3:4e:8a:ad:6e:a3:e7:96:4b:a8:5d:42:35:fa:4c'],
  ])("in %s is Salt's, whatever the line ends", (hash, expected) => {
    for (const pem of [PEM, PEM.trim(), PEM.replaceAll('\n', '\r\n'), `\n${PEM}\n`]) {
      expect(fingerprint(pem, hash)).toBe(expected);
    }
  });

  test('names a hash that does not exist', () => {
    expect(() => fingerprint(PEM, 'sha0')).toThrow('no hash type named sha0');
  });
});

test('a secret gives its X25519 public key', () => {
  expect(keyPairFromSecret(SECRET).publicKey).toEqual(PUBLIC);
});

test('OpenSSL reads a new identity, and agrees on its public key', () => {
  const { privatePem, publicPem } = generateIdentity();
  expect(createPublicKey(createPrivateKey(privatePem)).export({ type: 'spki', format: 'pem' })).toBe(publicPem);
});

test('only an X25519 key of the right kind is read', () => {
  const signing = generateKeyPairSync('ed25519').publicKey.export({ type: 'spki', format: 'pem' });
  expect(keyFromPem('PUBLIC', PEM)).toEqual(PUBLIC);
  for (const text of ['', signing, keyToPem('PRIVATE', SECRET), keyToPem('PUBLIC', PUBLIC.subarray(1))]) {
    expect(keyFromPem('PUBLIC', text)).toBeUndefined();
  }
});

describe('key files', () => {
  function location() {
    const pkiDir = mkdtempSync(join(tmpdir(), 'muster-'));
    onTestFinished(() => rmSync(pkiDir, { recursive: true, force: true }));
    return { pkiDir, keyDir: join(pkiDir, 'muster'), name: 'minion' };
  }

  test("are made once, in private, and leave Salt's key alone", () => {
    const where = location();
    const salts = generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    writeFileSync(join(where.pkiDir, 'minion.pem'), salts);
    expect(readOrCreateIdentity(where).publicPem).toBe(readOrCreateIdentity(where).publicPem);
    const modes = [where.keyDir, join(where.keyDir, 'minion.pem')].map((path) => statSync(path).mode & 0o777);
    expect(modes).toEqual([0o700, 0o600]);
    expect(readFileSync(join(where.pkiDir, 'minion.pem'), 'utf8')).toBe(salts);
  });

  test('give way to a pre-seeded key', () => {
    const where = location();
    readOrCreateIdentity(where);
    writeFileSync(join(where.pkiDir, 'minion.pem'), keyToPem('PRIVATE', SECRET));
    expect(readOrCreateIdentity(where).publicPem).toBe(PEM);
  });

  test('are not replaced when damaged', () => {
    const where = location();
    readOrCreateIdentity(where);
    writeFileSync(join(where.keyDir, 'minion.pem'), 'damaged');
    expect(() => readOrCreateIdentity(where)).toThrow('is not an X25519 private key');
  });
});
