// PKCS #12 (RFC 7292): one key, and certificates. Node does not write it or give out what it reads, so the container is
// put together here, from Node's ciphers. A key's own encryption is all Node's.
import {
  createCipheriv,
  createDecipheriv,
  createHash,
  createHmac,
  createPrivateKey,
  type KeyObject,
  pbkdf2Sync,
  randomBytes,
} from 'node:crypto';
import { ExecutionError } from '@muster/host';
import * as asn1 from 'asn1js';
import { bytesIn, derOf, isOid, nodeOf, oid, partsOf, sequence, tagged, textIn } from './asn1.ts';
import { attempt } from './material.ts';

export interface KeyStore {
  readonly key: KeyObject | undefined;
  /** As DER, with the key's own first. */
  readonly certificates: readonly Buffer[];
  readonly friendlyName?: string | undefined;
}

export const DATA = '1.2.840.113549.1.7.1';
const [KEY_BAG, SHROUDED_KEY_BAG, CERTIFICATE_BAG] = [1, 2, 3].map((last) => `1.2.840.113549.1.12.10.1.${last}`);
const [FRIENDLY_NAME, LOCAL_KEY_ID] = ['1.2.840.113549.1.9.20', '1.2.840.113549.1.9.21'];
const X509_CERTIFICATE = '1.2.840.113549.1.9.22.1';
const [PBES2, TRIPLE_DES] = ['1.2.840.113549.1.5.13', '1.2.840.113549.1.12.1.3'];
const SHA256 = '2.16.840.1.101.3.4.2.1';
const DIGESTS: Readonly<Record<string, string>> = {
  '1.3.14.3.2.26': 'sha1',
  [SHA256]: 'sha256',
  '1.2.840.113549.2.7': 'sha1',
  '1.2.840.113549.2.9': 'sha256',
};
const AES_BITS: Readonly<Record<string, number>> = { '2.16.840.1.101.3.4.1.2': 128, '2.16.840.1.101.3.4.1.42': 256 };
const ROUNDS = 2048;
const MOST_ROUNDS = 2_000_000;
/** The block of SHA-1 and of SHA-256. */
const BLOCK = 64;
const PURPOSE = { key: 1, iv: 2, mac: 3 };

function known<T>(found: T | undefined): T {
  if (found === undefined) throw new ExecutionError('the PKCS #12 data uses an algorithm that is not supported');
  return found;
}

function roundsIn(node: asn1.AsnType | undefined): number {
  const rounds = node instanceof asn1.Integer ? Number(node.toBigInt()) : 1;
  if (rounds > MOST_ROUNDS) throw new ExecutionError(`the PKCS #12 data asks for more than ${MOST_ROUNDS} rounds`);
  return rounds;
}

/** The key derivation of the RFC's appendix B. It gives two digests, which is enough for every use here. */
function derived(digest: string, passphrase: string | undefined, salt: Buffer, rounds: number, purpose: number) {
  const password = Buffer.from(passphrase === undefined ? '' : `${passphrase}\0`, 'utf16le').swap16();
  const filled = (bytes: Buffer): Buffer =>
    Buffer.alloc(Math.ceil(bytes.length / BLOCK) * BLOCK, bytes.length ? bytes : 0);
  const hashed = (input: Buffer): Buffer => {
    let state: Buffer = Buffer.concat([Buffer.alloc(BLOCK, purpose), input]);
    for (let round = 0; round < rounds; round++) state = createHash(digest).update(state).digest();
    return state;
  };
  const input = Buffer.concat([filled(salt), filled(password)]);
  const first = hashed(input);
  const addend = BigInt(`0x${Buffer.alloc(BLOCK, first).toString('hex')}`) + 1n;
  const next = input.toString('hex').replace(/.{128}/g, (block) =>
    BigInt.asUintN(BLOCK * 8, BigInt(`0x${block}`) + addend)
      .toString(16)
      .padStart(BLOCK * 2, '0'),
  );
  return { first, both: () => Buffer.concat([first, hashed(Buffer.from(next, 'hex'))]) };
}

function macOf(contents: Buffer, digest: string, passphrase: string | undefined, salt: Buffer, rounds: number): Buffer {
  return createHmac(digest, derived(digest, passphrase, salt, rounds, PURPOSE.mac).first)
    .update(contents)
    .digest();
}

function tripleDes(passphrase: string, salt: Buffer, rounds: number): [string, Buffer, Buffer] {
  const derive = (purpose: number) => derived('sha1', passphrase, salt, rounds, purpose);
  return ['des-ede3-cbc', derive(PURPOSE.key).both().subarray(0, 24), derive(PURPOSE.iv).first.subarray(0, 8)];
}

function cipherOf(algorithm: asn1.AsnType | undefined, passphrase: string): [string, Buffer, Buffer] {
  const [kind, parameters] = partsOf(algorithm);
  const [first, second] = partsOf(parameters);
  if (isOid(kind, TRIPLE_DES)) return tripleDes(passphrase, bytesIn(first), roundsIn(second));
  const [salt, rounds, ...more] = partsOf(partsOf(first)[1]);
  const [cipher, iv] = partsOf(second);
  const bits = known(isOid(kind, PBES2) ? AES_BITS[textIn(cipher)] : undefined);
  const [hmac] = partsOf(more.find((node) => node instanceof asn1.Sequence));
  const digest = hmac ? known(DIGESTS[textIn(hmac)]) : 'sha1';
  return [`aes-${bits}-cbc`, pbkdf2Sync(passphrase, bytesIn(salt), roundsIn(rounds), bits / 8, digest), bytesIn(iv)];
}

