// The extensions that lead to a list of revoked certificates, and those of such a list and its entries.
import { isDict, isSwitchedOn, str, type Value } from '@muster/values';
import * as x509 from '@peculiar/asn1-x509';
import { fromDer } from '../material.ts';
import { levelOf, levelText } from '../names.ts';
import { time, timeText } from '../numbers.ts';
import { generalNames, shownNames } from './general-names.ts';
import { namesKind } from './identity.ts';
import { bitsOf, type Kind, listed, placeIn, settingsOf, wordsIn } from './kind.ts';
import { numberKind } from './usage.ts';

const FIRST_REASONS =
  'unspecified keyCompromise cACompromise affiliationChanged superseded cessationOfOperation certificateHold'.split(
    ' ',
  );
const LAST_REASONS = ['privilegeWithdrawn', 'aACompromise'];
/** By their bits, and by their codes, of which 7 is not used. */
const REASON_BITS = [...FIRST_REASONS, ...LAST_REASONS];
const REASON_CODES = [...FIRST_REASONS, '', 'removeFromCRL', ...LAST_REASONS];

function placeFrom({ fullname, relativename }: { fullname?: Value; relativename?: Value }) {
  if (fullname) return new x509.DistributionPointName({ fullName: generalNames(listed(fullname)) });
  return relativename
    ? new x509.DistributionPointName({ nameRelativeToCRLIssuer: levelOf(str(relativename)) })
    : undefined;
}

function shownPlace(place: x509.DistributionPointName | undefined) {
  const relative = place?.nameRelativeToCRLIssuer;
  return { fullname: shownNames(place?.fullName), relativename: relative ? levelText(relative) : null };
}

const reasonsFrom = (given: Value | undefined) =>
  given ? new x509.Reason(bitsOf(REASON_BITS, listed(given))) : undefined;
const shownReasons = (reasons: x509.Reason | undefined): string[] =>
  wordsIn(REASON_BITS, reasons?.toNumber() ?? 0).sort();

function pointFrom(item: Value): x509.DistributionPoint {
  if (!isDict(item)) return new x509.DistributionPoint({ distributionPoint: placeFrom({ fullname: item }) });
  const given = settingsOf([item], ['fullname', 'relativename', 'crlissuer', 'reasons']);
  return new x509.DistributionPoint({
    distributionPoint: placeFrom(given),
    reasons: reasonsFrom(given.reasons),
    cRLIssuer: given.crlissuer ? generalNames(listed(given.crlissuer)) : undefined,
  });
}

function pointsKind(oid: string, older: string, title: string): Kind {
  return {
    oid,
    older,
    title,
    build: (items) => new x509.CRLDistributionPoints(items.map(pointFrom)),
    show: (der) => ({
      value: Array.from(fromDer(der, x509.CRLDistributionPoints), (point) => ({
        crlissuer: shownNames(point.cRLIssuer),
        reasons: shownReasons(point.reasons),
        ...shownPlace(point.distributionPoint),
      })),
    }),
  };
}

export const crlDistributionPoints = pointsKind(
  x509.id_ce_cRLDistributionPoints,
  'X509v3 CRL Distribution Points',
  'cRLDistributionPoints',
);

export const LIST_KINDS = {
  cRLNumber: numberKind(x509.id_ce_cRLNumber, 'X509v3 CRLNumber'),
  deltaCRLIndicator: numberKind(x509.id_ce_deltaCRLIndicator, 'X509v3 Delta CRL Indicator'),
  freshestCRL: pointsKind(x509.id_ce_freshestCRL, 'x509v3 Freshest CRL', 'freshestCRL'),
  issuingDistributionPoint: {
    oid: x509.id_ce_issuingDistributionPoint,
    build(items) {
      const given = settingsOf(items, [
        'fullname',
        'relativename',
        'onlysomereasons',
        'onlyuser',
        'onlyCA',
        'onlyAA',
        'indirectCRL',
      ]);
      return new x509.IssuingDistributionPoint({
        distributionPoint: placeFrom(given),
        onlySomeReasons: reasonsFrom(given.onlysomereasons),
        onlyContainsUserCerts: isSwitchedOn(given.onlyuser),
        onlyContainsCACerts: isSwitchedOn(given.onlyCA),
        onlyContainsAttributeCerts: isSwitchedOn(given.onlyAA),
        indirectCRL: isSwitchedOn(given.indirectCRL),
      });
    },
    show(der) {
      const point = fromDer(der, x509.IssuingDistributionPoint);
      return {
        ...shownPlace(point.distributionPoint),
        // The misspelling is Salt's, and templates read it.
        onysomereasons: shownReasons(point.onlySomeReasons),
        onlyuser: point.onlyContainsUserCerts,
        onlyCA: point.onlyContainsCACerts,
        onlyAA: point.onlyContainsAttributeCerts,
        indirectCRL: point.indirectCRL,
      };
    },
  },
} satisfies Record<string, Kind>;

export const ENTRY_KINDS: Readonly<Record<string, Kind>> = {
  certificateIssuer: namesKind(x509.id_ce_certificateIssuer),
  CRLReason: {
    oid: x509.id_ce_cRLReasons,
    build: ([reason = null]) =>
      new x509.CRLReason(placeIn(REASON_CODES, reason === 'CACompromise' ? 'cACompromise' : reason)),
    show: (der) => ({ value: REASON_CODES[fromDer(der, x509.CRLReason).reason] ?? null }),
  },
  invalidityDate: {
    oid: x509.id_ce_invalidityDate,
    build: ([date]) => new x509.InvalidityDate(time.read(date)),
    show: (der) => ({ value: timeText(fromDer(der, x509.InvalidityDate).value) }),
  },
};
