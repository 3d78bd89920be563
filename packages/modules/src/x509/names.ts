// Distinguished names: the subject and the issuer of a certificate.
import { createHash } from 'node:crypto';
import { ExecutionError } from '@muster/host';
import { type Dict, isDict, isList, str, type Value } from '@muster/values';
import { AttributeTypeAndValue, AttributeValue, Name, RelativeDistinguishedName } from '@peculiar/asn1-x509';
import { colonHex, toDer } from './material.ts';

/** The fields that are arguments, in the order that a subject has them. */
export const FIELDS: Readonly<Record<string, string>> = {
  C: '2.5.4.6',
  ST: '2.5.4.8',
  L: '2.5.4.7',
  STREET: '2.5.4.9',
  O: '2.5.4.10',
  OU: '2.5.4.11',
  CN: '2.5.4.3',
  MAIL: '1.2.840.113549.1.9.1',
  SN: '2.5.4.4',
  GN: '2.5.4.42',
  UID: '0.9.2342.19200300.100.1.1',
  SERIALNUMBER: '2.5.4.5',
};

export const OLDER_FIELDS: Readonly<Record<string, string>> = {
  commonName: 'CN',
  countryName: 'C',
  localityName: 'L',
  stateOrProvinceName: 'ST',
  organizationName: 'O',
  organizationUnitName: 'OU',
  givenName: 'GN',
  surname: 'SN',
  Email: 'MAIL',
  emailAddress: 'MAIL',
  serialNumber: 'SERIALNUMBER',
};

const TYPES: Readonly<Record<string, string>> = { ...FIELDS, DC: '0.9.2342.19200300.100.1.25' };
/** RFC 4514 has names for these, and writes others as numbers. */
const NAMED_IN_TEXT = ['CN', 'L', 'ST', 'O', 'OU', 'C', 'STREET', 'DC', 'UID'];
export const OID = /^[0-2](\.\d+)+$/;

function attributeOf(field: string, text: string): AttributeTypeAndValue {
  const short = Object.hasOwn(OLDER_FIELDS, field) ? OLDER_FIELDS[field] : field;
  const type = OID.test(field) ? field : Object.entries(TYPES).find(([name]) => name === short)?.[1];
  if (type === undefined) throw new ExecutionError(`a name has no field ${field}`);
  const refuse = (rule: string): never => {
    throw new ExecutionError(`${field} must ${rule}, not '${text}'`);
  };
  if (text === '' || text.includes('\0')) refuse('be text that is not empty');
  if (type === TYPES.C && !/^[A-Za-z]{2}$/.test(text)) refuse('be two letters');
  if (type === TYPES.CN && [...text].length > 64) refuse('have at most 64 characters');
  const isPrintable = type === TYPES.C || type === TYPES.SERIALNUMBER;
  const isAscii = type === TYPES.MAIL || type === TYPES.DC;
  if ((isPrintable || isAscii) && /[^ -~]/.test(text)) refuse('be ASCII');
  const kind = isPrintable ? 'printableString' : isAscii ? 'ia5String' : 'utf8String';
  return new AttributeTypeAndValue({ type, value: new AttributeValue({ [kind]: text }) });
}

function unescaped(text: string): string {
  return text.replace(/((?:\\[0-9a-f]{2})+)|\\(.)/gis, (_, digits?: string, character?: string) =>
    digits ? Buffer.from(digits.replaceAll('\\', ''), 'hex').toString() : (character ?? ''),
  );
}

/** One level of a name, such as `OU=Sales+CN=Ann`. */
export function levelOf(text: string): RelativeDistinguishedName {
  const attributes = (text.match(/(?:\\.|[^+\\])+/gs) ?? ['']).map((pair) => {
    const [, field, value = ''] = /^\s*([\w.]+)=((?:\\.|[^,\\])*)$/s.exec(pair) ?? [];
    if (field === undefined) throw new ExecutionError(`'${text}' is not a part of a name, such as CN=example`);
    return attributeOf(field, unescaped(value));
  });
  // DER has the members of a set in the order of their bytes.
  return new RelativeDistinguishedName(attributes.sort((a, b) => toDer(a).compare(toDer(b))));
}

/** From the text of RFC 4514, a list of levels from the top, or a dictionary of fields, whose other keys are left out. */
export function nameFrom(given: Value): Name {
  if (isList(given)) return new Name(given.map((level) => levelOf(str(level))));
  if (!isDict(given)) return new Name((str(given).match(/(?:\\.|[^,\\])+/gs) ?? []).map(levelOf).reverse());
  const present = Object.keys(FIELDS).filter((field) => (given.get(field) ?? null) !== null);
  return new Name(
    present.map((field) => new RelativeDistinguishedName([attributeOf(field, str(given.get(field) ?? ''))])),
  );
}

/** `subject` if there is one, and otherwise the fields that stand among the arguments. */
export function subjectFrom(settings: Dict): Name {
  const subject = settings.get('subject') ?? '';
  const stray = isDict(subject) ? [...subject.keys()].find((key) => !Object.hasOwn(FIELDS, str(key))) : undefined;
  if (stray !== undefined) throw new ExecutionError(`subject has no field ${str(stray)}`);
  return nameFrom(subject === '' ? settings : subject);
}

export function levelText(level: RelativeDistinguishedName): string {
  return Array.from(level, ({ type, value }) => {
    const text = value.toString().replace(/[\\"+,;<>]|^[# ]| $/g, '\\$&');
    return `${NAMED_IN_TEXT.find((field) => TYPES[field] === type) ?? type}=${text.replaceAll('\0', '\\00')}`;
  }).join('+');
}

/** As RFC 4514 writes it. Two names are the same if this is. */
export const nameText = (name: Name): string => Array.from(name, levelText).reverse().join(',');

export const attributesOf = (name: Name): AttributeTypeAndValue[] => Array.from(name, (level) => [...level]).flat();

export function fieldsOf(name: Name): Record<string, string | undefined> {
  const attributes = attributesOf(name);
  return Object.fromEntries(
    Object.entries(FIELDS).map(([field, oid]) => [
      field,
      attributes.find(({ type }) => type === oid)?.value.toString(),
    ]),
  );
}

/** Salt's, which is not the hash that OpenSSL names files by. */
export const nameHash = (name: Name): string =>
  colonHex(createHash('sha1').update(toDer(name)).digest().subarray(0, 4).reverse());
