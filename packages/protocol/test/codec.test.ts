import { dict, float, int, MusterError, OrderedDict, Tuple, tuple, WholeFloat } from '@muster/values';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  decode,
  encode,
  encodeWithinLimits,
  LimitError,
  MESSAGE_LIMITS,
  mergedDicts,
  ProtocolError,
} from '../src/index.ts';

const RUNS = { seed: 4505, numRuns: 500 };
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');

/** Spells out what `toEqual` overlooks: the order of a Map, and a tuple against a list. */
function spelled(value) {
  if (value instanceof Map) return { dict: [...value].map((entry) => entry.map(spelled)) };
  if (value instanceof Tuple) return { tuple: value.map(spelled) };
  if (value instanceof WholeFloat) return { float: value.value };
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('hex') };
  return Array.isArray(value) ? value.map(spelled) : value;
}

function expectRoundTrip(value) {
  expect(spelled(decode(encode(value)))).toEqual(spelled(value));
}

const scalar = fc.oneof(
  fc.constantFrom(null, true, false, '443', '80', '__proto__'),
  fc.maxSafeInteger(),
  fc.integer({ min: -200, max: 300 }),
  fc.integer().map(float),
  fc.double().map(float),
  fc.bigInt().map(int),
  fc.string({ unit: 'binary', maxLength: 300, size: 'max' }),
  fc.string(),
  fc.uint8Array({ maxLength: 300, size: 'max' }),
);
const { value: anyValue } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    scalar,
    fc.array(tie('value'), { maxLength: 4 }),
    fc.array(tie('value'), { maxLength: 4 }).map(tuple),
    fc.array(fc.tuple(scalar, tie('value')), { maxLength: 4 }).map((entries) => new Map(entries)),
  ),
}));

describe('a round trip keeps', () => {
  test('any value', () => fc.assert(fc.property(anyValue, expectRoundTrip), RUNS));

  test('the order and the types of keys', () => {
    expectRoundTrip(new Map(['443', '80', 80, null, float(1), tuple([1, tuple([2])])].map((key, at) => [key, at])));
  });

  test('floats that look like ints', () => {
    expectRoundTrip([0, -0, 1, 2 ** 53, 1e300, Number.NaN, Number.NEGATIVE_INFINITY].map(float));
  });

  test('ints on both sides of every width', () => {
    for (const bits of [5n, 7n, 8n, 15n, 16n, 31n, 32n, 53n, 63n, 64n, 127n, 128n, 1024n, 16_000n]) {
      expectRoundTrip([-1n, 0n, 1n].flatMap((step) => [int(2n ** bits + step), int(-(2n ** bits) + step)]));
    }
  });

  test('tuples in tuples, and what follows them', () => {
    const long = tuple(Array.from({ length: 70_000 }, (_, index) => index));
    expectRoundTrip(['a', tuple([tuple([]), tuple(['b', long, Buffer.of(1)]), 'c'.repeat(9000)]), Buffer.of(2), 'd']);
  });

  test('a byte order mark', () => {
    for (const length of [0, 20, 100, 70_000]) expectRoundTrip(`\ufeff${'x'.repeat(length)}`);
  });

  test('the neighbours of a lone surrogate', () => {
    const half = fc.integer({ min: 0xd800, max: 0xdfff }).map((unit) => String.fromCharCode(unit));
    const text = fc.string({ maxLength: 100, size: 'max' });
    const property = fc.property(text, half, text, (before, lone, after) => {
      const [decoded, next] = decode(encode([before + lone + after, 'next']));
      expect([decoded.startsWith(before), decoded.endsWith(after), next]).toEqual([true, true, 'next']);
    });
    fc.assert(property, RUNS);
  });
});

test('many tuples in a large message take time in proportion to it', () => {
  // Copying the message once for each tuple would move 400 GB, and outlast the test's time.
  const message = encode([Buffer.alloc(8_000_000), Array.from({ length: 50_000 }, (_, index) => tuple([index]))]);
  expect(spelled(decode(message)[1].at(-1))).toEqual({ tuple: [49_999] });
});

test('later messages leave the bytes of an earlier one alone', () => {
  const first = encode(['first', tuple([1])]);
  const copy = Buffer.from(first);
  for (let count = 0; count < 1000; count++) encode(['x'.repeat(count), tuple([count])]);
  expect(first).toEqual(copy);
});

test.each([
  [float(1), 'd7 01 3ff0000000000000'],
  [tuple([1, 2]), 'c7 03 02 92 01 02'],
  [2n ** 64n, 'd8 42 00000000000000010000000000000000'],
  [5_000_000_000, 'cb 41f2a05f20000000'],
  [new Map([['a', null]]), '81 a161 c0'],
  [Buffer.of(1), 'c4 01 01'],
])('%o has the documented bytes', (value, bytes) => {
  expect(encode(value).toString('hex')).toBe(hex(bytes).toString('hex'));
  expect(spelled(decode(hex(bytes)))).toEqual(spelled(value));
});

