// The extensions that say what a certificate may be used for.
import { ExecutionError } from '@muster/host';
import { spelledTruth } from '@muster/runtime';
import { int, isDict, str, type Value } from '@muster/values';
import * as x509 from '@peculiar/asn1-x509';
import { IA5String, Integer, Null } from 'asn1js';
import { derOf, nodeOf, partsOf, sequence, textIn } from '../asn1.ts';
import { arrayBufferOf, fromDer, toDer } from '../material.ts';
import { fromInteger, toInteger } from '../numbers.ts';
import { generalNames, shownNames } from './general-names.ts';
import {
  bitsOf,
  type Kind,
  listed,
  nameOfOid,
  oidOf,
  pairsOf,
  placeIn,
  settingsOf,
  wholeNumber,
  wordsIn,
} from './kind.ts';

const KEY_USAGES = `digitalSignature nonRepudiation keyEncipherment dataEncipherment keyAgreement keyCertSign cRLSign
  encipherOnly decipherOnly`.split(/\s+/);
const NETSCAPE_TYPES = 'client server email objsign reserved sslCA emailCA objCA'.split(' ');
const PURPOSES = {
  serverAuth: '1.3.6.1.5.5.7.3.1',
  clientAuth: '1.3.6.1.5.5.7.3.2',
  codeSigning: '1.3.6.1.5.5.7.3.3',
  emailProtection: '1.3.6.1.5.5.7.3.4',
  timeStamping: '1.3.6.1.5.5.7.3.8',
  OCSPSigning: '1.3.6.1.5.5.7.3.9',
  ipsecIKE: '1.3.6.1.5.5.7.3.17',
  pkInitKDC: '1.3.6.1.5.2.3.5',
  msSmartcardLogin: '1.3.6.1.4.1.311.20.2.2',
  msCodeInd: '1.3.6.1.4.1.311.2.1.21',
  msCodeCom: '1.3.6.1.4.1.311.2.1.22',
  msCTLSign: '1.3.6.1.4.1.311.10.3.1',
  msEFS: '1.3.6.1.4.1.311.10.3.4',
  anyExtendedKeyUsage: '2.5.29.37.0',
};
const TLS_FEATURES = { status_request: 5, status_request_v2: 17 };
const [PRACTICE_STATEMENT, USER_NOTICE] = ['1.3.6.1.5.5.7.2.1', '1.3.6.1.5.5.7.2.2'];

/** An extension that is one number, given alone or as `value`. */
export function numberKind(oid: string, older: string): Kind {
  return {
    oid,
    older,
    build: ([item]) => Integer.fromBigInt(wholeNumber(isDict(item) ? item.get('value') : item)),
    show: (der) => ({ value: int((nodeOf(der) as Integer).toBigInt()) }),
  };
}

function qualifierOf(given: Value): x509.PolicyQualifierInfo {
  const info = (policyQualifierId: string, der: Buffer) =>
    new x509.PolicyQualifierInfo({ policyQualifierId, qualifier: arrayBufferOf(der) });
  if (!isDict(given)) return info(PRACTICE_STATEMENT, derOf(new IA5String({ value: str(given) })));
  const { organization, noticeNumbers, text } = settingsOf([given], ['organization', 'noticeNumbers', 'text']);
  const display = (value: Value): x509.DisplayText => new x509.DisplayText({ utf8String: str(value) });
  const numbers = listed(noticeNumbers).map((number) => Number(wholeNumber(number)));
  const notice = new x509.UserNotice({
    noticeRef: organization
      ? new x509.NoticeReference({ organization: display(organization), noticeNumbers: numbers })
      : undefined,
    explicitText: text ? display(text) : undefined,
  });
  return info(USER_NOTICE, toDer(notice));
}

function shownQualifier({ policyQualifierId, qualifier }: x509.PolicyQualifierInfo) {
  if (policyQualifierId !== USER_NOTICE) return { practice_statement: textIn(nodeOf(qualifier)) };
  const { noticeRef, explicitText } = fromDer(qualifier, x509.UserNotice);
  return {
    // The misspelling is Salt's, and templates read it.
    organizataion: noticeRef?.organization.toString() ?? null,
    notice_numbers: noticeRef?.noticeNumbers ?? null,
    explicit_text: explicitText?.toString() ?? null,
  };
}

