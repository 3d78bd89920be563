import { dict, toValue, WholeFloat } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { pack, readEnvelope, unpack } from '../src/index.ts';

const bytes = (hex) => Buffer.from(hex.replaceAll(' ', ''), 'hex');

describe('msgpack as Salt writes it', () => {
  test.each([
    ['None', null, 'c0'],
    ['True', true, 'c3'],
    ['an int', -2, 'd3 fffffffffffffffe'],
    ['the largest int', 2n ** 64n - 1n, 'cf ffffffffffffffff'],
    ['a whole float', new WholeFloat(1), 'cb 3ff0000000000000'],
    ['a fraction', 0.5, 'cb 3fe0000000000000'],
    ['text', 'é', 'db 00000002 c3a9'],
    ['bytes, as text', bytes('ff00'), 'db 00000002 ff00'],
    ['a list', [null, false], 'dd 00000002 c0 c2'],
    ['a dict whose key is not text', new Map([[true, null]]), 'df 00000001 c3 c0'],
  ])('%s is written and read back', (_, value, hex) => {
    expect(pack(value)).toEqual(bytes(hex));
    expect(unpack(bytes(hex))).toEqual(value);
  });

  test.each([
    ['the short forms', '82 a161 01 a162 91 ff', dict({ a: 1, b: [-1] })],
    ['a float of four bytes', 'ca 40000000', new WholeFloat(2)],
    ['a datetime', `c7 11 4e ${Buffer.from('20240229T10:11:12').toString('hex')}`, '2024-02-29T10:11:12'],
    ['another extension', 'd5 4f 0102', bytes('0102')],
  ])('%s can be read', (_, hex, value) => {
    expect(unpack(bytes(hex))).toEqual(value);
  });

  test('an int beyond 64 bits is written as text', () => {
    expect(unpack(pack(2n ** 64n))).toBe('18446744073709551616');
  });

  test('a value larger than the first buffer arrives whole, with its keys in order', () => {
    const value = new Map([
      ['443', 'x'.repeat(5000)],
      ['80', Array.from({ length: 500 }, (_, index) => index)],
    ]);
    expect([...unpack(pack(value))]).toEqual([...value]);
  });

  test.each([
    ['nothing', ''],
    ['text that is cut off', 'a5 6162'],
    ['a list that claims more than it has', 'dd ffffffff c0'],
    ['an unused marker', 'c1'],
    ['bytes after the value', 'c0 c0'],
  ])('%s is refused', (_, hex) => {
    expect(() => unpack(bytes(hex))).toThrow(
      expect.objectContaining({ code: expect.any(String), name: expect.not.stringMatching(/Range|Type/) }),
    );
  });
});

describe('the envelope', () => {
  const load = { cmd: '_auth', id: 'web', nonce: 'a'.repeat(32), pub: 'a key' };
  const signIn = (changes = {}) => ({ enc: 'clear', version: 3, load: { ...load, ...changes } });
  const sealed = { enc: 'aes', version: 3, id: 'web', load: bytes('ff') };
  const SHA1 = { enc_algo: 'sha1', sig_algo: 'sha1' };

  test.each([
    ['a sign-in', signIn(), { signIn: { ...load, ...SHA1 } }],
    [
      'a sign-in with algorithms and a token',
      signIn({ enc_algo: 'OAEP-SHA224', sig_algo: 'PKCS1v15-SHA224', token: bytes('fe') }),
      { signIn: { ...load, enc_algo: 'sha224', sig_algo: 'sha224', token: bytes('fe') } },
    ],
    ['a sealed request', sealed, { sealed: { id: 'web', load: bytes('ff'), ...SHA1 } }],
    [
      'sealed bytes that happen to be text',
      { ...sealed, load: 'ab' },
      { sealed: { id: 'web', load: bytes('6162'), ...SHA1 } },
    ],
  ])('%s is read', (_, message, expected) => {
    expect(readEnvelope(pack(message))).toEqual(expected);
  });

  test.each([
    ['an older version', { ...sealed, version: 2 }, 'version 2'],
    ['no version', { ...sealed, version: undefined }, 'version 0'],
    ['another encryption', { ...sealed, enc: 'pub' }, 'enc'],
    ['a sealed request without an id', { ...sealed, id: undefined }, 'id'],
    ['a command in the clear', signIn({ cmd: 'publish' }), 'cmd'],
    ['an id that is a path', signIn({ id: '../web' }), 'id'],
    ['a short nonce', signIn({ nonce: 'abc' }), 'nonce'],
    ['a huge key', signIn({ pub: 'k'.repeat(4097) }), 'pub'],
    ['an unknown algorithm', signIn({ sig_algo: 'PKCS1v15-MD5' }), 'sig_algo'],
    ['deep nesting', signIn({ more: [[[[[[[[[[1]]]]]]]]]] }), /deep|nest/],
    ['too many values', signIn({ more: toValue(Array(1001).fill(0)) }), /values|many|large/],
  ])('%s is refused', (_, message, reason) => {
    expect(() => readEnvelope(pack(message))).toThrow(reason);
  });
});
