import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readOrCreateSaltKey, readSaltPki, saveSaltKey } from '../src/index.ts';
import { privatePem, publicPem, rsaPair } from './keys.ts';

const [master, minion] = [rsaPair(), rsaPair()];

function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'muster-salt-keys-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

test('a key is made once, for its owner alone, with the public key beside it', () => {
  const folder = folderWith();
  const path = join(folder, 'own/salt.pem');
  const made = readOrCreateSaltKey(path, folder).publicPem;
  expect(readOrCreateSaltKey(path, folder).publicPem).toBe(made);
  expect(readFileSync(join(folder, 'own/salt.pub'), 'utf8')).toBe(made);
  expect([path, dirname(path)].map((each) => statSync(each).mode & 0o077)).toEqual([0, 0]);
});

test("no key is made while Salt's own waits to be imported", () => {
  const folder = folderWith({ 'master.pem': privatePem(master) });
  const path = join(folder, 'own/salt.pem');
  expect(() => readOrCreateSaltKey(path, folder)).toThrow(expect.objectContaining({ code: 'NOT_IMPORTED' }));
  expect(existsSync(path)).toBe(false);
});

test('a key that is replaced by another is kept', () => {
  const folder = folderWith();
  const kept = () => readdirSync(folder).filter((name) => name.includes('.before-'));
  for (let count = 0; count < 2; count++) saveSaltKey(join(folder, 'salt.pem'), master.privateKey);
  expect(kept()).toEqual([]);
  expect(saveSaltKey(join(folder, 'salt.pem'), minion.privateKey)).toBe(publicPem(minion));
  expect(kept().map((name) => createPrivateKey(readFileSync(join(folder, name))).equals(master.privateKey))).toEqual([
    true,
  ]);
});

test.each([
  ['missing', undefined, 'NOT_SALT_PKI', 'no master.pem'],
  ['not RSA', privatePem(generateKeyPairSync('ed25519')), 'NOT_SALT_PKI', 'no master.pem'],
  ['not a key', 'hello', 'INVALID_KEY', 'is not a private key'],
  ['encrypted', privatePem(master, { cipher: 'aes-128-cbc', passphrase: 'word' }), 'INVALID_KEY', 'has a passphrase'],
])('a master.pem that is %s is refused', (_, text, code, reason) => {
  const folder = folderWith(text && { 'master.pem': text });
  expect(() => readSaltPki(folder)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(reason) }),
  );
});

test("Salt's folders give the minions' keys in their order of precedence, and name what is no key", () => {
  const pem = publicPem(minion);
  const folder = folderWith({
    'master.pem': privatePem(master),
    'minions_pre/new': pem,
    'minions/web': publicPem(minion, 'pkcs1'),
    'minions_rejected/web': pem,
    'minions_denied/twin': pem,
    'minions/torn': pem.slice(0, 100),
    'minions/folder/inside': pem,
  });
  const { key, minions, unusable } = readSaltPki(folder);
  expect(key.equals(master.privateKey)).toBe(true);
  expect(minions).toEqual([
    { id: 'web', state: 'rejected', pem },
    { id: 'web', state: 'accepted', pem },
    { id: 'new', state: 'pending', pem },
  ]);
  expect(unusable.map((path) => relative(folder, path)).sort()).toEqual(['minions/folder', 'minions/torn']);
});
