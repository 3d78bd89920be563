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
  ])('malformed pattern %# is refused', (pattern, message) => expect(() => pythonRegex(pattern)).toThrow(message));
});
