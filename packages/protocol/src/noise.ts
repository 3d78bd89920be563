import {
  createHash,
  createHmac,
  createPublicKey,
  diffieHellman,
  generateKeyPairSync,
  type KeyObject,
} from 'node:crypto';
import { Cipher, TAG_BYTES } from './cipher.ts';
import { ProtocolError } from './errors.ts';
import type { KeyPair } from './identity.ts';

const PROTOCOL_NAME = 'Noise_XX_25519_ChaChaPoly_SHA256';
const KEY_BYTES = 32;
const NOTHING = /* @__PURE__ */ Buffer.alloc(0);

/** Noise's two transport keys, and a third from the same derivation for the publish stream. */
export interface SessionKeys {
  readonly request: Buffer;
  readonly reply: Buffer;
  readonly publish: Buffer;
}

export function ephemeralKeyPair(): KeyPair {
  // JWK is the one form that OpenSSL 3 reads and writes without its slow decoder search. The declarations lack it here.
  const generate = generateKeyPairSync as unknown as (
    type: 'x25519',
    options: object,
  ) => { publicKey: { x: string }; privateKey: KeyObject };
  const { publicKey, privateKey } = generate('x25519', { publicKeyEncoding: { format: 'jwk' } });
  return { privateKey, publicKey: Buffer.from(publicKey.x, 'base64url') };
}

export function sharedSecret(own: KeyPair, remote: Buffer): Buffer {
  try {
    const publicKey = createPublicKey({
      format: 'jwk',
      key: { kty: 'OKP', crv: 'X25519', x: remote.toString('base64url') },
    });
    return diffieHellman({ privateKey: own.privateKey, publicKey });
  } catch {
    throw new ProtocolError('the handshake holds a key that is not usable');
  }
}

/** The state that both sides keep alike: Noise's SymmetricState. */
class Transcript {
  hash: Buffer = Buffer.from(PROTOCOL_NAME);
  #chainingKey: Buffer = this.hash;
  #cipher: Cipher | undefined;

  constructor(prologue: Buffer) {
    this.mixHash(prologue);
  }

  mixHash(data: Buffer): Buffer {
    this.hash = createHash('sha256').update(this.hash).update(data).digest();
    return data;
  }

  mixExchange(own: KeyPair, remote: Buffer): void {
    const derived = this.#derive(sharedSecret(own, remote), 2);
    this.#chainingKey = derived.subarray(0, KEY_BYTES);
    this.#cipher = new Cipher(derived.subarray(KEY_BYTES));
  }

  seal(plaintext: Buffer): Buffer {
    return this.mixHash(this.#cipher?.seal(plaintext, this.hash) ?? plaintext);
  }

  open(sealed: Buffer): Buffer {
    const plaintext = this.#cipher?.open(sealed, this.hash) ?? sealed;
    this.mixHash(sealed);
    return plaintext;
  }

  split(): SessionKeys {
    const derived = this.#derive(NOTHING, 3);
    const key = (index: number): Buffer => derived.subarray(index * KEY_BYTES, (index + 1) * KEY_BYTES);
    return { request: key(0), reply: key(1), publish: key(2) };
  }

  /** HKDF as Noise spells it out. `hkdfSync` gives the same bytes, but builds a key object for each call. */
  #derive(material: Buffer, keys: number): Buffer {
    const secret = createHmac('sha256', this.#chainingKey).update(material).digest();
    // Outside the shared pool, of which a session's keys would pin a whole slab.
    const derived = Buffer.alloc(keys * KEY_BYTES);
    let block: Buffer = NOTHING;
    for (let index = 0; index < keys; index++) {
      block = createHmac('sha256', secret)
        .update(block)
        .update(Buffer.of(index + 1))
        .digest();
      block.copy(derived, index * KEY_BYTES);
    }
    return derived;
  }
}

function cut(message: Buffer, length: number): [Buffer, Buffer] {
  if (message.length < length) throw new ProtocolError('a handshake message is cut short');
  return [message.subarray(0, length), message.subarray(length)];
}

export interface HandshakeOptions {
  readonly identity: KeyPair;
  readonly prologue: Buffer;
  /** A fresh one by default. It must never serve twice. */
  readonly ephemeral?: KeyPair;
}

export interface HandshakeEnd {
  readonly keys: SessionKeys;
  readonly handshakeHash: Buffer;
}

export interface Initiation {
  readonly first: Buffer;
  /** The initiator can check `remoteKey` before it reveals who it is. */
  readSecond(second: Buffer): {
    readonly remoteKey: Buffer;
    readonly payload: Buffer;
    writeThird(payload: Buffer): HandshakeEnd & { readonly third: Buffer };
  };
}

export function initiate(options: HandshakeOptions, firstPayload: Buffer = NOTHING): Initiation {
  const { identity, prologue, ephemeral = ephemeralKeyPair() } = options;
  const transcript = new Transcript(prologue);
  return {
    first: Buffer.concat([transcript.mixHash(ephemeral.publicKey), transcript.seal(firstPayload)]),
    readSecond(second) {
      const [remoteEphemeral, rest] = cut(second, KEY_BYTES);
      const [sealedKey, sealedPayload] = cut(rest, KEY_BYTES + TAG_BYTES);
      transcript.mixExchange(ephemeral, transcript.mixHash(remoteEphemeral));
      const remoteKey = transcript.open(sealedKey);
      transcript.mixExchange(ephemeral, remoteKey);
      return {
        remoteKey,
        payload: transcript.open(sealedPayload),
        writeThird(payload) {
          const ownKey = transcript.seal(identity.publicKey);
          transcript.mixExchange(identity, remoteEphemeral);
          const third = Buffer.concat([ownKey, transcript.seal(payload)]);
          return { third, keys: transcript.split(), handshakeHash: transcript.hash };
        },
      };
    },
  };
}

export interface HandshakeResponse {
  readonly second: Buffer;
  readThird(third: Buffer): HandshakeEnd & { readonly remoteKey: Buffer; readonly payload: Buffer };
}

export function respond(options: HandshakeOptions, first: Buffer, secondPayload: Buffer = NOTHING): HandshakeResponse {
  const [remoteEphemeral, firstPayload] = cut(first, KEY_BYTES);
  const { identity, prologue, ephemeral = ephemeralKeyPair() } = options;
  const transcript = new Transcript(prologue);
  transcript.mixHash(remoteEphemeral);
  transcript.open(firstPayload);
  transcript.mixHash(ephemeral.publicKey);
  transcript.mixExchange(ephemeral, remoteEphemeral);
  const ownKey = transcript.seal(identity.publicKey);
  transcript.mixExchange(identity, remoteEphemeral);
  return {
    second: Buffer.concat([ephemeral.publicKey, ownKey, transcript.seal(secondPayload)]),
    readThird(third) {
      const [sealedKey, sealedPayload] = cut(third, KEY_BYTES + TAG_BYTES);
      const remoteKey = transcript.open(sealedKey);
      transcript.mixExchange(ephemeral, remoteKey);
      const payload = transcript.open(sealedPayload);
      return { remoteKey, payload, keys: transcript.split(), handshakeHash: transcript.hash };
    },
  };
}
