// Which extensions each kind of document takes, and how a set of them is made, shown and compared.
import { ExecutionError } from '@muster/host';
import { type Dict, dict, equals, messageOf, type Plain } from '@muster/values';
import { OctetString } from '@peculiar/asn1-schema';
import { Extension } from '@peculiar/asn1-x509';
import { BaseBlock } from 'asn1js';
import { attempt, colonHex, toDer } from '../material.ts';
import { IDENTITY_KINDS } from './identity.ts';
import { itemsOf, type Kind, type Parties } from './kind.ts';
import { crlDistributionPoints, LIST_KINDS } from './revocation.ts';
import { USAGE_KINDS } from './usage.ts';

export type Kinds = Readonly<Record<string, Kind>>;

const { subjectKeyIdentifier, subjectAltName, ...OF_THE_ISSUER } = IDENTITY_KINDS;

/** What tells of the issuer is not for a request to ask. */
export const OF_REQUESTS: Kinds = { ...USAGE_KINDS, subjectKeyIdentifier, subjectAltName };
export const OF_CERTIFICATES: Kinds = { ...OF_REQUESTS, ...OF_THE_ISSUER, crlDistributionPoints };
export const OF_LISTS: Kinds = { ...OF_THE_ISSUER, ...LIST_KINDS };

/** One that is None is left out. */
export function extensionsFrom(kinds: Kinds, settings: Dict, parties: Parties): Extension[] {
  return Object.entries(kinds).flatMap(([name, { oid, build }]) => {
    const given = settings.get(name) ?? null;
    if (given === null || given === false) return [];
    try {
      const { critical, items } = itemsOf(given);
      if (items.length === 0 && name !== 'noCheck') throw new ExecutionError('it is empty');
      const value = build(items, parties);
      const extnValue = new OctetString(value instanceof BaseBlock ? value.toBER() : toDer(value));
      return [new Extension({ extnID: oid, critical, extnValue })];
    } catch (cause) {
      throw new ExecutionError(`${name}: ${messageOf(cause)}`);
    }
  });
}

function shown(kind: Kind | undefined, { critical, extnValue: { buffer } }: Extension): Dict {
  return dict({ critical, ...(attempt(() => kind?.show(buffer)) ?? { value: colonHex(buffer) }) });
}

export function shownExtensions(kinds: Kinds, extensions: readonly Extension[] = []): Plain {
  const entries = Object.entries(kinds).map(([name, kind]) => {
    const held = extensions.find(({ extnID }) => extnID === kind.oid);
    return [name, held && shown(kind, held)];
  });
  return Object.fromEntries(entries);
}

/** Nothing if they say the same. Another program may have encoded that in other bytes. */
export function extensionChanges(kinds: Kinds, held: readonly Extension[] = [], wanted: readonly Extension[] = []) {
  const entryOf = ({ extnID }: Extension) => Object.entries(kinds).find(([, { oid }]) => oid === extnID);
  const titleOf = (extension: Extension): string =>
    entryOf(extension)?.[1].title ?? entryOf(extension)?.[0] ?? extension.extnID;
  const counterpart = (among: readonly Extension[], { extnID }: Extension) =>
    among.find((each) => each.extnID === extnID);
  const differs = (extension: Extension): boolean => {
    const [kind, other] = [entryOf(extension)?.[1], counterpart(held, extension)];
    return other !== undefined && !equals(shown(kind, extension), shown(kind, other));
  };
  const changes = {
    added: wanted.filter((extension) => !counterpart(held, extension)).map(titleOf),
    changed: wanted.filter(differs).map(titleOf),
    removed: held.filter((extension) => !counterpart(wanted, extension)).map(titleOf),
  };
  return Object.values(changes).some((titles) => titles.length > 0) ? changes : undefined;
}
