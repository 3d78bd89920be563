// The settings of a certificate come from arguments and from a signing policy, and may go to another minion. So they
// stay a dictionary of plain values until the certificate is drafted.
import { blankable, each, moot, unsupported } from '@muster/runtime';
import { type Dict, type Fields, isDict, str, t, type Value } from '@muster/values';
import { type Kinds, OF_CERTIFICATES, OF_REQUESTS } from './extensions/table.ts';
import { source } from './material.ts';
import { FIELDS, OLDER_FIELDS } from './names.ts';

export const passphrase = blankable(t.text.secret());
export const privateKey = source.secret().about('A path, or the key itself.');

function olderNames(kinds: Kinds): Record<string, string> {
  const extensions = Object.entries(kinds).flatMap(([name, { older }]) => (older ? [[older, name]] : []));
  return { ...OLDER_FIELDS, ...Object.fromEntries(extensions), algorithm: 'digest' };
}

function contentParams(kinds: Kinds): Fields {
  const older = Object.entries(olderNames(kinds)).map(([name, current]) => [
    name,
    (Object.hasOwn(FIELDS, current) ? t.text : t.any).optional().about(`An older name for ${current}.`),
  ]);
  return {
    subject: t.any
      .optional()
      .about('The whole subject, as text such as CN=web,O=Example, as a list, or as a dictionary.'),
    ...each(Object.keys(FIELDS).join(' '), t.text.optional()),
    ...each(Object.keys(kinds).join(' '), t.any.optional()),
    ...Object.fromEntries(older),
  };
}

const obsolete = {
  text: moot('PEM is returned whenever no path is given.'),
  version: moot('A certificate is always of version 3.'),
  ...each('ext_mapping', unsupported()),
};

export const requestContents = (): Record<never, never> => ({ ...contentParams(OF_REQUESTS), ...obsolete });

/** What a minion may ask of the one that signs. None of it is secret, or names a file. */
export const askable = (): Fields => ({
  ...contentParams(OF_CERTIFICATES),
  digest: t.text.default('sha256'),
  serial_number: t.any.optional().about('A number, or hexadecimal text. By default a random one.'),
  not_before: t.text.optional().about('In UTC, such as 2030-01-31 12:00:00. By default now.'),
  not_after: t.text.optional().about('In the same form. It overrides days_valid.'),
  days_valid: t.any.optional().about('By default 365.'),
});

export const certificateContents = (): Fields => ({
  signing_private_key: blankable(privateKey),
  signing_private_key_passphrase: passphrase,
  signing_cert: blankable(source).about('Without one, the certificate is self-signed.'),
  private_key: blankable(privateKey).about('The key to certify. Only its public part is used.'),
  private_key_passphrase: passphrase,
  public_key: blankable(source.unlisted()).about('The key to certify, from a key, a certificate or a request.'),
  public_key_passphrase: passphrase,
  csr: blankable(source).about('A request, which gives the key and extensions, but not the subject.'),
  ...askable(),
  copypath: blankable(t.text).about('A directory that gets a copy, named by its serial number.'),
  prepend_cn: t.any.optional().about("Puts the CN at the start of that copy's name."),
  ...obsolete,
  serial_bits: moot('A random serial number has 159 bits.'),
  managed_private_key: unsupported(null, 'Use x509.private_key_managed.').secret(),
  testrun: unsupported(false),
});

/** With each older name replaced by the present one. */
export function modernised(settings: Dict): Dict {
  const older = olderNames(OF_CERTIFICATES);
  const result = new Map(settings);
  for (const [key, value] of settings) {
    if (!Object.hasOwn(older, str(key))) continue;
    result.delete(key);
    result.set(older[str(key)] ?? key, value);
  }
  const subject = result.get('subject');
  if (isDict(subject)) result.set('subject', modernised(subject));
  return result;
}

/** Those of the arguments that `fields` names, and that are given. */
export function settingsFrom(args: object, fields: object): Dict {
  const given = Object.entries(args).filter(([name, value]) => Object.hasOwn(fields, name) && (value ?? null) !== null);
  return modernised(new Map<Value, Value>(given));
}
