import { OrderedDict, type Plain, Tuple, type Value, WholeFloat } from '@muster/values';
import { addExtension, Packr } from 'msgpackr/pack';
import { Reader } from './reader.ts';
import { EXTENSION, type MessageLimits, scan } from './scan.ts';

const FIRST_BUFFER = 8192;
const LARGEST_SHARED_BUFFER = 4 * 1024 * 1024;

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function createPackr(): Packr {
  const created = new Packr({
    useRecords: false,
    mapsAsObjects: false,
    variableMapSize: true,
    encodeUndefinedAsNil: true,
    useBigIntExtension: true,
  });
  addExtension({
    Class: WholeFloat,
    type: EXTENSION.wholeFloat,
    pack({ value }: WholeFloat) {
      const bytes = Buffer.allocUnsafe(8);
      bytes.writeDoubleBE(value);
      return bytes;
    },
  });
  addExtension({
    Class: Tuple,
    type: EXTENSION.tuple,
    pack: (items: Tuple) => created.pack([...items]),
  });
  // msgpackr would write a subclass of Map as an empty object.
  addExtension({ Class: OrderedDict, write: (entries: OrderedDict) => new Map(entries) });
  return created;
}

const packr = /* @__PURE__ */ createPackr();

export function encode(value: Plain): Buffer {
  const bytes = packr.pack(value);
  // msgpackr would go on writing into that buffer for good, and each later message would keep all of it alive.
  if (bytes.buffer.byteLength > LARGEST_SHARED_BUFFER) packr.useBuffer(Buffer.allocUnsafeSlow(FIRST_BUFFER));
  return bytes;
}

/** For what may have been encoded already, and is never a string of bytes itself. */
export function encodeOnce(value: Plain): Uint8Array {
  return value instanceof Uint8Array ? value : encode(value);
}

export function decode(bytes: Uint8Array, limits?: MessageLimits): Value {
  const buffer = asBuffer(bytes);
  scan(buffer, limits);
  return new Reader(buffer).value();
}
