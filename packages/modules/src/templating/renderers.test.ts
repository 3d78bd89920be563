import { describe, expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

function rendered(text: string): Promise<unknown> {
  const minion = new FileMinion({ file: text });
  minion.serveFiles();
  return minion.returnOf('slsutil.renderer', minion.path('file'));
}

test.for([
  ['#!yamlex\na: !aggregate [1, 2]\na: !aggregate [2, 3]\na: !aggregate', { a: [1, 2, 3] }],
  ['#!yamlex\na: !aggregate 1\n!reset a: !aggregate 2\n!aggregate a: 3', { a: [2, 3] }],
  ['#!yamlex\na: {x: 1, l: !aggregate 1}\na: {l: !aggregate 2}', { a: { l: [1, 2] } }],
  ['#!yamlex\nb: &b [1]\na: !aggregate 2\na: *b', { a: [1], b: [1] }],
  ['#!yaml\na: !aggregate 1', expect.stringContaining('!aggregate is not known')],
  ['\ufeff#!toml\r\nday = 2020-01-02\r\n"__proto__" = 1', expect.objectContaining({ day: '2020-01-02' })],
  ['#!toml\n# nothing', {}],
  ['#!jinja|toml\n{% set a = 1 %}\nok = 1\nok = 2', expect.stringMatching(/invalid TOML[\s\S]*> 4 \|/)],
  ['#!stateconf yaml', expect.stringContaining('a dot and a template renderer')],
  ['#!stateconf\n.goal: test.nop', expect.stringContaining('makes the state .goal itself')],
  ['#!stateconf -o\na: {test.nop: [require: [test: b]]}\nb: test.nop', expect.stringContaining('against the order')],
])('%j', async ([text, expected]) => {
  expect(await rendered(text as string)).toEqual(expected);
});

describe('stateconf', () => {
  test('lets a file extend the settings of one that it includes, and keeps the order with -o and -s', async () => {
    const minion = new FileMinion({
      'salt/web/site.sls': `#!stateconf -os yaml . jinja
.params: {stateconf.set: [port: 80, host: a]}
# --- end of state config ---
.{{ params.host }}-{{ params.port }}: test.nop
.{{ sls_dir }}: test.nop`,
      'salt/web/main.sls': `#!jinja | yaml | stateconf -pG
include: [.site]
extend:
  .site::params: {stateconf.set: [port: 443]}
  .site::start: {stateconf: [require: [test: .first]]}
.last: {test.nop: [require: [stateconf: .site::goal]]}
.first: test.nop`,
    });
    minion.serveFiles();
    const states = Object.values(
      (await minion.returnOf('state.apply', 'web.main')) as Record<string, { name: string }>,
    );
    expect(states.map(({ name }) => name)).toEqual([
      'first',
      'web.site::start',
      'web.site::params',
      'a-443',
      'web',
      'web.site::goal',
      'last',
    ]);
  });
});
