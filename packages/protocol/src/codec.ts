import { float, type Plain, Tuple, tuple, type Value, WholeFloat } from '@muster/values';
import type { Options } from 'msgpackr';
import { addExtension, Packr } from 'msgpackr/pack';
import { EXTENSION, type MessageLimits, scan } from './scan.ts';

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function createPackr(): Packr {
  const options: Options = {
    useRecords: false,
    mapsAsObjects: false,
    variableMapSize: true,
    encodeUndefinedAsNil: true,
    useBigIntExtension: true,
    // Documented, but missing from the library's declarations.
    int64AsType: 'auto' as Options['int64AsType'],
  };
  const created = new Packr(options);
  addExtension({
    Class: WholeFloat,
    type: EXTENSION.wholeFloat,
    pack({ value }: WholeFloat) {
      const bytes = Buffer.allocUnsafe(8);
      bytes.writeDoubleBE(value);
      return bytes;
    },
    unpack: (bytes) => float(asBuffer(bytes).readDoubleBE()),
  });
  addExtension({
    Class: Tuple,
    type: EXTENSION.tuple,
    pack: (items: Tuple) => created.pack([...items]),
    unpack: (bytes) => tuple(created.unpack(bytes)),
  });
  return created;
}

const packr = /* @__PURE__ */ createPackr();

export function encode(value: Plain): Buffer {
  return packr.pack(value);
}

export function decode(bytes: Uint8Array, limits?: MessageLimits): Value {
  const buffer = asBuffer(bytes);
  scan(buffer, limits);
  return packr.unpack(buffer);
}
