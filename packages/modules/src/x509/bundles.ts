// A certificate with its chain, in each of the forms that a file can have.
import { type KeyObject, X509Certificate } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { Certificate, type TBSCertificate } from '@peculiar/asn1-x509';
import { Set as AsnSet, Integer } from 'asn1js';
import { derOf, isOid, nodeOf, oid, partsOf, sequence, tagged } from './asn1.ts';
import type { Authority } from './extensions/kind.ts';
import { isSamePair, PassphraseError } from './keys.ts';
import {
  attempt,
  bytesFrom,
  described,
  fromDer,
  isPem,
  pemEntries,
  type Source,
  toPem,
  UnreadableError,
} from './material.ts';
import { DATA, readPkcs12, writePkcs12 } from './pkcs12.ts';
import { keyFrom } from './signatures.ts';

export const CERTIFICATE_ENCODINGS = ['pem', 'der', 'pkcs7_pem', 'pkcs7_der', 'pkcs12'] as const;
type Encoding = (typeof CERTIFICATE_ENCODINGS)[number];

const SIGNED_DATA = '1.2.840.113549.1.7.2';

interface Contents {
  readonly encoding: Encoding;
  /** As DER. */
  readonly certificates: readonly Buffer[];
  readonly friendlyName?: string | undefined;
  readonly isEncrypted?: boolean;
  /** In PKCS #12. */
  readonly key?: KeyObject | undefined;
}

/** The first certificate of a file, with all that the file holds. */
export interface HeldCertificate extends Contents {
  readonly der: Buffer;
  readonly body: TBSCertificate;
  readonly publicKey: KeyObject;
}

/** PKCS #7 holds a set, which other programs sort by its bytes. Authorities go last, and those that sign another after them. */
function ownFirst(certificates: Buffer[]): Buffer[] {
  const read = certificates.map((der) => ({ der, parsed: attempt(() => new X509Certificate(der)) }));
  const rankOf = ({ parsed }: (typeof read)[number]): number =>
    read.some((other) => other.parsed !== parsed && other.parsed?.issuer === parsed?.subject) ? 2 : parsed?.ca ? 1 : 0;
  return read.toSorted((a, b) => rankOf(a) - rankOf(b)).map(({ der }) => der);
}

function inPkcs7(der: Buffer): Buffer[] | undefined {
  const [kind, wrapper] = partsOf(nodeOf(der));
  if (!isOid(kind, SIGNED_DATA)) return undefined;
  return ownFirst(partsOf(partsOf(partsOf(wrapper)[0])[3]).map((node) => Buffer.from(node.valueBeforeDecodeView)));
}

function contentsOf(given: Source, passphrase: string | undefined): Contents {
  const bytes = bytesFrom(given);
  if (isPem(bytes)) {
    const entries = pemEntries(bytes);
    if (entries[0]?.label === 'PKCS7') return { encoding: 'pkcs7_pem', certificates: inPkcs7(entries[0].der) ?? [] };
    return {
      encoding: 'pem',
      certificates: entries.filter(({ label }) => label === 'CERTIFICATE').map(({ der }) => der),
    };
  }
  const store = readPkcs12(bytes, passphrase);
  if (store === 'locked') throw new PassphraseError(given, passphrase);
  if (store) return { encoding: 'pkcs12', ...store };
  const certificates = inPkcs7(bytes);
  return certificates ? { encoding: 'pkcs7_der', certificates } : { encoding: 'der', certificates: [bytes] };
}

export function loadCertificate(given: Source, passphrase?: string): HeldCertificate {
  const contents = contentsOf(given, passphrase);
  const [der] = contents.certificates;
  const body = der && attempt(() => fromDer(der, Certificate).tbsCertificate);
  if (!der || !body) throw new UnreadableError(`${described(given)} is not a certificate`);
  return { ...contents, der, body, publicKey: keyFrom(body.subjectPublicKeyInfo) };
}

export const isIssuedWith = ({ der }: HeldCertificate, key: KeyObject): boolean => new X509Certificate(der).verify(key);

export function asAuthority({ body, publicKey }: HeldCertificate): Authority {
  return { key: publicKey, issuer: body.issuer, serial: body.serialNumber, extensions: body.extensions ?? [] };
}

export interface BundleForm {
  readonly encoding: Encoding;
  readonly append_certs: readonly Source[] | undefined;
  readonly pkcs12_passphrase: string | undefined;
  readonly pkcs12_encryption_compat: boolean;
  readonly pkcs12_friendlyname: string | undefined;
}

/** Salt takes one certificate from each item, so a file of several gives only its first. */
const chainOf = ({ append_certs = [] }: BundleForm): Buffer[] => append_certs.map((each) => loadCertificate(each).der);

export function hasChain({ certificates, encoding }: HeldCertificate, form: BundleForm): boolean {
  const joined = (chain: Buffer[]) => Buffer.concat(encoding.startsWith('pkcs7') ? chain.sort(Buffer.compare) : chain);
  return joined(certificates.slice(1)).equals(joined(chainOf(form)));
}

/** Checks the form at once, and gives what puts a certificate in it. */
export function bundler(form: BundleForm, key: KeyObject | undefined): (der: Buffer) => Buffer {
  const { encoding, pkcs12_friendlyname: friendlyName } = form;
  const chain = chainOf(form);
  if (encoding === 'der' && chain.length > 0)
    throw new ExecutionError('DER holds one certificate, so append_certs needs another encoding');
  if (encoding === 'pkcs12' && !key) throw new ExecutionError('PKCS #12 needs the private_key, to hold it');
  return (der) => {
    const certificates = [der, ...chain];
    if (encoding === 'der') return der;
    if (encoding === 'pem') return Buffer.from(certificates.map((each) => toPem('CERTIFICATE', each)).join('\n'));
    if (encoding === 'pkcs12' && key) {
      if (!isSamePair(key, loadCertificate(der).publicKey))
        throw new ExecutionError("private_key is not the certificate's");
      return writePkcs12({ key, certificates, friendlyName }, form.pkcs12_passphrase, form.pkcs12_encryption_compat);
    }
    const held = tagged(0, ...certificates.map((each) => nodeOf(each)));
    const signed = sequence(new Integer({ value: 1 }), new AsnSet(), sequence(oid(DATA)), held, new AsnSet());
    const whole = derOf(sequence(oid(SIGNED_DATA), tagged(0, signed)));
    return encoding === 'pkcs7_der' ? whole : Buffer.from(toPem('PKCS7', whole));
  };
}
