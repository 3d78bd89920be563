import {
  constants,
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPublicKey,
  generateKeyPairSync,
  publicDecrypt,
  randomBytes,
  verify,
} from 'node:crypto';
import { dict } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { Box, pack, readMinionKey, unpack } from '../src/index.ts';
import { Keys } from '../src/keys.ts';
import { Replays } from '../src/replays.ts';
import { encryptFor, MasterKey } from '../src/rsa.ts';
import { privatePem, publicPem, rsaPair } from './keys.ts';

const [master, minion] = [rsaPair(), rsaPair()];
const key = new MasterKey(master.privateKey);
const SHA1 = { enc_algo: 'sha1', sig_algo: 'sha1' };

describe('a box', () => {
  const secret = randomBytes(56);
  const box = new Box(secret);
  const macOf = (body) => createHmac('sha256', secret.subarray(24)).update(body).digest();
  const withMac = (body) => Buffer.concat([body, macOf(body)]);
  function sealByHand(text) {
    const iv = randomBytes(16);
    const cipher = createCipheriv('aes-192-cbc', secret.subarray(0, 24), iv);
    return withMac(Buffer.concat([iv, cipher.update(text), cipher.final()]));
  }
  function flipped(position) {
    const sealed = box.seal('a value');
    sealed[position < 0 ? sealed.length + position : position] ^= 1;
    return sealed;
  }

  test('holds the IV, then the label, nonce and value under AES-192-CBC, then an HMAC of both', () => {
    const sealed = box.seal(true, 'NONCE');
    const decipher = createDecipheriv('aes-192-cbc', secret.subarray(0, 24), sealed.subarray(0, 16));
    const inside = Buffer.concat([decipher.update(sealed.subarray(16, -32)), decipher.final()]);
    expect(inside.toString('latin1')).toBe('pickle::NONCE\xc3');
    expect(sealed.subarray(-32)).toEqual(macOf(sealed.subarray(0, -32)));
  });

  test('opens what a holder of its secret sealed, which differs each time', () => {
    expect(box.open(sealByHand('pickle::inside')).toString()).toBe('inside');
    expect(new Box(Buffer.from(box.text, 'base64')).open(box.seal([1]))).toEqual(pack([1]));
    expect(box.seal(1)).not.toEqual(box.seal(1));
  });

  test.each([
    ['nothing', Buffer.alloc(0)],
    ['an HMAC alone', withMac(Buffer.alloc(0))],
    ["another secret's message", new Box().seal(1)],
    ['a changed IV', flipped(0)],
    ['a changed ciphertext', flipped(20)],
    ['a changed HMAC', flipped(-1)],
    ['a message that is cut off', box.seal(1).subarray(0, -1)],
    ['a partial block', withMac(randomBytes(33))],
    ['a message without the label', sealByHand('pickled:inside')],
  ])('does not open %s', (_, sealed) => {
    expect(box.open(sealed)).toBeUndefined();
  });
});

describe('RSA', () => {
  const madeUp = (bytes, e) => {
    const n = Buffer.alloc(bytes, 0xff).toString('base64url');
    return publicPem({ publicKey: createPublicKey({ format: 'jwk', key: { kty: 'RSA', n, e } }) });
  };

  test.each([
    ['SPKI', publicPem(minion)],
    ['PKCS #1', publicPem(minion, 'pkcs1')],
    ['CRLF and other text around it', `note\r\n${publicPem(minion).replaceAll('\n', '\r\n')}end`],
  ])("a minion's key in %s is read to one form", (_, text) => {
    expect(readMinionKey(text)).toBe(publicPem(minion));
  });

  test.each([
    ['no key', 'hello'],
    ['a private key', privatePem(minion)],
    ['an Ed25519 key', publicPem(generateKeyPairSync('ed25519'))],
    ['a key of 1024 bits', madeUp(128, 'AQAB')],
    ['a key of over 8192 bits', madeUp(1025, 'AQAB')],
    ['the exponent 1', madeUp(256, 'AQ')],
    ['a huge exponent', madeUp(256, 'AQAAAAE')],
  ])("%s is no minion's key", (_, text) => {
    expect(readMinionKey(text)).toBeUndefined();
  });

  test.each([
    ['sha1', 'sha224'],
    ['sha224', 'sha1'],
  ])('what is encrypted or signed with %s does not pass for %s', (hash, other) => {
    const sealed = encryptFor(key.publicPem, 'secret', { enc_algo: hash });
    expect([hash, other].map((enc_algo) => key.decrypt(sealed, { enc_algo })?.toString())).toEqual([
      'secret',
      undefined,
    ]);
    const signature = key.sign(sealed, hash);
    expect([hash, other].map((each) => verify(each, sealed, master.publicKey, signature))).toEqual([true, false]);
  });

  test('a short signature is an X9.31 block around the text', () => {
    const block = publicDecrypt({ key: master.publicKey, padding: constants.RSA_NO_PADDING }, key.signShort('abc'));
    expect(block.toString('hex')).toBe(`6b${'bb'.repeat(250)}ba616263cc`);
  });
});

describe('the answer to a sign-in', () => {
  const keys = new Keys({ key, publishPort: 4505 });
  const pem = publicPem(minion);
  const request = { id: 'web', nonce: 'n', token: encryptFor(key.publicPem, 'challenge', SHA1), ...SHA1 };
  const opened = (bytes) => new MasterKey(minion.privateKey).decrypt(bytes, SHA1).toString();
  function answerFor(state) {
    const { load, sig } = Object.fromEntries(unpack(keys.answerSignIn(request, pem, state)));
    expect(verify('sha1', load, master.publicKey, sig)).toBe(true);
    return unpack(load);
  }

  test.each([
    ['pending', true],
    ['rejected', false],
    ['denied', false],
    ['full', 'full'],
  ])('has no secret for a key that is %s', (state, ret) => {
    expect(answerFor(state)).toEqual(dict({ ret, nonce: 'n' }));
  });

  test('gives an accepted key its secrets, and its challenge back', () => {
    const answer = answerFor('accepted');
    expect(['aes', 'session', 'token'].map((name) => opened(answer.get(name)))).toEqual([
      keys.publishBox.text,
      keys.requestBox('web', pem).text,
      'challenge',
    ]);
  });

  test('gives a secret for requests that no other id, key or run of the master has', () => {
    const others = [
      keys.requestBox('db', pem),
      keys.requestBox('web', key.publicPem),
      new Keys({}).requestBox('web', pem),
    ];
    expect(others.map(({ text }) => text)).not.toContain(keys.requestBox('web', pem).text);
  });
});

test.each([
  [0, true],
  [255, true],
  [256, false],
])('a nonce that comes again after %d others is known as a replay: %s', (others, isKnown) => {
  const replays = new Replays();
  const fresh = ['first', ...Array.from({ length: others }, (_, index) => String(index))];
  expect(fresh.filter((nonce) => replays.isRepeated(nonce))).toEqual([]);
  expect(replays.isRepeated('first')).toBe(isKnown);
});
