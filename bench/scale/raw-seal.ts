import { createCipheriv, createDecipheriv } from 'node:crypto';

export const NAME_BYTES = 32;
const TAG_BYTES = 16;

/** A peer's subscription, and also its key: only the cost of sealing matters here. */
export function nameOf(index: number): Buffer {
  return Buffer.from(String(index).padStart(NAME_BYTES, '0'));
}

function nonceOf(counter: number): Buffer {
  const nonce = Buffer.alloc(12);
  nonce.writeUInt32LE(counter, 4);
  return nonce;
}

export function seal(key: Buffer, counter: number, plaintext: Buffer): Buffer {
  const cipher = createCipheriv('chacha20-poly1305', key, nonceOf(counter), { authTagLength: TAG_BYTES });
  return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
}

export function open(key: Buffer, counter: number, sealed: Buffer): Buffer {
  const decipher = createDecipheriv('chacha20-poly1305', key, nonceOf(counter), { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
  const plaintext = decipher.update(sealed.subarray(0, -TAG_BYTES));
  decipher.final();
  return plaintext;
}
