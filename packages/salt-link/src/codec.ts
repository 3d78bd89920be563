import { isUtf8 } from 'node:buffer';
import { asBuffer, type MessageLimits, Reader, scan } from '@muster/protocol';
import { float, type Plain, toValue, type Value, WholeFloat } from '@muster/values';

const DATETIME = 78;

/** Salt writes bytes as msgpack's text, and has extensions of its own. */
class SaltReader extends Reader {
  protected override text(length: number): Value {
    const bytes = this.binary(length);
    return isUtf8(bytes) ? bytes.toString() : bytes;
  }

  protected override float(value: number): Value {
    return float(value);
  }

  protected override extension(type: number, length: number): Value {
    const body = this.binary(length);
    return type === DATETIME ? body.toString().replace(/^(\d{4})(\d\d)(\d\d)T/, '$1-$2-$3T') : body;
  }
}

export function unpack(bytes: Buffer, limits?: MessageLimits): Value {
  scan(bytes, limits, true);
  return new SaltReader(bytes).value();
}

/** A marker and a length of four bytes. Readers take that for any length. */
function header(marker: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(5);
  bytes[0] = marker;
  bytes.writeUInt32BE(length, 1);
  return bytes;
}

function eightBytes(marker: number, write: (bytes: Buffer) => void): Buffer {
  const bytes = Buffer.alloc(9, marker);
  write(bytes.subarray(1));
  return bytes;
}

function writeInteger(value: bigint, parts: Buffer[]): void {
  if (BigInt.asIntN(64, value) === value) parts.push(eightBytes(0xd3, (bytes) => bytes.writeBigInt64BE(value)));
  else if (BigInt.asUintN(64, value) === value) parts.push(eightBytes(0xcf, (bytes) => bytes.writeBigUInt64BE(value)));
  // As Salt does.
  else write(String(value), parts);
}

function write(value: Value, parts: Buffer[]): void {
  if (value === null) parts.push(Buffer.of(0xc0));
  else if (typeof value === 'boolean') parts.push(Buffer.of(value ? 0xc3 : 0xc2));
  else if (typeof value === 'bigint' || Number.isSafeInteger(value)) writeInteger(BigInt(value as number), parts);
  else if (typeof value === 'number' || value instanceof WholeFloat) {
    parts.push(eightBytes(0xcb, (bytes) => bytes.writeDoubleBE(typeof value === 'number' ? value : value.value)));
  } else if (typeof value === 'string' || value instanceof Uint8Array) {
    const bytes = typeof value === 'string' ? Buffer.from(value) : asBuffer(value);
    parts.push(header(0xdb, bytes.length), bytes);
  } else if (value instanceof Map) {
    parts.push(header(0xdf, value.size));
    for (const entry of value) for (const member of entry) write(member, parts);
  } else {
    parts.push(header(0xdd, value.length));
    for (const item of value) write(item, parts);
  }
}

/** msgpackr cannot be made to keep Python's ints and floats apart, and pillar must arrive as it was written. */
export function pack(value: Plain): Buffer {
  const parts: Buffer[] = [];
  write(toValue(value), parts);
  return Buffer.concat(parts);
}
