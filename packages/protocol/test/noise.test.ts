import { createHash, createHmac } from 'node:crypto';
import Noise from 'noise-handshake';
import NoiseCipher from 'noise-handshake/cipher.js';
import { describe, expect, test } from 'vitest';
import { Cipher } from '../src/cipher.ts';
import { initiate, keyPairFromSecret, PROTOCOL_LABEL, ProtocolError, respond } from '../src/index.ts';
import vector from './fixtures/noise-vector.json';

const hex = (text) => Buffer.from(text, 'hex');
const NOTHING = Buffer.alloc(0);
const minion = { identity: keyPairFromSecret(Buffer.alloc(32, 1)), prologue: PROTOCOL_LABEL };
const master = { identity: keyPairFromSecret(Buffer.alloc(32, 2)), prologue: PROTOCOL_LABEL };

test("both roles reproduce cacophony's vector", () => {
  const side = (role) => ({
    identity: keyPairFromSecret(hex(vector[`${role}_static`])),
    ephemeral: keyPairFromSecret(hex(vector[`${role}_ephemeral`])),
    prologue: hex(vector[`${role}_prologue`]),
  });
  const plain = vector.messages.map(({ payload }) => hex(payload));
  const sealed = vector.messages.map(({ ciphertext }) => hex(ciphertext));

  const initiation = initiate(side('init'), plain[0]);
  const second = initiation.readSecond(sealed[1]);
  const initiator = second.writeThird(plain[2]);
  const response = respond(side('resp'), sealed[0], plain[1]);
  const responder = response.readThird(sealed[2]);

  expect([initiation.first, response.second, initiator.third]).toEqual(sealed.slice(0, 3));
  expect([second.payload, responder.payload]).toEqual(plain.slice(1, 3));
  expect(second.remoteKey).toEqual(side('resp').identity.publicKey);
  expect(responder.remoteKey).toEqual(side('init').identity.publicKey);
  for (const { keys, handshakeHash } of [initiator, responder]) {
    expect(handshakeHash).toEqual(hex(vector.handshake_hash));
    const [request, reply] = [new Cipher(keys.request), new Cipher(keys.reply)];
    expect([reply.seal(plain[3]), request.seal(plain[4]), reply.seal(plain[5])]).toEqual(sealed.slice(3));
  }
});

/** The package knows only BLAKE2b, so its hash is replaced. The pattern, X25519 and the cipher are its own. */
class Sha256Noise extends Noise {
  constructor(isInitiator) {
    super('XX', isInitiator);
    this.digest = Buffer.from('Noise_XX_25519_ChaChaPoly_SHA256');
    this.chainingKey = Buffer.from(this.digest);
    this.mixHash(PROTOCOL_LABEL);
  }

  /** As section 4.3 of the Noise specification spells it. */
  derive(material) {
    const hmac = (key, ...parts) => createHmac('sha256', key).update(Buffer.concat(parts)).digest();
    const key = hmac(this.chainingKey, material);
    const first = hmac(key, Buffer.of(1));
    const second = hmac(key, first, Buffer.of(2));
    return [first, second, hmac(key, second, Buffer.of(3))];
  }

  mixHash(data) {
    this.digest = createHash('sha256').update(this.digest).update(data).digest();
  }

  mixKey(remoteKey, localKey) {
    const [chainingKey, key] = this.derive(this.curve.dh(remoteKey, localKey));
    this.chainingKey = chainingKey;
    this.initialiseKey(key);
  }

  encryptAndHash(plaintext) {
    const sealed = this.encrypt(plaintext, this.digest);
    this.mixHash(sealed);
    return sealed;
  }

  decryptAndHash(sealed) {
    const plaintext = this.decrypt(sealed, this.digest);
    this.mixHash(sealed);
    return plaintext;
  }

  split() {
    const keys = this.derive(NOTHING);
    this.publishKey = keys[2];
    return keys;
  }

  getHandshakeHash() {
    return Buffer.from(this.digest);
  }
}

describe('against noise-handshake', () => {
  test('as the initiator', () => {
    const peer = new Sha256Noise(false);
    const initiation = initiate(minion);
    peer.recv(Buffer.from(initiation.first));
    const { remoteKey, writeThird } = initiation.readSecond(peer.send());
    const { third, keys, handshakeHash } = writeThird(Buffer.from('web1'));

    expect(peer.recv(third).toString()).toBe('web1');
    expect([remoteKey, peer.rs]).toEqual([peer.s.publicKey, minion.identity.publicKey]);
    expect(handshakeHash).toEqual(peer.hash);
    expect(keys).toEqual({ request: peer.rx, reply: peer.tx, publish: peer.publishKey });
  });

  test('as the responder', () => {
    const peer = new Sha256Noise(true);
    const response = respond(master, peer.send());
    peer.recv(Buffer.from(response.second));
    const { remoteKey, payload, keys, handshakeHash } = response.readThird(peer.send(Buffer.from('web1')));

    expect(payload.toString()).toBe('web1');
    expect([remoteKey, peer.rs]).toEqual([peer.s.publicKey, master.identity.publicKey]);
    expect(handshakeHash).toEqual(peer.hash);
    expect(keys).toEqual({ request: peer.tx, reply: peer.rx, publish: peer.publishKey });
  });

  test('the counter stays in step past one byte', () => {
    const key = Buffer.alloc(32, 7);
    const [ours, theirs] = [new Cipher(key), new NoiseCipher(key)];
    for (let count = 0; count < 300; count++) {
      expect(ours.open(theirs.encrypt(Buffer.from(`${count}`))).toString()).toBe(`${count}`);
    }
  });
});

describe('a handshake', () => {
  function shake(tamper = (_step, message) => message, responder = master) {
    const initiation = initiate(minion);
    const response = respond(responder, tamper(0, initiation.first));
    const { third } = initiation.readSecond(tamper(1, response.second)).writeThird(Buffer.from('web1'));
    return response.readThird(tamper(2, third));
  }
  const STEPS = [
    [0, 32],
    [1, 96],
    [2, 68],
  ];

  test('gives every stream of every session a key of its own', () => {
    const keys = [shake(), shake()].flatMap((end) => Object.values(end.keys).map((key) => key.toString('hex')));
    expect(new Set(keys).size).toBe(6);
  });

  test.each(STEPS)('fails if any byte of message %i is altered', (step, length) => {
    for (let index = 0; index < length; index++) {
      const alter = (at, message) =>
        at === step ? message.map((byte, i) => (i === index ? byte ^ 1 : byte)) : message;
      expect(() => shake(alter)).toThrow(ProtocolError);
    }
  });

  test.each(STEPS)('fails if message %i is cut anywhere', (step, length) => {
    for (let kept = 0; kept < length; kept++) {
      expect(() => shake((at, message) => (at === step ? message.subarray(0, kept) : message))).toThrow(ProtocolError);
    }
  });

  test('fails across protocol versions', () => {
    expect(() => shake(undefined, { ...master, prologue: Buffer.from('MUSTER/2') })).toThrow(ProtocolError);
  });

  test('refuses a key of low order', () => {
    expect(() => respond(master, Buffer.alloc(32))).toThrow('not usable');
  });

  test('cannot be replayed', () => {
    const recorded = [];
    shake((_step, message) => {
      recorded.push(message);
      return message;
    });
    expect(() => respond(master, recorded[0]).readThird(recorded[2])).toThrow(ProtocolError);
  });
});
