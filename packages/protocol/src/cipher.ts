import { createCipheriv, createDecipheriv } from 'node:crypto';
import { ProtocolError } from './errors.ts';

export const TAG_BYTES = 16;
const ALGORITHM = 'chacha20-poly1305';

/** One direction of one stream. The nonce is a counter that is never sent, so a gap, replay or swap fails to open. */
export class Cipher {
  #counter = 0;
  readonly #nonce = Buffer.alloc(12);

  constructor(private readonly key: Buffer) {}

  #nextNonce(): Buffer {
    // This throws once the counter has outgrown its six bytes, so a nonce never comes twice.
    this.#nonce.writeUIntLE(this.#counter++, 4, 6);
    return this.#nonce;
  }

  seal(plaintext: Buffer, associated?: Buffer): Buffer {
    const cipher = createCipheriv(ALGORITHM, this.key, this.#nextNonce(), { authTagLength: TAG_BYTES });
    if (associated) cipher.setAAD(associated, { plaintextLength: plaintext.length });
    return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  }

  open(sealed: Buffer, associated?: Buffer): Buffer {
    if (sealed.length < TAG_BYTES) throw new ProtocolError('a sealed frame is cut short');
    const decipher = createDecipheriv(ALGORITHM, this.key, this.#nextNonce(), { authTagLength: TAG_BYTES });
    if (associated) decipher.setAAD(associated, { plaintextLength: sealed.length - TAG_BYTES });
    decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
    const plaintext = decipher.update(sealed.subarray(0, -TAG_BYTES));
    try {
      decipher.final();
    } catch {
      throw new ProtocolError('a frame was altered, repeated or out of order');
    }
    return plaintext;
  }
}
