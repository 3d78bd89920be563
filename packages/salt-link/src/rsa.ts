import {
  constants,
  createPublicKey,
  type KeyObject,
  privateDecrypt,
  privateEncrypt,
  publicEncrypt,
  sign,
} from 'node:crypto';
import { t } from '@muster/values';

const KEY_BITS = { least: 2048, most: 8192 };
const MAX_EXPONENT = 2n ** 32n;

const hashIn = (prefix: string) =>
  t
    .oneOf([`${prefix}-SHA1`, `${prefix}-SHA224`])
    .refined('an algorithm', (name) => name.slice(prefix.length + 1).toLowerCase())
    .default('sha1');

/** The fields in which a minion names its algorithms. Each is read as the name of its hash. */
export const algorithmFields = { enc_algo: hashIn('OAEP'), sig_algo: hashIn('PKCS1v15') };

export interface Algorithms {
  readonly enc_algo: string;
  readonly sig_algo: string;
}

/** In the one form in which it is stored and compared. Nothing for any other kind of key, such as one of ours. */
export function readMinionKey(text: string): string | undefined {
  const pem = /-----BEGIN (RSA )?PUBLIC KEY-----[^-]+-----END (RSA )?PUBLIC KEY-----/.exec(text)?.[0];
  try {
    const key = createPublicKey(pem ?? '');
    const { modulusLength = 0, publicExponent = 0n } = key.asymmetricKeyDetails ?? {};
    const isSound =
      modulusLength >= KEY_BITS.least &&
      modulusLength <= KEY_BITS.most &&
      publicExponent > 1n &&
      publicExponent < MAX_EXPONENT;
    return key.asymmetricKeyType === 'rsa' && isSound ? String(key.export({ type: 'spki', format: 'pem' })) : undefined;
  } catch {
    return undefined;
  }
}

export function encryptFor(pem: string, secret: string | Buffer, { enc_algo }: Algorithms): Buffer {
  return publicEncrypt(
    { key: pem, padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: enc_algo },
    Buffer.from(secret),
  );
}

export class MasterKey {
  readonly publicPem: string;

  constructor(private readonly key: KeyObject) {
    this.publicPem = String(createPublicKey(key).export({ type: 'spki', format: 'pem' }));
  }

  sign(bytes: Buffer, hash: string): Buffer {
    return sign(hash, bytes, this.key);
  }

  /** ANSI X9.31 over the text as it is. OpenSSL 3 would apply that padding only to a digest that it knows. */
  signShort(text: string): Buffer {
    const size = Math.ceil((this.key.asymmetricKeyDetails?.modulusLength ?? 0) / 8);
    const filler = Buffer.alloc(size - text.length - 3, 0xbb);
    const block = Buffer.concat([Buffer.of(0x6b), filler, Buffer.of(0xba), Buffer.from(text), Buffer.of(0xcc)]);
    return privateEncrypt({ key: this.key, padding: constants.RSA_NO_PADDING }, block);
  }

  decrypt(bytes: Buffer, { enc_algo }: Algorithms): Buffer | undefined {
    try {
      return privateDecrypt({ key: this.key, padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: enc_algo }, bytes);
    } catch {
      return undefined;
    }
  }
}
