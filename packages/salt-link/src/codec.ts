import { isUtf8 } from 'node:buffer';
import { type MessageLimits, Reader, scan } from '@muster/protocol';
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

class Writer {
  #bytes = Buffer.allocUnsafe(1024);
  #length = 0;

  constructor(private readonly bytesMarker: number) {}

  get written(): Buffer {
    return this.#bytes.subarray(0, this.#length);
  }

  value(value: Value): void {
    if (value === null) this.#begin(0xc0, 0);
    else if (typeof value === 'boolean') this.#begin(value ? 0xc3 : 0xc2, 0);
    else if (typeof value === 'bigint' || Number.isSafeInteger(value)) this.#integer(BigInt(value as number));
    else if (typeof value === 'number' || value instanceof WholeFloat) {
      const at = this.#begin(0xcb, 8);
      this.#bytes.writeDoubleBE(typeof value === 'number' ? value : value.value, at);
    } else if (typeof value === 'string') {
      const length = Buffer.byteLength(value);
      const at = this.#header(0xdb, length, length);
      this.#bytes.write(value, at);
    } else if (value instanceof Uint8Array) {
      const at = this.#header(this.bytesMarker, value.length, value.length);
      this.#bytes.set(value, at);
    } else if (value instanceof Map) {
      this.#header(0xdf, value.size);
      for (const entry of value) for (const member of entry) this.value(member);
    } else {
      this.#header(0xdd, value.length);
      for (const item of value) this.value(item);
    }
  }

  #integer(value: bigint): void {
    const isSigned = BigInt.asIntN(64, value) === value;
    if (isSigned || BigInt.asUintN(64, value) === value) {
      const at = this.#begin(isSigned ? 0xd3 : 0xcf, 8);
      this.#bytes.writeBigUInt64BE(BigInt.asUintN(64, value), at);
    } else {
      // As Salt does.
      this.value(String(value));
    }
  }

  /** A marker and a count of four bytes, which readers take for any count. Gives the place of the `room` after them. */
  #header(marker: number, count: number, room = 0): number {
    const at = this.#begin(marker, 4 + room);
    return this.#bytes.writeUInt32BE(count, at);
  }

  /** Writes the marker, and gives the place of the `room` after it. This may replace the buffer. */
  #begin(marker: number, room: number): number {
    const end = this.#length + 1 + room;
    if (end > this.#bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(end, 2 * this.#length));
      larger.set(this.written);
      this.#bytes = larger;
    }
    this.#bytes[this.#length] = marker;
    this.#length = end;
    return end - room;
  }
}

/** msgpackr cannot be made to keep Python's ints and floats apart, and pillar must arrive as it was written. */
export function pack(value: Plain, { hasBinary = false } = {}): Buffer {
  // Only Salt's events tell bytes from text.
  const writer = new Writer(hasBinary ? 0xc6 : 0xdb);
  writer.value(toValue(value));
  return writer.written;
}
