// Certificate signing requests.
import type { KeyObject } from 'node:crypto';
import type { Dict } from '@muster/values';
import { Attributes, CertificationRequest, CertificationRequestInfo } from '@peculiar/asn1-csr';
import { Attribute, type Extension, Extensions, type Name } from '@peculiar/asn1-x509';
import { extensionsFrom, OF_REQUESTS } from './extensions/table.ts';
import { keyInfoOf } from './keys.ts';
import { arrayBufferOf, fromDer, type Loaded, load, type Source, toDer } from './material.ts';
import { subjectFrom } from './names.ts';
import { keyFrom, signerFor } from './signatures.ts';

export const REQUEST_LABEL = 'CERTIFICATE REQUEST';
const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';

interface Asked {
  readonly subject: Name;
  readonly extensions: readonly Extension[];
}

export function loadRequest(given: Source): Loaded<CertificationRequest> & Asked & { publicKey: KeyObject } {
  const loaded = load(given, CertificationRequest, /^(NEW )?CERTIFICATE REQUEST$/, 'a certificate request');
  const { subject, subjectPKInfo, attributes } = loaded.value.certificationRequestInfo;
  const [asked] = attributes?.find(({ type }) => type === EXTENSION_REQUEST)?.values ?? [];
  return {
    ...loaded,
    subject,
    publicKey: keyFrom(subjectPKInfo),
    extensions: asked ? [...fromDer(asked, Extensions)] : [],
  };
}

export function draftRequest(key: KeyObject, digest: string, settings: Dict): Asked & { sign(): Buffer } {
  const [subject, signer] = [subjectFrom(settings), signerFor(key, digest)];
  const extensions = extensionsFrom(OF_REQUESTS, settings, { subjectKey: key });
  const values = [arrayBufferOf(toDer(new Extensions(extensions)))];
  const attributes = new Attributes(extensions.length > 0 ? [new Attribute({ type: EXTENSION_REQUEST, values })] : []);
  const info = new CertificationRequestInfo({ subject, subjectPKInfo: keyInfoOf(key), attributes });
  const sign = (): Buffer =>
    toDer(
      new CertificationRequest({
        certificationRequestInfo: info,
        signatureAlgorithm: signer.algorithm,
        signature: signer.sign(info),
      }),
    );
  return { subject, extensions, sign };
}
