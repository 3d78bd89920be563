import { createCipheriv, createDecipheriv } from 'node:crypto';
import { ProtocolError } from './errors.ts';

export const TAG_BYTES = 16;
const ALGORITHM = 'chacha20-poly1305';

/** One direction of one stream. The nonce is a counter that is never sent, so a gap, replay or swap fails to open. */
export class Cipher {
  #counter = 0n;

  constructor(private readonly key: Buffer) {}

  #nextNonce(): Buffer {
    const nonce = Buffer.alloc(12);
    nonce.writeBigUInt64LE(this.#counter++, 4);
    return nonce;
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
