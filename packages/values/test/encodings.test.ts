import { expect, test } from 'vitest';
import { decodeAs, encodeAs, encodingName } from '../src/index.ts';

// The bytes are those of Python's codecs.
test.each([
  ['latin1', 'é\x80', 'e980'],
  ['ISO-8859-1', 'é\x80', 'e980'],
  ['cp1252', 'é€', 'e980'],
  ['iso8859_2', 'żółć', 'bff3b3e6'],
  ['iso8859_9', 'ğ\x80', 'f080'],
  ['koi8_u', 'ї╝', 'a7ae'],
  ['cp437', 'é', '82'],
  ['cp850', 'ø', '9b'],
  ['shift_jis', '日本', '93fa967b'],
  ['euc_jp', '日本', 'c6fccbdc'],
  ['gbk', '中文', 'd6d0cec4'],
  ['big5', '中文', 'a4a4a4e5'],
  ['euc_kr', '한', 'c7d1'],
  ['utf8', '\ufeffa', 'efbbbf61'],
  ['utf-8-sig', 'a', 'efbbbf61'],
  ['utf_16', 'a😀', 'fffe61003dd800de'],
  ['utf-16-be', '\ufeffa', 'feff0061'],
  ['utf-32', 'a', 'fffe000061000000'],
  ['utf-32-le', 'a', '61000000'],
])('%s writes and reads %s', (encoding, text, hex) => {
  expect(encodeAs(text, encoding).toString('hex')).toBe(hex);
  expect(decodeAs(Buffer.from(hex, 'hex'), encoding)).toBe(text);
});

test('a byte order mark says which end comes first', () => {
  expect(decodeAs(Buffer.from('feff0061', 'hex'), 'utf-16')).toBe('a');
  expect(decodeAs(Buffer.from('0000feff00000061', 'hex'), 'utf-32')).toBe('a');
});

test.each(['ascii', 'latin-1', 'cp437', 'iso8859_2', 'shift_jis'])(
  '%s refuses a character that it lacks',
  (encoding) => {
    expect(() => encodeAs('5 €', encoding)).toThrow(`a character that ${encoding} lacks`);
  },
);

test.each([
  ['ignore', 'ab'],
  ['replace', 'a??b'],
  ['xmlcharrefreplace', 'a&#233;&#128512;b'],
  ['backslashreplace', 'a\\xe9\\U0001f600b'],
])('with %s, what an encoding lacks is written as asked', (errors, text) => {
  expect(encodeAs('aé😀b', 'ascii', errors).toString()).toBe(text);
});

test.each(['ascii', 'utf-8', 'shift_jis', 'utf-16-le'])('bytes that are not %s are refused', (encoding) => {
  expect(() => decodeAs(Buffer.of(0x81), encoding)).toThrow(`not valid ${encoding}`);
  expect(decodeAs(Buffer.of(0x81), encoding, 'replace')).toBe('\ufffd');
});

test.each(['klingon', 'base64', 'hex', 'constructor', ''])('%j names no encoding', (name) => {
  expect(() => encodingName.read(name)).toThrow('the name of a character encoding');
});
