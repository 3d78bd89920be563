import { splitWords } from '@muster/host';
import { callOf, decode, encode } from '@muster/protocol';
import { callArguments, dict, float, readWords, tuple } from '@muster/values';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { builtinTables } from '../../modules/src/index.ts';
import { commandLineOf } from '../src/commands/command-line.ts';
import { rerunOf } from '../src/commands/rerun.ts';

const SEEDED = { seed: 20_260_104, numRuns: 3000 };
const PIECES = [
  ...['', ' ', ': ', ' #', '#', '=', 'a=', '"', "'", '\\', '\n', '\t', '[', ']', '{', '}', ', ', '- ', '&a', '*a', '!'],
  ...[
    '1.10',
    '0644',
    '1_000',
    '1e3',
    '12:30',
    '2026-01-02',
    'yes',
    'None',
    'null',
    '~',
    '.nan',
    '---',
    'é',
    '😀',
    'web',
  ],
];
const typable = fc.array(fc.constantFrom(...PIECES), { maxLength: 5 }).map((pieces) => pieces.join(''));
const text = fc.oneof(typable, fc.string({ unit: 'binary', maxLength: 6 }), fc.string({ unit: 'binary-ascii' }));
const scalar = fc.oneof(text, fc.constantFrom(null, true, false, 2n ** 63n - 1n), fc.integer());
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    scalar,
    fc.integer().map((eighths) => float(eighths / 8)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(fc.oneof(text, fc.integer()), tie('value')), { maxLength: 3 }).map((pairs) => new Map(pairs)),
  ),
}));
const keywords = fc.array(fc.tuple(fc.constantFrom('name', 'stdin', 'a.b', 'größe'), value), { maxLength: 3 });

const stored = (call) => ({ ...call, arg: decode(encode(call.arg)) });
const argumentsAfter = (line: string) => callArguments(readWords(splitWords(line)));

test('words are shown so that they split into the very same words', () => {
  fc.assert(
    fc.property(fc.array(typable, { maxLength: 4 }), (words) => {
      const { text: line, isExact } = commandLineOf(stored({ fun: 'f', arg: readWords(words), words }));
      expect([splitWords(line), isExact]).toEqual([words, true]);
    }),
    SEEDED,
  );
});

test('values are spelled so that they read as the same values, of the same types', () => {
  fc.assert(
    fc.property(fc.array(value, { maxLength: 3 }), keywords, (args, pairs) => {
      const { text: line, isExact } = commandLineOf(stored(callOf('f', args, new Map(pairs))));
      expect([argumentsAfter(line).args, argumentsAfter(line).kwargs, isExact]).toEqual([args, new Map(pairs), true]);
    }),
    SEEDED,
  );
});

test('whatever is called exact is exact, for any float', () => {
  fc.assert(
    fc.property(fc.double().map(float), fc.boolean(), (number, isNested) => {
      const arg = [isNested ? [number] : number];
      const { text: line, isExact } = commandLineOf({ fun: 'f', arg });
      expect(isExact).toBe(encode(readWords(splitWords(line))).equals(encode(arg)));
      if (isNested) expect(isExact).toBe(true);
    }),
    SEEDED,
  );
});

test.each([
  [['echo "port: 80 # web"', 'stdin=1.10'], [], `'echo "port: 80 # web"' stdin=1.10`],
  [['pillar={"a": 1}', 'motd'], [], `pillar='{"a": 1}' motd`],
  [['1.10', 'stdin=[1]'], ['stdin'], `1.10 stdin='"[1]"'`],
  [['a\r\nb'], [], String.raw`'"a\r\nb"'`],
])('%j with --no-parse=%j shows as %s', (words, noParse, line) => {
  expect(commandLineOf({ fun: 'f', arg: readWords(words, noParse), words })).toEqual({ text: line, isExact: true });
});

test('a text that would expand as YAML stays a text, without being expanded', () => {
  const levels = Array.from({ length: 40 }, (_, level) => `&n${level + 1} [*n${level}, *n${level}]`);
  expect(commandLineOf({ fun: 'f', arg: [`[&n0 x, ${levels.join(', ')}]`] }).isExact).toBe(true);
});

const { functions } = builtinTables();
const PING = { calls: [{ fun: 'test.ping', arg: [] }], multi: false, tgt: '*', tgt_type: 'glob', delimiter: ':' };
const calling = (...arg) => ({ calls: [{ fun: 'test.arg', arg }] });

test.each([
  [{ tgt: ['a', 'b'], tgt_type: 'list' }, { tgt: 'a,b' }],
  [{ tgt: ['a*', 'or', 'b'], tgt_type: 'compound' }, { tgt: 'a* or b' }],
  [{ tgt: 'url|http://x', tgt_type: 'grain', delimiter: '|' }, { delimiter: '|' }],
  [{ tgt: 'web[1]', delimiter: undefined }, { tgt: 'web[[]1]' }],
  [{ calls: [callOf('cmd.run', [['ls', '-l']], dict({ stdin: 1.5 }))] }, { args: `'["ls", "-l"]' stdin=1.5` }],
  [calling(dict({ __kwarg__: true, password: '**********' })), { mask: '**********' }],
])('a rerun of %j has %j', (change, expected) => {
  expect(rerunOf({ ...PING, ...change }, ['web[1]'], functions)).toMatchObject({ rerun: expected });
});

test.each([
  ['list of functions', { multi: true }],
  ['on the master', { calls: [{ fun: 'runner.manage.up', arg: [] }] }],
  ['target', { tgt: ['a,b'], tgt_type: 'list' }],
  ['target', { tgt: ['G@os:Rocky Linux'], tgt_type: 'compound' }],
  ['target', { tgt: 'web ' }],
  ['delimiter', { tgt: 'a:b', tgt_type: 'grain', delimiter: undefined }],
  ['arguments', calling(Buffer.from('bytes'))],
  ['arguments', calling(tuple([1]))],
  ['arguments', { calls: [callOf('cmd.run', ['cat'], dict({ stdin: [1] }))] }],
  ['arguments', calling(dict({ __kwarg__: true, 'two words': 1 }))],
  ['arguments', calling('x'.repeat(70_000))],
])('there is no rerun, and the reason names the %s', (reason, change) => {
  expect(rerunOf({ ...PING, ...change }, [], functions)).toEqual({ no_rerun: expect.stringContaining(reason) });
});
