import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { runQuery } from '@muster/host';
import type { MinionRuntime, Poll } from '@muster/runtime';
import { type Dict, int, isDict, messageOf, type Plain, str, t } from '@muster/values';

const DAY_MS = 86_400_000;

/** OpenSSL prints the long names of extensions, and Salt's events have the short ones. */
const SHORT_NAMES: Readonly<Record<string, string>> = {
  'Authority Information Access': 'authorityInfoAccess',
  'Authority Key Identifier': 'authorityKeyIdentifier',
  'Basic Constraints': 'basicConstraints',
  'Certificate Policies': 'certificatePolicies',
  'CRL Distribution Points': 'crlDistributionPoints',
  'CT Precertificate SCTs': 'ct_precert_scts',
  'Extended Key Usage': 'extendedKeyUsage',
  'Issuer Alternative Name': 'issuerAltName',
  'Key Usage': 'keyUsage',
  'Name Constraints': 'nameConstraints',
  'Netscape Cert Type': 'nsCertType',
  'Netscape Comment': 'nsComment',
  'Subject Alternative Name': 'subjectAltName',
  'Subject Key Identifier': 'subjectKeyIdentifier',
  'TLS Feature': 'tlsfeature',
};

/** What Node does not tell of a certificate. */
async function detailsOf(runtime: MinionRuntime, certificate: X509Certificate): Promise<Record<string, Plain>> {
  const argv = ['openssl', 'x509', '-noout', '-text', '-certopt', 'no_pubkey,no_sigdump,no_issuer,no_subject'];
  const text = await runQuery({ ...runtime, isQuiet: true }, argv, { stdin: certificate.toString() });
  const extensions = [...text.matchAll(/^ {12}(?:X509v3 )?(\S.*?): ?(?:critical)?\n((?: {13,}.*\n)*)/gm)];
  return {
    signature_algorithm: /Signature Algorithm: (\S+)/.exec(text)?.[1] ?? '',
    version: Number(/Version: (\d+)/.exec(text)?.[1]) - 1,
    extensions: extensions.map(([, name = '', body = '']) => ({
      ext_name: SHORT_NAMES[name] ?? name,
      ext_data: body.replace(/^ {16}/gm, '').trimEnd(),
    })),
  };
}

function nameFields(field: 'issuer' | 'subject', certificate: X509Certificate): Record<string, Plain> {
  const parts = Object.entries(certificate.toLegacyObject()[field] ?? {}).flatMap(([key, values]) =>
    [values].flat().map((value): [string, string] => [key, String(value)]),
  );
  return { [field]: parts.map(([key, value]) => `${key}="${value}"`).join(), [`${field}_dict`]: new Map(parts) };
}

function timeFields(field: string, time: string): Record<string, Plain> {
  const shown = new Date(time).toISOString().replace(/T(.*)\.\d+/, ' $1');
  return { [field]: shown, [`${field}_raw`]: shown.replace(/[- :]/g, '') };
}

function serialOf({ serialNumber }: X509Certificate): Plain {
  const size = BigInt(`0x${serialNumber.replace('-', '')}`);
  return int(serialNumber.startsWith('-') ? -size : size);
}

/** Reports the certificates that expire within `notify_days`, or all of them if that is negative. */
export function certificateBeacon(settings: Dict): Poll {
  const given = t.record({ files: t.list(t.any), notify_days: t.number.default(45) }).read(settings);
  const own = t.record({ notify_days: t.number.default(given.notify_days) });
  const files = given.files.flatMap((entry) =>
    isDict(entry)
      ? [...entry].map(([path, options]) => ({ path: str(path), ...own.readAt(str(path), options ?? new Map()) }))
      : [{ path: t.string.readAt('files', entry), notify_days: given.notify_days }],
  );
  const complaints = new Map<string, string>();
  const known = new Map<string, { fingerprint: string; details: Record<string, Plain> }>();

  async function describe(runtime: MinionRuntime, path: string, days: number): Promise<Plain[]> {
    const certificate = new X509Certificate(readFileSync(path));
    const { validFrom, validTo, fingerprint256: fingerprint } = certificate;
    const leftMs = Date.parse(validTo) - Date.now();
    if (days >= 0 && Math.floor(leftMs / DAY_MS) > days) return [];
    if (known.get(path)?.fingerprint !== fingerprint)
      known.set(path, { fingerprint, details: await detailsOf(runtime, certificate) });
    return [
      {
        cert_path: path,
        ...nameFields('issuer', certificate),
        ...nameFields('subject', certificate),
        ...timeFields('notBefore', validFrom),
        ...timeFields('notAfter', validTo),
        serial_number: serialOf(certificate),
        has_expired: leftMs < 0,
        ...known.get(path)?.details,
      },
    ];
  }

  return async (runtime) => {
    const certificates: Plain[] = [];
    for (const { path, notify_days } of files) {
      try {
        certificates.push(...(await describe(runtime, path, notify_days)));
        complaints.delete(path);
      } catch (error) {
        if (complaints.get(path) !== messageOf(error))
          runtime.log.error(`The beacon cert_info cannot judge ${path}: ${messageOf(error)}`);
        complaints.set(path, messageOf(error));
      }
    }
    return certificates.length > 0 ? [{ data: { certificates } }] : [];
  };
}