test.each([
  ['cf 0000000000000005', 5],
  ['d3 ffffffffffffffff', -1],
  ['cf 001fffffffffffff', Number.MAX_SAFE_INTEGER],
  ['cf 0020000000000000', 2n ** 53n],
  ['d3 ffe0000000000000', -(2n ** 53n)],
  ['d4 42 05', 5],
  ['d5 42 ff00', -256],
])("another writer's int %s has its one spelling", (bytes, expected) => {
  expect(spelled(decode(hex(`92 ${bytes} 81 ${bytes} ${bytes}`)))).toEqual([
    expected,
    { dict: [[expected, expected]] },
  ]);
});

describe('the scan refuses', () => {
  test('every extension but ours', () => {
    for (let type = 0; type < 256; type++) {
      if (type === 0x42) continue;
      for (const form of ['d4 TT 00', 'd6 TT 00000000', 'c7 00 TT', '91 c8 0001 TT 00', 'c7 04 02 91 d4 TT 00']) {
        expect(() => decode(hex(form.replace('TT', type.toString(16).padStart(2, '0'))))).toThrow(ProtocolError);
      }
    }
  });

  test.each([
    ['nothing', ''],
    ['the unused marker', 'c1'],
    ['a second value', '01 02'],
    ['a tuple that holds no list', 'd4 02 80'],
    ['a tuple longer than its list', '92 d5 02 90 01'],
    ['a tuple shorter than its list', 'd4 02 91 01'],
    ['an int of no bytes', 'c7 00 42'],
    ['an int of too many bytes', `c8 0801 42 ${'01'.repeat(2049)}`],
  ])('%s', (_name, bytes) => {
    expect(() => decode(hex(bytes))).toThrow(ProtocolError);
  });

  test.each(['db', 'c6', 'c9', 'dd', 'df'])('a huge length after the marker %s', (marker) => {
    for (const length of ['ffffffff', '007fffff']) {
      expect(() => decode(hex(`${marker} ${length} 42`))).toThrow(MusterError);
      expect(() => decode(hex(`${marker} ${length}`.repeat(20)))).toThrow(MusterError);
    }
  });

  test.each([
    ['lists', (inner) => [inner]],
    ['tuples', (inner) => tuple([inner])],
    ['dictionaries', (inner) => new Map([[inner, 0]])],
  ])('%s one level past the limit, at either end', (_name, wrap) => {
    let value = 0;
    for (let depth = 0; depth < MESSAGE_LIMITS.depth; depth++) value = wrap(value);
    expectRoundTrip(value);
    expect(() => decode(encode(wrap(value)))).toThrow(LimitError);
    expect(() => encodeWithinLimits(wrap(value))).toThrow(LimitError);
  });

  test('nesting that would overflow the stack', () => {
    expect(() => decode(Buffer.alloc(1_000_000, 0x91))).toThrow(LimitError);
  });

  test.each([
    ['bytes', 7],
    ['containers', 3],
    ['values', 4],
  ])('too many %s', (limit, needed) => {
    const message = encode([[1, 2], Buffer.of(3)]);
    expect(decode(message, { ...MESSAGE_LIMITS, [limit]: needed })).toHaveLength(2);
    expect(() => decode(message, { ...MESSAGE_LIMITS, [limit]: needed - 1 })).toThrow(LimitError);
  });

  test('any message that is cut short', () => {
    const property = fc.property(anyValue, fc.nat(), (value, kept) => {
      const message = encode(value);
      expect(() => decode(message.subarray(0, kept % message.length))).toThrow(ProtocolError);
    });
    fc.assert(property, RUNS);
  });
});

test('a damaged message decodes or is refused, and never upsets the next', () => {
  const property = fc.property(anyValue, fc.nat(), fc.nat(255), (value, position, byte) => {
    const message = Buffer.from(encode(value));
    message[position % message.length] = byte;
    try {
      decode(message);
    } catch (error) {
      expect(error).toBeInstanceOf(MusterError);
    }
    expectRoundTrip(value);
  });
  fc.assert(property, { ...RUNS, numRuns: 2000 });
});

test('an ordered dict arrives as a dict with its members', () => {
  expect(decode(encode([new OrderedDict([['b', new OrderedDict([['a', 1]])]])]))).toEqual([dict({ b: { a: 1 } })]);
});

test('a small message does not keep the buffer of a large one alive', () => {
  const large = encode('x'.repeat(10_000_000));
  const small = encode('small');
  expect(small.buffer.byteLength).toBeLessThan(100_000);
  expect([decode(large).length, decode(small)]).toEqual([10_000_000, 'small']);
});

test('dictionaries in msgpack merge into what encoding them together gives', () => {
  const field = (name, value) => ({ name, value: encode(value) });
  const merged = mergedDicts(
    field('a', [1]),
    encode({}),
    encode({ b: 2, c: 'x' }),
    field('d', { e: null }),
    encode({ f: 3 }),
  );
  expect(merged).toEqual(encode({ a: [1], b: 2, c: 'x', d: { e: null }, f: 3 }));
  const many = (count) => encode(new Map(Array.from({ length: count }, (_, key) => [key, key])));
  expect(decode(mergedDicts(many(14), field('a', 1))).size).toBe(15);
  expect(() => mergedDicts(many(15), field('a', 1))).toThrow(RangeError);
  expect(() => mergedDicts(many(16))).toThrow(RangeError);
});
