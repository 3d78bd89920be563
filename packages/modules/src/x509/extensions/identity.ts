// The extensions that name a certificate's subject, its issuer and their keys.
import { ExecutionError } from '@muster/host';
import { str, type Value } from '@muster/values';
import * as x509 from '@peculiar/asn1-x509';
import { keyIdOf } from '../keys.ts';
import { colonHex, fromDer } from '../material.ts';
import { fromInteger, serialText } from '../numbers.ts';
import { generalNames, shownNames } from './general-names.ts';
import { type Authority, type Kind, nameOfOid, oidOf, type Parties, pairsOf, settingsOf } from './kind.ts';

const ACCESS_METHODS = {
  OCSP: '1.3.6.1.5.5.7.48.1',
  caIssuers: '1.3.6.1.5.5.7.48.2',
  caRepository: '1.3.6.1.5.5.7.48.5',
};

function authorityOf({ authority }: Parties): Authority {
  if (!authority) throw new ExecutionError('it needs a signing certificate');
  return authority;
}

function heldBy<T>({ extensions }: Authority, oid: string, kind: new () => T): T | undefined {
  const found = extensions.find(({ extnID }) => extnID === oid);
  return found && fromDer(found.extnValue.buffer, kind);
}

/** `issuer:copy` stands for the signing certificate's own alternative names. */
function namesWithCopy(items: Value[], parties: Parties): x509.GeneralNames {
  const names = pairsOf(items).flatMap((pair) => {
    if (pair[0] !== 'issuer' || pair[1] !== 'copy') return generalNames([new Map([pair])]);
    const copied = heldBy(authorityOf(parties), x509.id_ce_subjectAltName, x509.GeneralNames);
    if (!copied) throw new ExecutionError('the signing certificate has no alternative names to copy');
    return [...copied];
  });
  return new x509.GeneralNames(names);
}

export function namesKind(oid: string, older?: string): Kind {
  return { oid, older, build: namesWithCopy, show: (der) => ({ value: shownNames(fromDer(der, x509.GeneralNames)) }) };
}

export const IDENTITY_KINDS = {
  subjectKeyIdentifier: {
    oid: x509.id_ce_subjectKeyIdentifier,
    older: 'X509v3 Subject Key Identifier',
    build([item = null], { subjectKey }) {
      if (item === 'hash' && subjectKey) return new x509.SubjectKeyIdentifier(keyIdOf(subjectKey));
      const digits = str(item).replaceAll(':', '');
      if (!/^([0-9a-f]{2})+$/i.test(digits)) throw new ExecutionError('it must be hash, or hexadecimal');
      return new x509.SubjectKeyIdentifier(Buffer.from(digits, 'hex'));
    },
    show: (der) => ({ value: colonHex(fromDer(der, x509.SubjectKeyIdentifier).buffer) }),
  },
  authorityKeyIdentifier: {
    oid: x509.id_ce_authorityKeyIdentifier,
    older: 'X509v3 Authority Key Identifier',
    build(items, parties) {
      const { keyid, issuer } = settingsOf(items, ['keyid', 'issuer']);
      const authority = authorityOf(parties);
      const own = heldBy(authority, x509.id_ce_subjectKeyIdentifier, x509.SubjectKeyIdentifier);
      return new x509.AuthorityKeyIdentifier({
        ...(keyid !== undefined && { keyIdentifier: new x509.KeyIdentifier(own?.buffer ?? keyIdOf(authority.key)) }),
        // A plain `issuer` is only for want of a key's identifier.
        ...((issuer === 'always' || keyid === undefined) && {
          authorityCertIssuer: [new x509.GeneralName({ directoryName: authority.issuer })],
          authorityCertSerialNumber: authority.serial,
        }),
      });
    },
    show(der) {
      const { keyIdentifier, authorityCertIssuer, authorityCertSerialNumber } = fromDer(
        der,
        x509.AuthorityKeyIdentifier,
      );
      return {
        keyid: keyIdentifier ? colonHex(keyIdentifier.buffer) : null,
        issuer: authorityCertIssuer ? shownNames(authorityCertIssuer) : null,
        issuer_sn: authorityCertSerialNumber ? serialText(fromInteger(authorityCertSerialNumber)) : null,
      };
    },
  },
  issuerAltName: namesKind(x509.id_ce_issuerAltName, 'X509v3 Issuer Alternative Name'),
  authorityInfoAccess: {
    oid: x509.id_pe_authorityInfoAccess,
    older: 'Authority Information Access',
    build: (items) =>
      new x509.AuthorityInfoAccessSyntax(
        pairsOf(items, ';').map(
          ([method, place]) =>
            new x509.AccessDescription({
              accessMethod: oidOf(ACCESS_METHODS, method),
              accessLocation: generalNames([place])[0],
            }),
        ),
      ),
    show: (der) => ({
      value: Array.from(fromDer(der, x509.AuthorityInfoAccessSyntax), ({ accessMethod, accessLocation }) => ({
        // Salt gives an address without its kind.
        [nameOfOid(ACCESS_METHODS, accessMethod)]:
          accessLocation.uniformResourceIdentifier ?? shownNames([accessLocation])[0],
      })),
    }),
  },
  subjectAltName: namesKind(x509.id_ce_subjectAltName, 'X509v3 Subject Alternative Name'),
} satisfies Record<string, Kind>;
