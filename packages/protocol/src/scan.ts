import { LimitError, ProtocolError } from './errors.ts';

export const MESSAGE_LIMITS = {
  bytes: 128 * 1024 * 1024,
  depth: 200,
  // A list or dictionary is one byte on the wire and up to a few hundred in memory.
  containers: 2_000_000,
  values: 20_000_000,
};
export type MessageLimits = typeof MESSAGE_LIMITS;

export const EXTENSION = { wholeFloat: 1, tuple: 2, bigInt: 0x42 };
const MAX_BIG_INT_BYTES = 2048;

/** The bytes that follow each marker from 0xca (float 32) to 0xd3 (int 64). */
const NUMBER_WIDTHS = [4, 8, 1, 2, 4, 8, 1, 2, 4, 8];

class Scanner {
  position = 0;
  #containers = 0;
  #values = 0;

  constructor(
    private readonly bytes: Buffer,
    private readonly limits: MessageLimits,
    private readonly isForeign: boolean,
  ) {}

  value(depth: number): void {
    const marker = this.#unsigned(1);
    if (marker < 0x80 || marker >= 0xe0) return;
    if (marker < 0x90) this.#members((marker & 0x0f) * 2, depth);
    else if (marker < 0xa0) this.#members(marker & 0x0f, depth);
    else if (marker < 0xc0) this.#skip(marker & 0x1f);
    else if (marker === 0xc1) throw new ProtocolError('the message is not msgpack');
    else if (marker <= 0xc3) return;
    else if (marker <= 0xc6) this.#binary(this.#unsigned(1 << (marker - 0xc4)));
    else if (marker <= 0xc9) this.#extension(this.#unsigned(1 << (marker - 0xc7)), depth);
    else if (marker <= 0xd3) this.#skip(NUMBER_WIDTHS[marker - 0xca] ?? 0);
    else if (marker <= 0xd8) this.#extension(1 << (marker - 0xd4), depth);
    else if (marker <= 0xdb) this.#skip(this.#unsigned(1 << (marker - 0xd9)));
    else if (marker <= 0xdd) this.#members(this.#unsigned(2 << (marker - 0xdc)), depth);
    else this.#members(this.#unsigned(2 << (marker - 0xde)) * 2, depth);
  }

  #skip(length: number): void {
    this.position += length;
    if (this.position > this.bytes.length) throw new ProtocolError('the message is cut short');
  }

  #unsigned(width: number): number {
    this.#skip(width);
    if (width === 1) return this.bytes[this.position - 1] ?? 0;
    return this.bytes.readUIntBE(this.position - width, width);
  }

  #countContainer(): void {
    if (++this.#containers > this.limits.containers) {
      throw new LimitError(`it holds more than ${this.limits.containers} lists and dictionaries`);
    }
  }

  #binary(length: number): void {
    this.#countContainer();
    this.#skip(length);
  }

  #members(count: number, depth: number): void {
    if (depth >= this.limits.depth) throw new LimitError(`it is nested more than ${this.limits.depth} deep`);
    this.#countContainer();
    this.#values += count;
    if (this.#values > this.limits.values) throw new LimitError(`it holds more than ${this.limits.values} values`);
    for (let index = 0; index < count; index++) this.value(depth + 1);
  }

  #extension(length: number, depth: number): void {
    const type = this.#unsigned(1);
    const end = this.position + length;
    const inner = this.bytes[this.position] ?? 0;
    if (this.isForeign) this.#binary(length);
    else if (type === EXTENSION.wholeFloat && length === 8) this.#skip(length);
    else if (type === EXTENSION.bigInt && length > 0 && length <= MAX_BIG_INT_BYTES) this.#skip(length);
    else if (type === EXTENSION.tuple && (inner >> 4 === 9 || inner === 0xdc || inner === 0xdd)) this.value(depth);
    else throw new ProtocolError(`the message holds a msgpack extension (${type}) that is not ours`);
    if (this.position !== end) throw new ProtocolError('a tuple in the message has the wrong length');
  }
}

/**
 * Throws unless the bytes are exactly one value that is safe to decode. Allocates nothing. The extensions of a
 * message that `isForeign` are passed over as bytes.
 */
export function scan(bytes: Buffer, limits: MessageLimits = MESSAGE_LIMITS, isForeign = false): void {
  if (bytes.length > limits.bytes)
    throw new LimitError(`it is ${bytes.length} bytes, over the limit of ${limits.bytes}`);
  const scanner = new Scanner(bytes, limits, isForeign);
  scanner.value(0);
  if (scanner.position !== bytes.length) throw new ProtocolError('the message has bytes left over');
}

/** Where the value that begins at `start` ends. Extensions are passed over as bytes. */
export function endOfValue(bytes: Buffer, start: number): number {
  const scanner = new Scanner(bytes, MESSAGE_LIMITS, true);
  scanner.position = start;
  scanner.value(0);
  return scanner.position;
}
