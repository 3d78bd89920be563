// A draft is a certificate without its signature. A state compares a file with a draft, and signs one only if they differ.
import type { KeyObject } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { blankable, flag } from '@muster/runtime';
import { type Dict, type Infer, int, type Plain, t } from '@muster/values';
import {
  Certificate,
  type Extension,
  Extensions,
  type Name,
  TBSCertificate,
  Validity,
  Version,
} from '@peculiar/asn1-x509';
import { asAuthority, type HeldCertificate, isIssuedWith, loadCertificate } from './bundles.ts';
import { IDENTITY_KINDS } from './extensions/identity.ts';
import { extensionChanges, extensionsFrom, OF_CERTIFICATES, OF_REQUESTS } from './extensions/table.ts';
import { isSamePair, keyInfoOf, loadKey, publicOf } from './keys.ts';
import { type Source, source, toDer } from './material.ts';
import { nameText, subjectFrom } from './names.ts';
import { days, fromInteger, inDays, randomSerial, serialNumber, time, timeText, toInteger } from './numbers.ts';
import { publicKeyIn } from './public-keys.ts';
import { loadRequest } from './requests.ts';
import { passphrase } from './settings.ts';
import { digestName, hasOtherDigest, isSignedBy, signerFor } from './signatures.ts';

export const NO_SIGNER = 'a certificate needs signing_private_key, or ca_server and signing_policy';

const terms = t.record({
  signing_private_key: blankable(source),
  signing_private_key_passphrase: passphrase,
  signing_cert: blankable(source),
  private_key: blankable(source),
  private_key_passphrase: passphrase,
  public_key: blankable(source),
  public_key_passphrase: passphrase,
  csr: blankable(source),
  digest: digestName.default('sha256'),
  serial_number: serialNumber.optional(),
  not_before: blankable(time),
  not_after: blankable(time),
  days_valid: days.default(365),
  copypath: blankable(t.text),
  prepend_cn: flag.default(false),
});

export interface Draft {
  readonly terms: Infer<typeof terms>;
  readonly subject: Name;
  readonly issuer: Name;
  readonly serial: bigint;
  readonly validity: { readonly notBefore: Date; readonly notAfter: Date };
  readonly publicKey: KeyObject;
  /** The subject's, where it is at hand. */
  readonly privateKey: KeyObject | undefined;
  readonly issuerKey: KeyObject;
  /** Absent if another minion signs. */
  readonly signingKey: KeyObject | undefined;
  readonly extensions: readonly Extension[];
}

/** A request's signature shows that whoever made it has the key. */
function checkedRequest(given: Source) {
  const request = loadRequest(given);
  if (!isSignedBy(request.publicKey, request.value.certificationRequestInfoRaw, request.value))
    throw new ExecutionError('the signature of the csr is not valid');
  return request;
}

/** The key that is to be certified, from whichever setting gives it. */
export function subjectKeys(settings: Dict) {
  const { private_key, private_key_passphrase, public_key, public_key_passphrase, csr } = terms.read(settings);
  const request = csr && checkedRequest(csr);
  const privateKey = private_key ? loadKey(private_key, private_key_passphrase).key : undefined;
  const given = privateKey ? publicOf(privateKey) : public_key && publicKeyIn(public_key, public_key_passphrase);
  return { privateKey, request: request || undefined, publicKey: given || (request ? request.publicKey : undefined) };
}

