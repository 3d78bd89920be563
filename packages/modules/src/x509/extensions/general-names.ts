// Names such as `DNS:example.com` and `IP:192.0.2.1`, which many extensions hold.
import { isIP } from 'node:net';
import { domainToASCII } from 'node:url';
import { ExecutionError } from '@muster/host';
import { str, type Value } from '@muster/values';
import { GeneralName } from '@peculiar/asn1-x509';
import ipaddr from 'ipaddr.js';
import { colonHex, toDer } from '../material.ts';
import { nameFrom, nameText } from '../names.ts';
import { oidOf, pairsOf } from './kind.ts';

function domainOf(text: string): string {
  const [, lead = '', rest = ''] = /^(\*\.|\.)?(.*)$/s.exec(text) ?? [];
  const domain = /[^ -~]/.test(rest) ? domainToASCII(rest) : rest;
  if (!/^[\w-]{1,63}(\.[\w-]{1,63})*\.?$/.test(domain)) throw new ExecutionError(`'${text}' is not a domain name`);
  return lead + domain;
}

/** A constraint is on a network, and any other name is of one address. */
function addressOf(text: string, isNetwork: boolean): string {
  const [, address = '', prefix] = /^([^/%]*)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  const longest = isIP(address) === 4 ? 32 : 128;
  if (!isIP(address) || (prefix !== undefined && (!isNetwork || Number(prefix) > longest)))
    throw new ExecutionError(`'${text}' is not an IP ${isNetwork ? 'network' : 'address'}`);
  return ipaddr.parse(address).toNormalizedString() + (isNetwork ? `/${prefix ?? longest}` : '');
}

function ascii(text: string): string {
  if (!/^[!-~]+$/.test(text)) throw new ExecutionError(`'${text}' must be ASCII, without blanks`);
  return text;
}

function generalName([kind, value]: [string, Value], isConstraint: boolean): GeneralName {
  const text = value === null ? '' : str(value);
  switch (kind.toLowerCase()) {
    case 'dns':
      return new GeneralName({ dNSName: domainOf(text) });
    case 'ip':
    case 'ip address':
      return new GeneralName({ iPAddress: addressOf(text, isConstraint) });
    case 'email':
      return new GeneralName({ rfc822Name: ascii(text.replace(/[^@]+$/, domainOf)) });
    case 'uri':
      return new GeneralName({ uniformResourceIdentifier: ascii(text) });
    case 'rid':
      return new GeneralName({ registeredID: oidOf({}, text) });
    case 'dirname':
      return new GeneralName({ directoryName: nameFrom(value ?? '') });
    default:
      throw new ExecutionError(`'${kind}' is not a kind of name: there are DNS, IP, email, URI, RID and dirName`);
  }
}

export const generalNames = (items: readonly Value[], isConstraint = false): GeneralName[] =>
  pairsOf(items).map((pair) => generalName(pair, isConstraint));

const inFull = (address: string): string =>
  ipaddr.IPv6.parse(address)
    .parts.map((part) => part.toString(16).padStart(4, '0'))
    .join(':');

function shownName(name: GeneralName): string {
  if (name.dNSName !== undefined) return `DNS:${name.dNSName}`;
  if (name.rfc822Name !== undefined) return `mail:${name.rfc822Name}`;
  if (name.uniformResourceIdentifier !== undefined) return `URI:${name.uniformResourceIdentifier}`;
  if (name.registeredID !== undefined) return `RID:${name.registeredID}`;
  if (name.directoryName) return `dirName:${nameText(name.directoryName)}`;
  if (name.iPAddress === undefined) return `other:${colonHex(toDer(name))}`;
  return `IP:${name.iPAddress.replace(/^[^/]*:[^/]*/, (address) => inFull(address))}`;
}

export const shownNames = (names: Iterable<GeneralName> | undefined): string[] => Array.from(names ?? [], shownName);
