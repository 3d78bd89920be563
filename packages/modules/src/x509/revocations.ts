// Lists of revoked certificates.
import { ExecutionError } from '@muster/host';
import { blankable, flag } from '@muster/runtime';
import { type Dict, dict, type InferFields, isDict, isList, str, t } from '@muster/values';
import { CertificateList, type Extension, RevokedCertificate, TBSCertList, Time, Version } from '@peculiar/asn1-x509';
import { asAuthority, loadCertificate } from './bundles.ts';
import type { Parties } from './extensions/kind.ts';
import { ENTRY_KINDS } from './extensions/revocation.ts';
import { extensionsFrom, type Kinds, OF_LISTS } from './extensions/table.ts';
import { isSamePair, loadKey } from './keys.ts';
import { type Loaded, load, type Source, source, toDer } from './material.ts';
import { days, fromInteger, inDays, serialNumber, time, toInteger } from './numbers.ts';
import { pemOrDer } from './parameters.ts';
import { passphrase, privateKey } from './settings.ts';
import { digestName, signerFor } from './signatures.ts';

export const LIST_LABEL = 'X509 CRL';

const entry = t.record({
  certificate: source.optional(),
  serial_number: serialNumber.optional(),
  not_after: time.optional(),
  revocation_date: time.optional(),
  reason: t.text.optional(),
  extensions: t.dict.default(dict()),
});

/** The first x509 module has each entry under a name, as a list of its settings. */
const anyEntry = t.dict.refined('a dictionary', (given) => {
  const [only] = given.size === 1 ? given.values() : [];
  return entry.read(isList(only) ? new Map(only.filter(isDict).flatMap((part) => [...part])) : given);
});

export const listParams = {
  signing_private_key: privateKey,
  revoked: t
    .list(anyEntry)
    .default([])
    .about('Each has certificate or serial_number, and may have not_after, revocation_date and extensions.'),
  signing_cert: blankable(source).about('The issuer. It must be given.'),
  signing_private_key_passphrase: passphrase,
  include_expired: flag.default(false).about('Keeps certificates that have expired on the list.'),
  days_valid: days.defaultIfEmpty(100),
  digest: digestName.default('sha256'),
  encoding: pemOrDer,
  extensions: t.dict.defaultIfEmpty(dict()).about('With cRLNumber: auto, each new list has the next number.'),
};

export const loadList = (given: Source): Loaded<CertificateList> =>
  load(given, CertificateList, /^X509 CRL$/, 'a list of revoked certificates');

export const entriesOf = (list: TBSCertList | undefined): Map<bigint, RevokedCertificate> =>
  new Map(list?.revokedCertificates?.map((revoked) => [fromInteger(revoked.userCertificate), revoked]));

function allExtensions(kinds: Kinds, given: Dict, parties: Parties): Extension[] | undefined {
  const stray = [...given.keys()].find((name) => !Object.hasOwn(kinds, str(name)));
  if (stray !== undefined) throw new ExecutionError(`${str(stray)} is not one of ${Object.keys(kinds).join(', ')}`);
  const extensions = extensionsFrom(kinds, given, parties);
  return extensions.length > 0 ? extensions : undefined;
}

/** An entry of the `former` list keeps its date. `number` is what `cRLNumber: auto` stands for. */
export function draftList(args: InferFields<typeof listParams>, former?: TBSCertList, number = 1n) {
  if (!args.signing_cert) throw new ExecutionError('a list of revoked certificates needs signing_cert');
  const ca = loadCertificate(args.signing_cert);
  const { key } = loadKey(args.signing_private_key, args.signing_private_key_passphrase);
  if (!isSamePair(key, ca.publicKey)) throw new ExecutionError('signing_private_key is not the key of signing_cert');
  const [now, known, parties] = [new Date(), entriesOf(former), { authority: asAuthority(ca) }];
  const revoked = args.revoked.flatMap(
    ({ certificate, serial_number, not_after, revocation_date, reason, extensions }) => {
      const body = certificate ? loadCertificate(certificate).body : undefined;
      const serial = body ? fromInteger(body.serialNumber) : serial_number;
      if (serial === undefined) throw new ExecutionError('each of revoked needs certificate or serial_number');
      if (!args.include_expired && (body?.validity.notAfter.getTime() ?? not_after ?? now) < now) return [];
      return new RevokedCertificate({
        userCertificate: toInteger(serial),
        revocationDate: new Time(revocation_date ?? known.get(serial)?.revocationDate.getTime() ?? now),
        crlEntryExtensions: allExtensions(
          ENTRY_KINDS,
          new Map([...dict({ CRLReason: reason }), ...extensions]),
          parties,
        ),
      });
    },
  );
  const extensions = new Map(args.extensions);
  if (extensions.get('cRLNumber') === 'auto') extensions.set('cRLNumber', String(number));
  const { algorithm, sign } = signerFor(key, args.digest);
  const tbsCertList = new TBSCertList({
    version: Version.v2,
    signature: algorithm,
    issuer: ca.body.subject,
    thisUpdate: new Time(now),
    nextUpdate: new Time(inDays(args.days_valid)),
    revokedCertificates: revoked.length > 0 ? revoked : undefined,
    crlExtensions: allExtensions(OF_LISTS, extensions, parties),
  });
  return {
    body: tbsCertList,
    issuerKey: ca.publicKey,
    sign: (): Buffer =>
      toDer(new CertificateList({ tbsCertList, signatureAlgorithm: algorithm, signature: sign(tbsCertList) })),
  };
}
