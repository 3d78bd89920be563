import { createHash, type KeyObject } from 'node:crypto';
import { expandGlob, isFile } from '@muster/host';
import {
  blankable,
  defineFunction,
  type ExecutionFunction,
  type FunctionContext,
  moot,
  withheld,
} from '@muster/runtime';
import { type Dict, dict, type Plain, t } from '@muster/values';
import type { Name } from '@peculiar/asn1-x509';
import { isIssuedWith, loadCertificate } from '../bundles.ts';
import { ENTRY_KINDS } from '../extensions/revocation.ts';
import { OF_CERTIFICATES, OF_LISTS, shownExtensions } from '../extensions/table.ts';
import { isSamePair, keyIdOf, loadKey, publicPem, sizeOf } from '../keys.ts';
import { colonHex, firstEntry, type PemEntry, pathOf, type Source, source, unlessUnreadable } from '../material.ts';
import { fieldsOf, nameHash, nameText } from '../names.ts';
import { days, fromInteger, inDays, serialText, timeText } from '../numbers.ts';
import { publicKeyIn } from '../public-keys.ts';
import { loadRequest } from '../requests.ts';
import { entriesOf, loadList } from '../revocations.ts';
import { passphrase, privateKey } from '../settings.ts';
import { algorithmName, isSignedBy } from '../signatures.ts';

const shownKey = (key: KeyObject) => ({ key_size: sizeOf(key), key_type: key.asymmetricKeyType ?? null });

const shownName = (role: string, name: Name) => ({
  [role]: fieldsOf(name),
  [`${role}_hash`]: nameHash(name),
  [`${role}_str`]: nameText(name),
});

function shownCertificate(given: Source): Plain {
  const { der, body, publicKey } = loadCertificate(given);
  const prints = ['sha1', 'sha256', 'md5'].map((hash) => [hash, colonHex(createHash(hash).update(der).digest())]);
  return {
    version: body.version + 1,
    ...shownKey(publicKey),
    serial_number: serialText(fromInteger(body.serialNumber)),
    fingerprints: Object.fromEntries(prints),
    ...shownName('subject', body.subject),
    ...shownName('issuer', body.issuer),
    not_before: timeText(body.validity.notBefore.getTime()),
    not_after: timeText(body.validity.notAfter.getTime()),
    public_key: publicPem(publicKey),
    extensions: shownExtensions(OF_CERTIFICATES, body.extensions),
    signature_algorithm: algorithmName(body.signature),
  };
}

function shownList(given: Source): Plain {
  const body = loadList(given).value.tbsCertList;
  const revoked = [...entriesOf(body)].map(([serial, { revocationDate, crlEntryExtensions }]): [string, Dict] => [
    serialText(serial).replaceAll(':', ''),
    dict({
      revocation_date: timeText(revocationDate.getTime()),
      extensions: shownExtensions(ENTRY_KINDS, crlEntryExtensions),
    }),
  ]);
  return {
    issuer: fieldsOf(body.issuer),
    last_update: timeText(body.thisUpdate.getTime()),
    next_update: body.nextUpdate ? timeText(body.nextUpdate.getTime()) : null,
    revoked_certificates: new Map(revoked),
    extensions: shownExtensions(OF_LISTS, body.crlExtensions),
    signature_algorithm: algorithmName(body.signature),
  };
}

function expiry(certificate: Source, within: number) {
  const { body } = loadCertificate(certificate);
  const about = { path: pathOf(certificate), cn: fieldsOf(body.subject).CN };
  return { about, isDue: body.validity.notAfter.getTime() <= inDays(within) };
}

/** Files of another kind are left out. */
function eachFile(pattern: string, read: (path: string) => Plain): Plain {
  return Object.fromEntries(
    expandGlob(pattern)
      .filter(isFile)
      .map((path) => [path, unlessUnreadable(() => read(path))]),
  );
}

const shownEntry = ({ label, text }: PemEntry, context: FunctionContext): string =>
  label.endsWith('PRIVATE KEY') ? withheld(context, text) : text;

