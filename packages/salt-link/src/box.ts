import { createCipheriv, createDecipheriv, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Plain } from '@muster/values';
import { pack } from './codec.ts';

const CIPHER = 'aes-192-cbc';
const CIPHER_KEY_BYTES = 24;
const IV_BYTES = 16;
const MAC_BYTES = 32;
export const SECRET_BYTES = CIPHER_KEY_BYTES + MAC_BYTES;
const LABEL = /* @__PURE__ */ Buffer.from('pickle::');

/** Salt's symmetric encryption: AES-CBC, then an HMAC over the IV and the ciphertext. */
export class Box {
  constructor(private readonly secret: Buffer = randomBytes(SECRET_BYTES)) {}

  /** The form in which a minion is given the secret. */
  get text(): string {
    return this.secret.toString('base64');
  }

  /** A reply begins with the nonce of its request. */
  seal(value: Plain, nonce = ''): Buffer {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.secret.subarray(0, CIPHER_KEY_BYTES), iv);
    const body = Buffer.concat([
      iv,
      cipher.update(Buffer.concat([LABEL, Buffer.from(nonce), pack(value)])),
      cipher.final(),
    ]);
    return Buffer.concat([body, this.#mac(body)]);
  }

  /** The msgpack inside, or nothing if it was not sealed with this secret. */
  open(sealed: Buffer): Buffer | undefined {
    const body = sealed.subarray(0, -MAC_BYTES);
    if (body.length < 2 * IV_BYTES || !timingSafeEqual(this.#mac(body), sealed.subarray(-MAC_BYTES))) return undefined;
    try {
      const decipher = createDecipheriv(CIPHER, this.secret.subarray(0, CIPHER_KEY_BYTES), body.subarray(0, IV_BYTES));
      const plain = Buffer.concat([decipher.update(body.subarray(IV_BYTES)), decipher.final()]);
      return plain.subarray(0, LABEL.length).equals(LABEL) ? plain.subarray(LABEL.length) : undefined;
    } catch {
      return undefined;
    }
  }

  #mac(body: Buffer): Buffer {
    return createHmac('sha256', this.secret.subarray(CIPHER_KEY_BYTES)).update(body).digest();
  }
}