/** `held` is the certificate that the draft will be compared with, since a self-signed one may name its own serial number. */
export function draftCertificate(settings: Dict, held?: HeldCertificate): Draft {
  const given = terms.read(settings);
  const signingKey =
    given.signing_private_key && loadKey(given.signing_private_key, given.signing_private_key_passphrase).key;
  const ca = given.signing_cert ? loadCertificate(given.signing_cert) : undefined;
  const issuerKey = ca?.publicKey ?? (signingKey && publicOf(signingKey));
  if (!issuerKey) throw new ExecutionError(NO_SIGNER);
  if (signingKey && !isSamePair(signingKey, issuerKey))
    throw new ExecutionError('signing_private_key is not the key of signing_cert');

  const { privateKey, request, publicKey = ca ? undefined : issuerKey } = subjectKeys(settings);
  if (!publicKey)
    throw new ExecutionError('with signing_cert, one of private_key, public_key and csr must give the key to certify');
  if (!ca && !isSamePair(publicKey, issuerKey))
    throw new ExecutionError(
      'without signing_cert the certificate is self-signed, and cannot be for another key than signing_private_key',
    );

  const subject = subjectFrom(settings);
  const serial = given.serial_number ?? (held ? fromInteger(held.body.serialNumber) : randomSerial());
  const validity = { notBefore: given.not_before ?? new Date(), notAfter: given.not_after ?? inDays(given.days_valid) };
  if (validity.notAfter < validity.notBefore) throw new ExecutionError('the certificate would end before it begins');
  const own = extensionsFrom({ subjectKeyIdentifier: IDENTITY_KINDS.subjectKeyIdentifier }, settings, {
    subjectKey: publicKey,
  });
  const authority = ca
    ? asAuthority(ca)
    : { key: issuerKey, issuer: subject, serial: toInteger(serial), extensions: own };
  // A setting bars the request's extension even if it is None.
  const requested = Object.entries(OF_REQUESTS).flatMap(
    ([name, { oid }]) => (!settings.has(name) && request?.extensions.find(({ extnID }) => extnID === oid)) || [],
  );
  return {
    terms: given,
    subject,
    issuer: ca?.body.subject ?? subject,
    serial,
    validity,
    publicKey,
    privateKey: privateKey ?? (ca ? undefined : signingKey || undefined),
    issuerKey,
    signingKey: signingKey || undefined,
    extensions: [...extensionsFrom(OF_CERTIFICATES, settings, { subjectKey: publicKey, authority }), ...requested],
  };
}

export function signCertificate(draft: Draft): Buffer {
  const { signingKey, subject, issuer, extensions } = draft;
  if (!signingKey) throw new ExecutionError(NO_SIGNER);
  const { algorithm, sign } = signerFor(signingKey, draft.terms.digest);
  const tbsCertificate = new TBSCertificate({
    version: Version.v3,
    serialNumber: toInteger(draft.serial),
    signature: algorithm,
    issuer,
    validity: new Validity(draft.validity),
    subject,
    subjectPublicKeyInfo: keyInfoOf(draft.publicKey),
    extensions: extensions.length > 0 ? new Extensions([...extensions]) : undefined,
  });
  return toDer(
    new Certificate({ tbsCertificate, signatureAlgorithm: algorithm, signatureValue: sign(tbsCertificate) }),
  );
}

/** Why a certificate has to be signed anew, apart from its age. */
export function differences(held: HeldCertificate, draft: Draft): Record<string, Plain | undefined> {
  const { body } = held;
  const { digest, not_before, not_after, signing_cert } = draft.terms;
  const unlessSame = (old: string, wanted: string | undefined) => (old === wanted ? undefined : wanted);
  return {
    digest: hasOtherDigest(body.signature, digest) ? digest : undefined,
    serial_number: draft.serial === fromInteger(body.serialNumber) ? undefined : int(draft.serial),
    not_before: unlessSame(timeText(body.validity.notBefore.getTime()), not_before && timeText(not_before)),
    not_after: unlessSame(timeText(body.validity.notAfter.getTime()), not_after && timeText(not_after)),
    private_key: !isSamePair(held.publicKey, draft.publicKey) || undefined,
    signing_private_key: (signing_cert !== undefined && !isIssuedWith(held, draft.issuerKey)) || undefined,
    subject_name: unlessSame(nameText(body.subject), nameText(draft.subject)),
    issuer_name: unlessSame(nameText(body.issuer), nameText(draft.issuer)),
    extensions: extensionChanges(OF_CERTIFICATES, body.extensions, draft.extensions),
  };
}
