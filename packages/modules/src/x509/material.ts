// Keys, certificates and the like are given as a path, or in place as PEM, base64, hexadecimal or bytes. What is given in
// place may be a private key, so no message here repeats it.
import { readFileSync } from 'node:fs';
import { ExecutionError, isFile, isFolder } from '@muster/host';
import { Schema, str } from '@muster/values';
import { AsnConvert } from '@peculiar/asn1-schema';

export type Source = string | Uint8Array;

export const source = new Schema<Source>({
  expects: 'a path, or the PEM text itself',
  verbatim: true,
  convert: (value) => (value instanceof Uint8Array ? value : str(value)),
});

/** An earlier state may yet make the file. */
export class MissingFileError extends ExecutionError {}

/** The bytes are there, but are not what was asked for. */
export class UnreadableError extends ExecutionError {}

const LONGEST_PATH = 255 * 4;
/** A list of 100,000 revoked certificates fits. */
const ASN1_LIMITS = { berOptions: { maxNodes: 1_000_000 } };
const ENTRY = /-----BEGIN ([0-9A-Z ]+)-----((?:[^-]|-(?!----))*)-----END \1-----/g;
const HEADERS = /^\s*(Proc-Type: 4,ENCRYPTED)\s*(DEK-Info: (?:DES[\w-]*,[0-9A-F]{16}|[\w-]+,[0-9A-F]{32}))/;

/** The bytes of what is given in place. Nothing if it may be a path. */
export function inlineBytes(given: Source): Buffer | undefined {
  if (typeof given !== 'string' || given.includes('-----BEGIN')) return Buffer.from(given);
  const compact = given.replace(/\s/g, '');
  if (compact.startsWith('b64:')) return Buffer.from(compact.slice(4), 'base64');
  if (/^(?:[0-9a-f]{2}){32,}$/i.test(compact)) return Buffer.from(compact, 'hex');
  // DER starts with an M in base64, and PEM with LS0t.
  return /^(M|LS0t)[A-Za-z0-9+/]{50,}={0,2}$/.test(compact) ? Buffer.from(compact, 'base64') : undefined;
}

/** Damaged key text can start with a slash too, so a missing file needs an ending or a top directory that exists. */
export function pathOf(given: Source): string | undefined {
  if (typeof given !== 'string' || inlineBytes(given)) return undefined;
  // The system's error for such a path would quote it.
  if (given.length > LONGEST_PATH || /[\0\n]|[^/]{256}/.test(Buffer.from(given).toString('latin1'))) return undefined;
  const [top] = /^\/[^/]+\//.exec(given) ?? [];
  return /\.\w{1,8}$/.test(given) || (top && isFolder(top)) || isFile(given) ? given : undefined;
}

/** For a message. */
export const described = (given: Source): string => pathOf(given) ?? 'the given text';

export function bytesFrom(given: Source): Buffer {
  const path = pathOf(given);
  const bytes = path !== undefined && isFile(path) ? readFileSync(path) : inlineBytes(given);
  if (!bytes)
    throw new MissingFileError(path ? `there is no file ${path}` : 'the given text is neither a file nor PEM');
  return bytes;
}

export interface PemEntry {
  readonly label: string;
  readonly der: Buffer;
  /** With its lines as they should be. */
  readonly text: string;
}

export function toPem(label: string, der: Uint8Array, headers = ''): string {
  const body = Buffer.from(der)
    .toString('base64')
    .replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${body}-----END ${label}-----\n`;
}

/** Templates flatten PEM in many ways, so its line breaks may be missing, be blanks, or be written out. */
export function pemEntries(bytes: Buffer): PemEntry[] {
  const text = bytes.toString('latin1').replace(/\\r|\\n/g, '\n');
  return [...text.matchAll(ENTRY)].flatMap(([, label = '', inside = '']) => {
    const [start = '', kind, cipher] = HEADERS.exec(inside) ?? [];
    const body = inside.slice(start.length).replace(/\s/g, '');
    if (!/^[A-Za-z0-9+/]+={0,2}$/.test(body) || body.length % 4 !== 0) return [];
    const der = Buffer.from(body, 'base64');
    return [{ label, der, text: toPem(label, der, kind ? `${kind}\n${cipher}\n\n` : '') }];
  });
}

export const isPem = (bytes: Buffer): boolean => bytes.includes('-----BEGIN');

export const holdsPrivateKey = (bytes: Buffer): boolean => bytes.includes('PRIVATE KEY-----');

export const toDer = (object: unknown): Buffer => Buffer.from(AsnConvert.serialize(object));

export const fromDer = <T>(der: Uint8Array | ArrayBuffer, kind: new () => T): T =>
  AsnConvert.parse(der, kind, ASN1_LIMITS);

export const arrayBufferOf = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

/** Nothing if `read` throws, which is how the libraries say that bytes are of another kind. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export interface Loaded<T> {
  readonly value: T;
  readonly der: Buffer;
  readonly encoding: 'pem' | 'der';
}

/** The first thing of a kind, from PEM or DER. */
export function load<T>(given: Source, kind: new () => T, label: RegExp, what: string): Loaded<T> {
  const bytes = bytesFrom(given);
  const der = isPem(bytes) ? pemEntries(bytes).find((entry) => label.test(entry.label))?.der : bytes;
  const value = der && attempt(() => fromDer(der, kind));
  if (!der || !value) throw new UnreadableError(`${described(given)} is not ${what}`);
  return { value, der, encoding: isPem(bytes) ? 'pem' : 'der' };
}

/** Such as `0A:1B`. */
export function colonHex(bytes: Uint8Array | ArrayBuffer): string {
  const digits = Buffer.from(new Uint8Array(bytes)).toString('hex').toUpperCase();
  return digits.replace(/..(?!$)/g, '$&:');
}

/** Nothing if the bytes are of another kind. A file that cannot be opened is still an error. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof UnreadableError) return undefined;
    throw error;
  }
}

/** `type` is a regular expression for the entry's label. */
export function firstEntry(given: Source, type?: string): PemEntry {
  const entry = pemEntries(bytesFrom(given)).find(({ label }) => !type || new RegExp(`^(?:${type})$`).test(label));
  if (!entry) throw new UnreadableError(`${described(given)} has no PEM entry${type ? ` of the type ${type}` : ''}`);
  return entry;
}
