import { createHash } from 'node:crypto';
import { ExecutionError } from '@muster/host';

/** A primary key with the names, signatures and subkeys that follow it. */
export interface PublicKey {
  /** In upper case. */
  readonly fingerprint: string;
  readonly packets: Buffer;
}

const PUBLIC_KEY_TAG = 6;
const ARMOUR = /-----BEGIN PGP PUBLIC KEY BLOCK-----(.*?)-----END PGP PUBLIC KEY BLOCK-----/gs;

function dearmoured(data: Buffer): Buffer {
  const blocks = [...data.toString('latin1').matchAll(ARMOUR)];
  if (blocks.length === 0) return data;
  // Headers have a colon, and the checksum starts with an equals sign.
  const payload = (body: string): string => body.replace(/^.*:.*$|^\s*=.{4}\s*$/gm, '');
  return Buffer.concat(blocks.map(([, body = '']) => Buffer.from(payload(body), 'base64')));
}

/** Reads a packet's header, in the old or the new format. */
function headerAt(data: Buffer, at: number): { tag: number; start: number; length: number } {
  const first = data.readUInt8(at);
  if (first < 0x80) throw new RangeError('not a packet');
  if (first < 0xc0) {
    const size = 1 << (first & 3);
    return { tag: (first >> 2) & 15, start: at + 1 + size, length: data.readUIntBE(at + 1, size) };
  }
  const [tag, second] = [first & 63, data.readUInt8(at + 1)];
  if (second < 192) return { tag, start: at + 2, length: second };
  if (second < 224) return { tag, start: at + 3, length: ((second - 192) << 8) + data.readUInt8(at + 2) + 192 };
  if (second < 255) throw new RangeError('a key has no partial lengths');
  return { tag, start: at + 6, length: data.readUInt32BE(at + 2) };
}

function fingerprintOf(body: Buffer): string {
  const version = body.readUInt8(0);
  const [algorithm, marker, size] = version <= 4 ? ['sha1', 0x99, 2] : ['sha256', 0x95 + version, 4];
  const header = Buffer.alloc(1 + size, marker);
  header.writeUIntBE(body.length, 1, size);
  return createHash(algorithm).update(header).update(body).digest('hex').toUpperCase();
}

/** The keys in a binary or armoured file. Anything else, such as a web page, has none. */
export function readPublicKeys(file: Buffer): PublicKey[] {
  const data = dearmoured(file);
  const starts: { at: number; fingerprint: string }[] = [];
  try {
    for (let at = 0; at < data.length; ) {
      const { tag, start, length } = headerAt(data, at);
      if (start + length > data.length) return [];
      if (tag === PUBLIC_KEY_TAG) starts.push({ at, fingerprint: fingerprintOf(data.subarray(start, start + length)) });
      at = start + length;
    }
  } catch (error) {
    if (error instanceof RangeError) return [];
    throw error;
  }
  return starts.map(({ at, fingerprint }, index) => ({
    fingerprint,
    packets: data.subarray(at, starts[index + 1]?.at),
  }));
}

/** A fingerprint, or the 8 or 16 digits at its end, in one spelling. */
export function keyId(text: string): string {
  const id = text.replace(/^0x|\s/gi, '').toUpperCase();
  if (!/^([0-9A-F]{8}){1,8}$/.test(id)) throw new ExecutionError(`${JSON.stringify(text)} is not the id of a key`);
  return id;
}

export function keyring(keys: readonly PublicKey[], armoured: boolean): Buffer {
  const packets = Buffer.concat(keys.map((key) => key.packets));
  if (!armoured) return packets;
  let checksum = 0xb704ce;
  for (const byte of packets) {
    checksum ^= byte << 16;
    for (let bit = 0; bit < 8; bit++) checksum = (checksum << 1) ^ (checksum & 0x800000 ? 0x1864cfb : 0);
  }
  const trailer = Buffer.from([checksum >> 16, (checksum >> 8) & 255, checksum & 255]).toString('base64');
  const lines = [...(packets.toString('base64').match(/.{1,64}/g) ?? []), `=${trailer}`].join('\n');
  return Buffer.from(`-----BEGIN PGP PUBLIC KEY BLOCK-----\n\n${lines}\n-----END PGP PUBLIC KEY BLOCK-----\n`);
}
