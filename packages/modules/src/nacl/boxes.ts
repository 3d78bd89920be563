import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { TreeOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { messageOf, str } from '@muster/values';
import { blake2b } from '@noble/hashes/blake2';
import nacl from 'tweetnacl';

export type NaclConfig = Pick<TreeOptions, 'nacl.config'> & { readonly pki_dir: string };

export interface NaclSettings {
  readonly box_type: string;
  readonly sk: string | undefined;
  readonly sk_file: string;
  readonly pk: string | undefined;
  readonly pk_file: string;
}

/** A call's own arguments, then `nacl.config`, then Salt's places for the keys. */
export function naclSettings(
  config: NaclConfig,
  given: Partial<Record<keyof NaclSettings, string | undefined>>,
): NaclSettings {
  const setting = (name: keyof NaclSettings): string | undefined => {
    const value = given[name] ?? config['nacl.config'].get(name);
    return value ? str(value) : undefined;
  };
  return {
    box_type: setting('box_type') ?? 'sealedbox',
    sk: given.sk_file ? given.sk : setting('sk'),
    sk_file: setting('sk_file') ?? join(config.pki_dir, 'master/nacl'),
    pk: given.pk_file ? given.pk : setting('pk'),
    pk_file: setting('pk_file') ?? join(config.pki_dir, 'master/nacl.pub'),
  };
}

function keyOf(settings: NaclSettings, name: 'sk' | 'pk'): Buffer {
  let text = settings[name];
  try {
    text ??= readFileSync(settings[`${name}_file`], 'utf8');
  } catch (cause) {
    throw new ExecutionError(`give ${name} or ${name}_file, or set it in nacl.config: ${messageOf(cause)}`, { cause });
  }
  const key = Buffer.from(text, 'base64');
  if (key.length !== nacl.box.publicKeyLength) throw new ExecutionError(`${name} is not 32 bytes in base64`);
  return key;
}

const base64 = (...parts: Uint8Array[]): string => Buffer.concat(parts).toString('base64');

/** libsodium's sealed box takes its nonce from the two public keys. */
function sealedNonce(ephemeral: Uint8Array, recipient: Uint8Array): Uint8Array {
  return blake2b(Buffer.concat([ephemeral, recipient]), { dkLen: nacl.box.nonceLength });
}

function isSecretBox({ box_type }: NaclSettings): boolean {
  if (box_type !== 'sealedbox' && box_type !== 'secretbox')
    throw new ExecutionError('box_type must be sealedbox or secretbox');
  return box_type === 'secretbox';
}

/** A new pair, or the one that belongs to the secret key of `settings`. */
export function naclKeyPair(settings?: NaclSettings): { sk: string; pk: string } {
  const pair = settings ? nacl.box.keyPair.fromSecretKey(keyOf(settings, 'sk')) : nacl.box.keyPair();
  return { sk: base64(pair.secretKey), pk: base64(pair.publicKey) };
}

export function closeBox(plaintext: Uint8Array, settings: NaclSettings): string {
  if (isSecretBox(settings)) {
    const nonce = nacl.randomBytes(nacl.secretbox.nonceLength);
    return base64(nonce, nacl.secretbox(plaintext, nonce, keyOf(settings, 'sk')));
  }
  const recipient = keyOf(settings, 'pk');
  const { publicKey, secretKey } = nacl.box.keyPair();
  return base64(publicKey, nacl.box(plaintext, sealedNonce(publicKey, recipient), recipient, secretKey));
}

export function openBox(text: string, settings: NaclSettings): Uint8Array {
  const box = Buffer.from(text, 'base64');
  const secretKey = keyOf(settings, 'sk');
  const isSecret = isSecretBox(settings);
  const headLength = isSecret ? nacl.secretbox.nonceLength : nacl.box.publicKeyLength;
  if (box.length < headLength + nacl.box.overheadLength) throw new ExecutionError('the box is too short');
  const [head, body] = [box.subarray(0, headLength), box.subarray(headLength)];
  const plaintext = isSecret
    ? nacl.secretbox.open(body, head, secretKey)
    : nacl.box.open(body, sealedNonce(head, nacl.box.keyPair.fromSecretKey(secretKey).publicKey), head, secretKey);
  if (!plaintext) throw new ExecutionError('the box is damaged, or was made for another key');
  return plaintext;
}
