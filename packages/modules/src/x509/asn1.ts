// Shorthand for asn1js, for the few structures that the schema library does not describe.
import * as asn1 from 'asn1js';

type Node = asn1.AsnType;

export const sequence = (...value: Node[]): asn1.Sequence => new asn1.Sequence({ value });
export const oid = (value: string): asn1.ObjectIdentifier => new asn1.ObjectIdentifier({ value });
export const tagged = (tagNumber: number, ...value: Node[]): asn1.Constructed =>
  new asn1.Constructed({ idBlock: { tagClass: 3, tagNumber }, value });

/** Bytes that are not ASN.1 give a node without parts. */
export function nodeOf(der: Uint8Array | ArrayBuffer): Node {
  try {
    const { offset, result } = asn1.fromBER(new Uint8Array(der));
    return offset < 0 ? new asn1.Null() : result;
  } catch {
    return new asn1.Null();
  }
}

export const derOf = (node: Node): Buffer => Buffer.from(node.toBER());

export const partsOf = (node: Node | undefined): Node[] =>
  node instanceof asn1.Constructed ? node.valueBlock.value : [];

export function bytesIn(node: Node | undefined): Buffer {
  if (node instanceof asn1.OctetString) return Buffer.from(node.getValue());
  if (node instanceof asn1.Primitive) return Buffer.from(node.valueBlock.valueHexView);
  return Buffer.concat(partsOf(node).map(bytesIn));
}

/** Of a string or an object identifier. */
export const textIn = (node: Node | undefined): string =>
  node instanceof asn1.ObjectIdentifier || node instanceof asn1.BaseStringBlock ? node.getValue() : '';

export const isOid = (node: Node | undefined, expected: string): boolean =>
  node instanceof asn1.ObjectIdentifier && node.getValue() === expected;