export function readingFunctions(): ExecutionFunction[] {
  const certificate = source;
  /** It may be a private key. */
  const anyKey = source.unlisted();
  return [
    defineFunction({
      name: 'x509.read_certificate',
      summary: 'Describe a certificate.',
      example: '/etc/pki/web.crt',
      params: { certificate },
      run: (args) => shownCertificate(args.certificate),
    }),
    defineFunction({
      name: 'x509.read_certificates',
      summary: 'Describe the certificates whose paths match a pattern.',
      example: "'/etc/pki/*.crt'",
      params: { glob_path: t.text },
      run: ({ glob_path }) => eachFile(glob_path, shownCertificate),
    }),
    defineFunction({
      name: 'x509.read_csr',
      summary: 'Describe a certificate signing request.',
      params: { csr: source },
      run({ csr }) {
        const { publicKey, subject, extensions } = loadRequest(csr);
        return {
          ...shownKey(publicKey),
          ...shownName('subject', subject),
          public_key_hash: colonHex(keyIdOf(publicKey)),
          extensions: shownExtensions(OF_CERTIFICATES, extensions),
        };
      },
    }),
    defineFunction({
      name: 'x509.read_crl',
      summary: 'Describe a list of revoked certificates.',
      params: { crl: source },
      run: ({ crl }) => shownList(crl),
    }),
    defineFunction({
      name: 'x509.expires',
      summary: 'Say whether a certificate has expired, or will within some days.',
      example: '/etc/pki/web.crt days=30',
      params: { certificate, days: days.default(0) },
      run: (args) => expiry(args.certificate, args.days).isDue,
    }),
    defineFunction({
      name: 'x509.expired',
      summary: "Give a certificate's path and CN, and whether it has expired.",
      params: { certificate },
      run(args) {
        const { about, isDue } = expiry(args.certificate, 0);
        return { ...about, expired: isDue };
      },
    }),
    defineFunction({
      name: 'x509.will_expire',
      summary: "Give a certificate's path and CN, and whether it expires within some days.",
      params: { certificate, days },
      run(args) {
        const { about, isDue } = expiry(args.certificate, args.days);
        return { check_days: args.days, ...about, will_expire: isDue };
      },
    }),
    defineFunction({
      name: 'x509.get_pem_entry',
      summary: 'Return the first PEM entry of a file or a text, with its lines restored.',
      params: { text: anyKey, pem_type: blankable(t.text).about('Such as CERTIFICATE.') },
      run: ({ text, pem_type }, context) => shownEntry(firstEntry(text, pem_type), context),
    }),
    defineFunction({
      name: 'x509.get_pem_entries',
      summary: 'Return the first PEM entry of each file whose path matches a pattern.',
      example: '/etc/pki/ca.crt',
      params: { glob_path: t.text },
      run: ({ glob_path }, context) => eachFile(glob_path, (path) => shownEntry(firstEntry(path), context)),
    }),
    defineFunction({
      name: 'x509.get_private_key_size',
      summary: 'Return the size of a private key in bits, or None for an Edwards curve.',
      params: { private_key: privateKey, passphrase },
      run: (args) => sizeOf(loadKey(args.private_key, args.passphrase).key),
    }),
    defineFunction({
      name: 'x509.get_public_key',
      summary: 'Return the public key of a key, a certificate or a request, as PEM.',
      params: { key: anyKey, passphrase, asObj: moot("Salt's x509_v2 ignores it.") },
      run: (args) => publicPem(publicKeyIn(args.key, args.passphrase)),
    }),
    defineFunction({
      name: 'x509.verify_private_key',
      summary: 'Say whether a private key belongs to a public key, a certificate or a request.',
      params: { private_key: privateKey, public_key: anyKey, passphrase },
      run: (args) => isSamePair(loadKey(args.private_key, args.passphrase).key, publicKeyIn(args.public_key)),
    }),
    defineFunction({
      name: 'x509.verify_signature',
      summary: 'Say whether a certificate was signed with a key, which by default is its own. Nothing else is checked.',
      params: { certificate, signing_pub_key: blankable(anyKey), signing_pub_key_passphrase: passphrase },
      run: (args) =>
        isIssuedWith(
          loadCertificate(args.certificate),
          publicKeyIn(args.signing_pub_key ?? args.certificate, args.signing_pub_key_passphrase),
        ),
    }),
    defineFunction({
      name: 'x509.verify_crl',
      summary: "Say whether a list of revoked certificates was signed with a certificate's key.",
      params: { crl: source, cert: certificate },
      run({ crl, cert }) {
        const { value } = loadList(crl);
        return isSignedBy(publicKeyIn(cert), value.tbsCertListRaw, value);
      },
    }),
  ];
}