export const USAGE_KINDS = {
  basicConstraints: {
    oid: x509.id_ce_basicConstraints,
    older: 'X509v3 Basic Constraints',
    build(items) {
      const { CA = null, pathlen = null } = settingsOf(items, ['CA', 'pathlen']);
      const cA = spelledTruth(CA);
      if (cA === undefined) throw new ExecutionError('it needs CA:true or CA:false');
      if (pathlen !== null && !cA) throw new ExecutionError('pathlen needs CA:true');
      return new x509.BasicConstraints({
        cA,
        pathLenConstraint: pathlen === null ? undefined : Number(wholeNumber(pathlen)),
      });
    },
    show(der) {
      const { cA, pathLenConstraint = null } = fromDer(der, x509.BasicConstraints);
      return { ca: cA, pathlen: pathLenConstraint };
    },
  },
  keyUsage: {
    oid: x509.id_ce_keyUsage,
    older: 'X509v3 Key Usage',
    build: (items) => new x509.KeyUsage(bitsOf(KEY_USAGES, items)),
    show(der) {
      const set = wordsIn(KEY_USAGES, fromDer(der, x509.KeyUsage).toNumber());
      return Object.fromEntries(KEY_USAGES.toSorted().map((usage) => [usage, set.includes(usage)]));
    },
  },
  extendedKeyUsage: {
    oid: x509.id_ce_extKeyUsage,
    older: 'X509v3 Extended Key Usage',
    build: (items) => new x509.ExtendedKeyUsage(items.map((item) => oidOf(PURPOSES, item))),
    show: (der) => ({ value: Array.from(fromDer(der, x509.ExtendedKeyUsage), (oid) => nameOfOid(PURPOSES, oid)) }),
  },
  certificatePolicies: {
    oid: x509.id_ce_certificatePolicies,
    older: 'X509v3 Certificate Policies',
    build: (items) =>
      new x509.CertificatePolicies(
        pairsOf(items).map(([policy, qualifiers]) => {
          const policyQualifiers = listed(qualifiers).length > 0 ? listed(qualifiers).map(qualifierOf) : undefined;
          return new x509.PolicyInformation({ policyIdentifier: oidOf({}, policy), policyQualifiers });
        }),
      ),
    show: (der) => ({
      value: Array.from(fromDer(der, x509.CertificatePolicies), ({ policyIdentifier, policyQualifiers = [] }) => ({
        [policyIdentifier]: policyQualifiers.map(shownQualifier),
      })),
    }),
  },
  policyConstraints: {
    oid: x509.id_ce_policyConstraints,
    older: 'X509v3 Policy Constraints',
    build(items) {
      const given = Object.entries(settingsOf(items, ['requireExplicitPolicy', 'inhibitPolicyMapping']));
      return new x509.PolicyConstraints(
        Object.fromEntries(given.map(([key, count]) => [key, toInteger(wholeNumber(count))])),
      );
    },
    show(der) {
      const { inhibitPolicyMapping, requireExplicitPolicy } = fromDer(der, x509.PolicyConstraints);
      const shown = (count: ArrayBuffer | undefined) => (count ? int(fromInteger(count)) : null);
      return { inhibitPolicyMapping: shown(inhibitPolicyMapping), requireExplicitPolicy: shown(requireExplicitPolicy) };
    },
  },
  inhibitAnyPolicy: numberKind(x509.id_ce_inhibitAnyPolicy, 'X509v3 Inhibit Any Policy'),
  nameConstraints: {
    oid: x509.id_ce_nameConstraints,
    older: 'X509v3 Name Constraints',
    build(items) {
      const scopes: Value[][] = [[], []];
      for (const [scope, names] of pairsOf(items, ';'))
        scopes[placeIn(['permitted', 'excluded'], scope)]?.push(...listed(names));
      const [permittedSubtrees, excludedSubtrees] = scopes.map((names) =>
        names.length > 0
          ? new x509.GeneralSubtrees(generalNames(names, true).map((base) => new x509.GeneralSubtree({ base })))
          : undefined,
      );
      if (!permittedSubtrees && !excludedSubtrees) throw new ExecutionError('it needs a name to permit or to exclude');
      return new x509.NameConstraints({ permittedSubtrees, excludedSubtrees });
    },
    show(der) {
      const { permittedSubtrees, excludedSubtrees } = fromDer(der, x509.NameConstraints);
      const shown = (trees?: x509.GeneralSubtrees) => shownNames(Array.from(trees ?? [], ({ base }) => base));
      return { excluded: shown(excludedSubtrees), permitted: shown(permittedSubtrees) };
    },
  },
  noCheck: {
    oid: '1.3.6.1.5.5.7.48.1.5',
    title: 'OCSPNoCheck',
    older: 'OCSP No Check',
    build: () => new Null(),
    show: () => ({ value: true }),
  },
  tlsfeature: {
    oid: '1.3.6.1.5.5.7.1.24',
    title: 'TLSFeature',
    older: 'TLS Feature',
    build: (items) =>
      sequence(
        ...items.map(
          (item) => new Integer({ value: Object.values(TLS_FEATURES)[placeIn(Object.keys(TLS_FEATURES), item)] }),
        ),
      ),
    show: (der) => ({
      value: partsOf(nodeOf(der)).map((node) => {
        const number = Number((node as Integer).toBigInt());
        return Object.entries(TLS_FEATURES).find(([, each]) => each === number)?.[0] ?? number;
      }),
    }),
  },
  nsComment: {
    oid: '2.16.840.1.113730.1.13',
    older: 'Netscape Comment',
    build: (items) => new IA5String({ value: items.map(str).join(', ') }),
    show: (der) => ({ value: textIn(nodeOf(der)) }),
  },
  nsCertType: {
    oid: '2.16.840.1.113730.1.1',
    older: 'Netscape Certificate Type',
    // It is a string of bits, as a key's usage is.
    build: (items) => new x509.KeyUsage(bitsOf(NETSCAPE_TYPES, items)),
    show: (der) => ({ value: wordsIn(NETSCAPE_TYPES, fromDer(der, x509.KeyUsage).toNumber()) }),
  },
} satisfies Record<string, Kind>;
