import { type Dict, float, int, tuple, type Value } from '@muster/values';
import { EXTENSION } from './scan.ts';

/**
 * Reads msgpack that has passed the scan. msgpackr's reader drops the byte order mark of a long text, and copies the
 * whole message for each tuple in it.
 */
export class Reader {
  #position: number;

  constructor(
    private readonly bytes: Buffer,
    start = 0,
  ) {
    this.#position = start;
  }

  value(): Value {
    const marker = this.#unsigned(1);
    if (marker < 0x80) return marker;
    if (marker < 0x90) return this.#dict(marker & 0x0f);
    if (marker < 0xa0) return this.#list(marker & 0x0f);
    if (marker < 0xc0) return this.text(marker & 0x1f);
    if (marker <= 0xc3) return marker === 0xc0 ? null : marker === 0xc3;
    if (marker <= 0xc6) return this.binary(this.#unsigned(1 << (marker - 0xc4)));
    if (marker <= 0xc9) return this.#anyExtension(this.#unsigned(1 << (marker - 0xc7)));
    if (marker === 0xca) return this.float(this.bytes.readFloatBE(this.#advance(4)));
    if (marker === 0xcb) return this.float(this.bytes.readDoubleBE(this.#advance(8)));
    if (marker <= 0xce) return this.#unsigned(1 << (marker - 0xcc));
    if (marker === 0xcf) return int(this.bytes.readBigUInt64BE(this.#advance(8)));
    if (marker <= 0xd2) return this.#signed(1 << (marker - 0xd0));
    if (marker === 0xd3) return int(this.bytes.readBigInt64BE(this.#advance(8)));
    if (marker <= 0xd8) return this.#anyExtension(1 << (marker - 0xd4));
    if (marker <= 0xdb) return this.text(this.#unsigned(1 << (marker - 0xd9)));
    if (marker <= 0xdd) return this.#list(this.#unsigned(2 << (marker - 0xdc)));
    if (marker <= 0xdf) return this.#dict(this.#unsigned(2 << (marker - 0xde)));
    return marker - 0x100;
  }

  /** Gives the position before the move. */
  #advance(length: number): number {
    this.#position += length;
    return this.#position - length;
  }

  #unsigned(width: number): number {
    return this.bytes.readUIntBE(this.#advance(width), width);
  }

  #signed(width: number): number {
    return this.bytes.readIntBE(this.#advance(width), width);
  }

  protected text(length: number): Value {
    return this.bytes.toString('utf8', this.#advance(length), this.#position);
  }

  protected binary(length: number): Buffer {
    return this.bytes.subarray(this.#advance(length), this.#position);
  }

  #list(count: number): Value[] {
    const list = new Array<Value>(count);
    for (let index = 0; index < count; index++) list[index] = this.value();
    return list;
  }

  #dict(count: number): Dict {
    const dict: Dict = new Map();
    for (let index = 0; index < count; index++) dict.set(this.value(), this.value());
    return dict;
  }

  #anyExtension(length: number): Value {
    return this.extension(this.#unsigned(1), length);
  }

  protected float(value: number): Value {
    return value;
  }

  protected extension(type: number, length: number): Value {
    if (type === EXTENSION.tuple) return tuple(this.value() as Value[]);
    const body = this.binary(length);
    if (type === EXTENSION.wholeFloat) return float(body.readDoubleBE());
    return int(BigInt.asIntN(length * 8, BigInt(`0x${body.toString('hex')}`)));
  }
}
