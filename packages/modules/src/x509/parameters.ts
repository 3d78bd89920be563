// The parameters that functions and states share.

import type { KeyObject } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { blankable, count, each, flag, moot, seconds } from '@muster/runtime';
import { type InferFields, isList, t } from '@muster/values';
import { CERTIFICATE_ENCODINGS } from './bundles.ts';
import { ALGORITHMS, KEY_ENCODINGS, loadKey } from './keys.ts';
import { source, toPem } from './material.ts';
import { passphrase, privateKey } from './settings.ts';
import { digestName } from './signatures.ts';

const forOldReaders = flag.default(false).about('Uses 3DES and SHA-1, for programs that read nothing newer.');

export const keyParams = {
  algo: t.oneOf(ALGORITHMS).default('rsa'),
  keysize: count.optional().about('By default 2048 for rsa, and 256 for ec.'),
  passphrase,
  encoding: t.oneOf(KEY_ENCODINGS).default('pem'),
  pkcs12_encryption_compat: forOldReaders,
};

export const olderKeyParams = {
  bits: count.optional().ifEmpty(undefined).about('An older name for keysize.'),
  cipher: moot('A key is encrypted with AES-256.'),
  ...each('verbose text', moot("Salt's x509_v2 ignores it.")),
};

export const signerParams = {
  ca_server: blankable(t.text).about('The minion that signs.'),
  signing_policy: blankable(t.text).about('One of the x509_signing_policies of the minion that signs.'),
};

export const timeout = seconds.default(60).about('Seconds to wait for the ca_server.');

export const bundleParams = {
  encoding: t.oneOf(CERTIFICATE_ENCODINGS).default('pem'),
  append_certs: blankable(
    t.custom('a certificate, or a list of them', (value) =>
      (isList(value) ? value : [value]).map((item) => source.read(item)),
    ),
  ).about('The chain that follows the certificate.'),
  pkcs12_passphrase: passphrase,
  pkcs12_encryption_compat: forOldReaders,
  pkcs12_friendlyname: blankable(t.text),
};

export const pemOrDer = t.oneOf(['pem', 'der']).default('pem');

export const encoded = (label: string, der: Buffer, encoding: 'pem' | 'der'): Buffer =>
  encoding === 'pem' ? Buffer.from(toPem(label, der)) : der;

export const requestParams = {
  private_key: blankable(privateKey),
  private_key_passphrase: passphrase,
  digest: digestName.default('sha256'),
  encoding: pemOrDer,
};

export const olderRequestParams = {
  public_key: blankable(privateKey).about('The private key, as the first x509 module also took it.'),
  public_key_passphrase: passphrase,
};

export function requestKey(args: InferFields<typeof requestParams & typeof olderRequestParams>): KeyObject {
  if (args.private_key) return loadKey(args.private_key, args.private_key_passphrase).key;
  if (!args.public_key) throw new ExecutionError('a request needs a private_key');
  return loadKey(args.public_key, args.public_key_passphrase).key;
}
