import { dict, float, type Plain, toValue, tuple } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { withColor } from '../src/output/colors.ts';
import { OUTPUTTERS } from '../src/output/outputters.ts';
import { PLAIN_STYLE, type Style } from '../src/output/style.ts';

function render(format: string, data: Plain, style: Partial<Style> = {}): string[] | undefined {
  return OUTPUTTERS.get(format)?.(toValue(data), { ...PLAIN_STYLE, ...style })
    .trimEnd()
    .split('\n');
}

const SMALL = { m: { list: [1, 'two'], name: 'é' } };

describe('layouts, as Salt prints them', () => {
  it.each<[string, Plain, Partial<Style>, string[]]>([
    [
      'nested',
      { m: { b: '', a: 'x\r\ny', c: float(1), d: null } },
      {},
      [
        'm:',
        '    ----------',
        '    a:',
        '        x',
        '        y',
        '    b:',
        '    c:',
        '        1.0',
        '    d:',
        '        None',
      ],
    ],
    [
      'nested',
      [['a'], { k: true }, 'x\ny', tuple([1]), []],
      {},
      ['|_', '  - a', '|_', '  ----------', '  k:', '      True', '- x', '  y', '|_', '  - 1', '|_'],
    ],
    [
      'nested',
      new Map([
        [10, 'a'],
        [9, 'b'],
      ]),
      {},
      ['9:', '    b', '10:', '    a'],
    ],
    [
      'nested',
      new Map<string | number, string>([
        ['a', 'x'],
        [1, 'y'],
      ]),
      {},
      ['1:', '    y', 'a:', '    x'],
    ],
    ['nested', { m: Buffer.from('bytes') }, {}, ['m:', '    bytes']],
    ['nested', { m: true }, { paint: withColor }, ['\x1b[0;36mm\x1b[0;0m:', '    \x1b[0;1;33mTrue\x1b[0;0m']],
    ['nested', { m: 'x' }, { paint: withColor, failed: true }, ['\x1b[0;31mm\x1b[0;0m:', '    \x1b[0;32mx\x1b[0;0m']],
    ['json', SMALL, { indent: -1 }, ['{"m": {"list": [1, "two"], "name": "é"}}']],
    ['json', { b: 1, a: 2 }, {}, ['{', '    "b": 1,', '    "a": 2', '}']],
    ['json', { b: 1, a: 2 }, { indent: 'pretty' }, ['{', '    "a": 2,', '    "b": 1', '}']],
    ['json', { a: 1 }, { indent: 0 }, ['{', '"a": 1', '}']],
    ['yaml', { m: { b: ['true', 1], a: 'é' } }, {}, ['m:', '  a: é', '  b:', "  - 'true'", '  - 1']],
    ['yaml', { m: { b: [1], a: 2 } }, { indent: -1 }, ['{m: {a: 2, b: [1]}}']],
    ['txt', { m: 'x\ny', blank: '', n: [1, null] }, {}, ['m: x', 'm: y', 'n: [1, None]']],
    ['text', ['a', 'b'], {}, ["['a', 'b']"]],
    ['raw', SMALL, {}, ["{'m': {'list': [1, 'two'], 'name': 'é'}}"]],
    ['pprint', { b: 1, a: 2 }, {}, ["{'a': 2, 'b': 1}"]],
    [
      'pprint',
      { m: { z: 1, y: ['q'.repeat(40), 'r'.repeat(40)] } },
      {},
      [`{'m': {'y': ['${'q'.repeat(40)}',`, `             '${'r'.repeat(40)}'],`, "       'z': 1}}"],
    ],
    ['pprint', { m: 'word '.repeat(16) }, {}, [`{'m': '${'word '.repeat(14)}'`, "      'word word '}"]],
    ['newline_values_only', { m: ['a', 'b'], n: 'c' }, {}, ['a', 'b', 'c']],
    ['no_return', { m: 'gone' }, { paint: withColor }, ['\x1b[0;36mm\x1b[0;0m:', '\x1b[0;31m    gone\x1b[0;0m']],
    ['quiet', SMALL, {}, ['']],
    [
      'key',
      { minions_pre: [], minions: ['a'], local: { 'master.pub': 'ab:cd' } },
      {},
      ['Local Keys:', 'master.pub:  ab:cd', 'Accepted Keys:', 'a', 'Unaccepted Keys:'],
    ],
    [
      'table',
      {
        m: [
          { bb: 'xx', a: 1 },
          { a: 333, bb: null },
        ],
      },
      {},
      [
        'm:',
        '----------',
        '    --------------',
        '    |  A  |  Bb  |',
        '    --------------',
        '    |  1  |  xx  |',
        '    --------------',
        '    | 333 | None |',
        '    --------------',
      ],
    ],
  ])('%s, case %#', (format, data, style, lines) => {
    expect(render(format, data, style)).toEqual(lines);
  });
});

describe('control characters', () => {
  const text = 'a\x1b]0;title\x07\x9b2J\b\x7f';
  const state = { result: false, comment: text, changes: { [text]: text }, warnings: [text], start_time: text };
  const returns = [
    text,
    [text],
    [{ [text]: text }],
    Buffer.from(text),
    { [`a_|-${text}_|-${text}x_|-${text}`]: state },
  ];

  it.each([...OUTPUTTERS.keys()])('never pass through %s', (format) => {
    for (const data of [text, ...returns.map((returned) => dict({ [text]: returned }))]) {
      expect(render(format, data)?.join('')).not.toMatch(/\p{Cc}/u);
    }
  });

  it('are shown as text', () => {
    expect(render('txt', { m: 'a\x1b[31m\x07\tb' })).toEqual(['m: a?[31m\\x07\tb']);
  });

  it('keep their value in JSON', () => {
    expect(JSON.parse(render('json', text)?.join('') ?? '')).toBe(text);
  });
});
