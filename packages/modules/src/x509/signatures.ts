import { createPublicKey, type KeyObject, sign, verify } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { type Schema, t } from '@muster/values';
import { AlgorithmIdentifier, type SubjectPublicKeyInfo } from '@peculiar/asn1-x509';
import { arrayBufferOf, toDer } from './material.ts';

interface Scheme {
  readonly keyType: string;
  /** Edwards curves bring their own. */
  readonly digest: string | null;
  readonly oid: string;
  readonly name: string;
}

/** For each digest, the last number of its identifier with RSA and with ECDSA. */
const SHA2 = { sha1: [5, '1'], sha224: [14, '3.1'], sha256: [11, '3.2'], sha384: [12, '3.3'], sha512: [13, '3.4'] };
const SHA3 = ['sha3_224', 'sha3_256', 'sha3_384', 'sha3_512'];
const NIST = '2.16.840.1.101.3.4.3';

const SCHEMES: readonly Scheme[] = [
  ...Object.entries(SHA2).flatMap(([digest, [rsa, ec]]) => [
    { keyType: 'rsa', digest, oid: `1.2.840.113549.1.1.${rsa}`, name: `${digest}WithRSAEncryption` },
    { keyType: 'ec', digest, oid: `1.2.840.10045.4.${ec}`, name: `ecdsa-with-${digest.toUpperCase()}` },
  ]),
  ...SHA3.flatMap((digest, index) => [
    { keyType: 'rsa', digest, oid: `${NIST}.${13 + index}`, name: `rsa-with-${digest}` },
    { keyType: 'ec', digest, oid: `${NIST}.${9 + index}`, name: `ecdsa-with-${digest}` },
  ]),
  { keyType: 'ed25519', digest: null, oid: '1.3.101.112', name: 'ed25519' },
  { keyType: 'ed448', digest: null, oid: '1.3.101.113', name: 'ed448' },
];
const DIGESTS = [...Object.keys(SHA2), ...SHA3];

export const digestName: Schema<string> = t.text.refined(`one of ${DIGESTS.join(', ')}`, (text) =>
  DIGESTS.find((digest) => digest === text.toLowerCase()),
);

const schemeOf = ({ algorithm }: AlgorithmIdentifier): Scheme | undefined =>
  SCHEMES.find(({ oid }) => oid === algorithm);
const opensslName = ({ digest }: Scheme): string | null => digest?.replace('_', '-') ?? null;

export function algorithmName(algorithm: AlgorithmIdentifier): string {
  return (
    schemeOf(algorithm)?.name ?? (algorithm.algorithm === '1.2.840.113549.1.1.10' ? 'rsassaPss' : algorithm.algorithm)
  );
}

/** An algorithm that is not made here, such as MD5, has another digest than any that can be asked for. */
export function hasOtherDigest(algorithm: AlgorithmIdentifier, digest: string): boolean {
  const used = schemeOf(algorithm)?.digest;
  return used !== null && used !== digest;
}

export interface Signer {
  readonly algorithm: AlgorithmIdentifier;
  sign(contents: unknown): ArrayBuffer;
}

export function signerFor(key: KeyObject, digest: string): Signer {
  const scheme = SCHEMES.find((each) => each.keyType === key.asymmetricKeyType && (each.digest ?? digest) === digest);
  if (!scheme) throw new ExecutionError(`a key of the type ${key.asymmetricKeyType} cannot sign here`);
  return {
    algorithm: new AlgorithmIdentifier({
      algorithm: scheme.oid,
      ...(scheme.keyType === 'rsa' && { parameters: null }),
    }),
    sign: (contents) => arrayBufferOf(sign(opensslName(scheme), toDer(contents), key)),
  };
}

export function isSignedBy(
  key: KeyObject,
  contents: ArrayBuffer | undefined,
  { signatureAlgorithm, signature }: { signatureAlgorithm: AlgorithmIdentifier; signature: ArrayBuffer },
): boolean {
  const scheme = schemeOf(signatureAlgorithm);
  if (!scheme)
    throw new ExecutionError(`a signature of the kind ${algorithmName(signatureAlgorithm)} cannot be checked`);
  if (!contents || scheme.keyType !== key.asymmetricKeyType) return false;
  return verify(opensslName(scheme), new Uint8Array(contents), key, new Uint8Array(signature));
}

export const keyFrom = (info: SubjectPublicKeyInfo): KeyObject =>
  createPublicKey({ key: toDer(info), format: 'der', type: 'spki' });
