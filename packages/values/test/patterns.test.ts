import { describe, expect, test } from 'vitest';
import { globMatch, pythonRegex } from '../src/index.ts';

describe('globs', () => {
  test.each([
    ['web*', 'web1', 'Web1'],
    ['*.org', 'a\n.org', 'a.org\n'],
    ['a?c', 'a😀c', 'ac'],
    ['*a*a', 'aa', 'a'],
    ['[!a-c]', 'd', 'b'],
    ['[]a-]', '-', 'b'],
    ['[^a]', '^', 'b'],
    ['[z-ab]', 'b', 'm'],
    ['[open', '[open', 'o'],
    ['\\*', '\\x', '*'],
  ])('%j matches %j and not %j', (pattern, yes, no) => {
    expect([globMatch(pattern, yes), globMatch(pattern, no)]).toEqual([true, false]);
  });

  test.each(['a', '?', '[a]'])('a very long run of %s', (token) => {
    const matches = (length: number) => globMatch(`*${token.repeat(100_000)}`, 'a'.repeat(length));
    expect([matches(100_001), matches(3)]).toEqual([true, false]);
  });

  test('brackets that are never closed are read once', () => {
    expect(globMatch('[!'.repeat(300_000), '[!'.repeat(300_000))).toBe(true);
  });

  test('many stars do not backtrack', () => expect(globMatch(`${'*a'.repeat(50)}*b`, 'a'.repeat(10_000))).toBe(false));
});

describe('regular expressions', () => {
  test.each<[string, string, (string | undefined)[] | null]>([
    ['a$', 'a\n', ['a']],
    ['a\\Z', 'a\n', null],
    ['(?m)^b.$', 'a\rb1\nb\r\n', ['b\r']],
    ['(?s)a.', 'a\n', ['a\n']],
    ['\\b\\w+ \\d\\s', '-é_ ٣\x1c', ['é_ ٣\x1c']],
    ['(?a)\\w+', 'éa', ['a']],
    ['[\\W_]+', 'é_-a', ['_-']],
    ['[^\\S\\n]', '\n\t', ['\t']],
    ['(?i)É(?-i:a)', 'éA éa', ['éa']],
    ['a(?i:[b-d])', 'AC aC', ['aC']],
    ['(?x) a \\  b # note\n | [ ]', 'a b', ['a b']],
    ['(?P<q>["\'])(x)?.*?(?P=q)', `"a'b"`, [`"a'b"`, '"', undefined]],
    ['(a)\\1\\060', 'aa0', ['aa0', 'a']],
    ['a{,2}{}\\-\\#]', 'aa{}-#]', ['aa{}-#]']],
    ['[]a]+', ']a', [']a']],
    ['a*+a', 'aaa', null],
    ['(?>(a)+)(b)\\2', 'aabb', ['aabb', 'a', 'b']],
  ])('%j in %j', (pattern, text, expected) => {
    const match = pythonRegex(pattern).exec(text);
    expect(match && [...match]).toEqual(expected);
  });

  test('a long list of alternatives is not too large', () => {
    const names = Array.from({ length: 2000 }, (_, index) => `web${index}$`);
    expect(pythonRegex(names.join('|')).test('web1999')).toBe(true);
  });

  test('flags can be given apart, and replacing sees Python’s group numbers', () => {
    const regex = pythonRegex('^a++(b)', { ignoreCase: true, multiline: true, global: true });
    expect('AaB\nab'.replace(regex, '<$1>')).toBe('<B>\n<b>');
  });

  test.each([
    ['a(b', 'this ( is never closed at position 1'],
    ['a)', 'this ) closes nothing at position 1'],
    ['[a', 'this [ is never closed'],
    ['*a', 'nothing to repeat at position 0'],
    ['a**', 'a repeat is repeated at position 2'],
    ['[z-a]', 'bad character range z-a'],
    ['a{2,1}', 'wrong order'],
    ['\\q', 'bad escape \\q'],
    ['\\1', 'no group 1'],
    ['(?<n>a)', 'unknown kind of group'],
    ['(a)?(?(1)b)', 'conditional groups are not supported'],
    ['('.repeat(10_000), 'nested more than'],
    ['a'.repeat(40_000), 'too large'],
    ['.'.repeat(30_000), 'too large'],
    ['\\b'.repeat(65), 'too large'],
    ['\\W'.repeat(257), 'too large'],
  ])('malformed pattern %# is refused', (pattern, message) => expect(() => pythonRegex(pattern)).toThrow(message));
});