function bagsOf(safe: asn1.AsnType, passphrase: string): asn1.AsnType[] {
  const [kind, wrapper] = partsOf(safe);
  const [content] = partsOf(wrapper);
  if (isOid(kind, DATA)) return partsOf(nodeOf(bytesIn(content)));
  const [, algorithm, encrypted] = partsOf(partsOf(content)[1]);
  const decipher = createDecipheriv(...cipherOf(algorithm, passphrase));
  return partsOf(nodeOf(Buffer.concat([decipher.update(bytesIn(encrypted)), decipher.final()])));
}

/** Nothing if the bytes are not PKCS #12, and `locked` if the passphrase is missing or wrong. */
export function readPkcs12(
  bytes: Buffer,
  passphrase: string | undefined,
): (KeyStore & { readonly isEncrypted: boolean }) | 'locked' | undefined {
  const [version, whole, mac] = partsOf(nodeOf(bytes));
  if (!(version instanceof asn1.Integer) || !isOid(partsOf(whole)[0], DATA)) return undefined;
  const contents = bytesIn(partsOf(partsOf(whole)[1])[0]);
  const [digestInfo, salt, rounds] = partsOf(mac);
  const [algorithm, digest] = partsOf(digestInfo);
  const fits = (tried: string | undefined): boolean =>
    macOf(contents, known(DIGESTS[textIn(partsOf(algorithm)[0])]), tried, bytesIn(salt), roundsIn(rounds)).equals(
      bytesIn(digest),
    );
  // Programs disagree on whether no passphrase is the same as an empty one.
  const isEncrypted = mac !== undefined && !fits('') && !fits(undefined);
  if (isEncrypted && !(passphrase && fits(passphrase))) return 'locked';
  const secret = (isEncrypted && passphrase) || '';
  const bags = partsOf(nodeOf(contents))
    .flatMap((safe) => bagsOf(safe, secret))
    .map((bag) => {
      const [kind, wrapper, attributes] = partsOf(bag);
      const name = partsOf(attributes).find((attribute) => isOid(partsOf(attribute)[0], FRIENDLY_NAME));
      return { kind: textIn(kind), value: partsOf(wrapper)[0], name: name && textIn(partsOf(partsOf(name)[1])[0]) };
    });
  const held = bags.find(({ kind }) => kind === KEY_BAG || kind === SHROUDED_KEY_BAG)?.value;
  const key =
    held && attempt(() => createPrivateKey({ key: derOf(held), format: 'der', type: 'pkcs8', passphrase: secret }));
  if (held && !key) return 'locked';
  const certificates = bags.filter(({ kind }) => kind === CERTIFICATE_BAG);
  return {
    key,
    certificates: certificates.map(({ value }) => bytesIn(partsOf(partsOf(value)[1])[0])),
    friendlyName: certificates[0]?.name,
    isEncrypted,
  };
}

const octets = (bytes: Buffer): asn1.OctetString => new asn1.OctetString({ valueHex: bytes });
const data = (bytes: Buffer): asn1.Sequence => sequence(oid(DATA), tagged(0, octets(bytes)));

function keyBagValue(key: KeyObject, passphrase: string | undefined, isForOldReaders: boolean): asn1.AsnType {
  const form = { type: 'pkcs8', format: 'der' } as const;
  if (!passphrase) return nodeOf(key.export(form));
  if (!isForOldReaders) return nodeOf(key.export({ ...form, cipher: 'aes-256-cbc', passphrase }));
  const salt = randomBytes(8);
  const cipher = createCipheriv(...tripleDes(passphrase, salt, ROUNDS));
  return sequence(
    sequence(oid(TRIPLE_DES), sequence(octets(salt), new asn1.Integer({ value: ROUNDS }))),
    octets(Buffer.concat([cipher.update(key.export(form)), cipher.final()])),
  );
}

/** The passphrase encrypts the key, and seals the whole. Certificates are public, and stay readable. */
export function writePkcs12(
  { key, certificates, friendlyName }: KeyStore & { readonly key: KeyObject },
  passphrase: string | undefined,
  isForOldReaders: boolean,
): Buffer {
  const set = (...value: asn1.AsnType[]): asn1.Set => new asn1.Set({ value });
  const [own] = certificates;
  // These tie the key to its certificate.
  const attributes = own && [
    ...(friendlyName ? [sequence(oid(FRIENDLY_NAME), set(new asn1.BmpString({ value: friendlyName })))] : []),
    sequence(oid(LOCAL_KEY_ID), set(octets(createHash('sha1').update(own).digest()))),
  ];
  const bag = (kind: string | undefined, value: asn1.AsnType, isOwn: boolean): asn1.Sequence =>
    sequence(oid(kind ?? ''), tagged(0, value), ...(isOwn && attributes ? [set(...attributes)] : []));
  const bags = [
    ...certificates.map((der) =>
      bag(CERTIFICATE_BAG, sequence(oid(X509_CERTIFICATE), tagged(0, octets(der))), der === own),
    ),
    bag(passphrase ? SHROUDED_KEY_BAG : KEY_BAG, keyBagValue(key, passphrase, isForOldReaders), true),
  ];
  const contents = derOf(sequence(data(derOf(sequence(...bags)))));
  const [digest, salt] = [isForOldReaders ? '1.3.14.3.2.26' : SHA256, randomBytes(8)];
  const mac = macOf(contents, known(DIGESTS[digest]), passphrase ?? '', salt, ROUNDS);
  const seal = sequence(sequence(oid(digest), new asn1.Null()), octets(mac));
  const rounds = new asn1.Integer({ value: ROUNDS });
  return derOf(sequence(new asn1.Integer({ value: 3 }), data(contents), sequence(seal, octets(salt), rounds)));
}
