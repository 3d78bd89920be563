import { messageOf } from '@muster/values';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { renderPipeline } from '../src/index.ts';
import { contextOf, render, type Setup } from './support.ts';

const SECRET = 'hunter2';
const TREE: Setup = {
  variables: { pillar: { app: { password: SECRET, port: 80 } } },
  files: {
    'lib/map.jinja': "{# settings #}\n{% import_yaml 'lib/defaults.yaml' as defaults %}",
    'lib/defaults.yaml': 'name: app\nport: {{ pillar.app.prot }}\n',
    'lib/macros.jinja': '{% macro port(a) %}\n{{ a + 1 }}\n{% endmacro %}',
    'lib/twice.yaml': '{% for n in [1, 2] %}\nkey: {{ n }}\n{% endfor %}',
    'lib/self.jinja': "{% include 'lib/self.jinja' %}",
  },
  functions: {
    'test.fail': () => {
      throw new Error('it broke');
    },
  },
};

function problemOf(text: string): Promise<string> {
  return renderPipeline({ text, path: 'app/init.sls' }, contextOf(TREE), { defaultPipeline: 'jinja|yaml' }).then(
    () => 'no error',
    messageOf,
  );
}

describe('an error', () => {
  test('gives the file, the line, an excerpt, the name and the chain of imports', async () => {
    expect((await problemOf("\n\n{% from 'lib/map.jinja' import defaults %}")).split('\n')).toEqual([
      "lib/defaults.yaml, line 2: 'pillar.app' (dict) has no key 'prot'",
      '  1 | name: app',
      '> 2 | port: {{ pillar.app.prot }}',
      '  imported from lib/map.jinja, line 2',
      '  imported from app/init.sls, line 3',
    ]);
  });

  test.each([
    ['a\n{{ 1 +\n absent }}', "app/init.sls, line 3: 'absent' is undefined"],
    ['a\r\nb\r\n{{ absent }}\r\n', 'app/init.sls, line 3:'],
    ['#jinja2: {"trim_blocks": true}\n{{ absent }}', 'app/init.sls, line 2:'],
    ['\n{% if 1 %}\n\n', "app/init.sls, line 2: this 'if' is never closed with 'endif'"],
    ['{% for a in [] %}\n{% endif %}', "line 2: unexpected 'endif': the 'for' on line 1 is still open"],
    ['\n{{ 1 | nope }}', "line 2: there is no filter named 'nope'"],
    ["\n{{ salt['test.fail']() }}", 'line 2: test.fail: it broke'],
    ["{{ salt['test.nope']() }}", "line 1: the function 'test.nope' is not available"],
    ["{% from 'lib/macros.jinja' import port %}{{ port('a') }}", 'lib/macros.jinja, line 2: + does not work on str'],
    ["{% import_yaml 'lib/twice.yaml' as d %}", 'lib/twice.yaml, line 2: invalid YAML'],
    ['{% for n in range(9) %}\nk{{ n }}: 1\n{% endfor %}\na: b: c', 'app/init.sls, line 4: invalid YAML'],
    ['{% load_yaml as d %}\n\na: b: c\n{% endload %}', 'app/init.sls, line 3: invalid YAML'],
  ])('in %j is located', async (text, expected) => {
    expect(await problemOf(text)).toContain(expected);
  });

  test.each([
    '{{ pillar.app.absent }}',
    '{{ pillar.app + 1 }}',
    '{{ pillar.app() }}',
    '{{ pillar.app.password | int(base=pillar) }}',
    "{{ '%d' % pillar.app.password }}",
    '{% set a, b, c = pillar.app.values() %}',
    'a: {{ pillar.app.password }}\nb: c: d',
    'a: b: {{ pillar.app.password }}',
    'a: b: {{ pillar }}',
    "{{ ('a: b: ' ~ pillar.app.password) | load_yaml }}",
  ])('in %j shows nothing of pillar', async (text) => {
    const problem = await problemOf(text);
    expect(problem).toContain('app/init.sls, line');
    expect(problem).not.toContain(SECRET);
  });
});

test('a YAML error shows the shape of what was rendered', async () => {
  expect(await problemOf('a: {{ "one: two" }}')).toContain('Rendered, with values hidden, as:\n> 1 | a: ...: ...');
});

describe('a template', () => {
  const subjects = ["''", '[]', '{}', '1', 'range', 'salt', 'salt.test', 'namespace()', 'self', "''.split", 'range(1)'];
  const names = ['constructor', '__proto__', 'prototype', 'toString', 'call', 'length', '__class__', 'typeName'];

  test.each(subjects)('finds no JavaScript member on %s', async (subject) => {
    const probes = names.flatMap((name) => [
      `(${subject}).${name}`,
      `(${subject})['${name}']`,
      `(${subject}) | attr('${name}')`,
    ]);
    expect(await render(`{{ [${probes.join(', ')}] | select('defined') | list }}`, TREE)).toBe('[]');
  });

  test('finds no JavaScript global, filter or test', async () => {
    const text = "{{ [process, require, globalThis, constructor] | select('defined') | list }}";
    expect(await render(`${text} {{ 'constructor' is filter }} {{ 'toString' is test }}`)).toBe('[] False False');
  });

  test('is stopped when its time is up', async () => {
    const clock = vi.spyOn(performance, 'now').mockReturnValueOnce(0).mockReturnValue(61_000);
    onTestFinished(() => clock.mockRestore());
    await expect(render('{% for a in range(10 ** 6) %}{% endfor %}')).rejects.toThrow('60 seconds');
  });

  test.each([
    ['1 | random_hash("nope")', 'there is no hash type'],
    ['-1 | random_hash', 'must not be negative'],
    ['-1 | random_str', 'must not be negative'],
    ['lipsum(1, min=-(10 ** 16))', 'items'],
  ])('is told what is wrong with %s', async (expression, problem) => {
    await expect(render(`{{ ${expression} }}`)).rejects.toThrow(problem);
  });

  test('may use numbers that overflow a float', async () => {
    expect(await render("{{ '{:.0%}'.format(1e308) }} {{ ''.encode() * 2 ** 2000 }}")).toBe("inf% b''");
  });

  const doubled = '{% set ns = namespace(a=[1]) %}{% for _ in range(60) %}{% set ns.a = [ns.a, ns.a] %}{% endfor %}';

  test.each([
    [`{% for a in range(10 ** 6) %}${'{% set b = 1 %}'.repeat(100)}{% endfor %}`, 'steps'],
    ['{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}', 'over the limit of 250 levels'],
    ["{% include 'lib/self.jinja' %}", 'over the limit of 250 levels'],
    ["{% for a in range(10 ** 6) %}{{ 'x' * 1000 }}{% endfor %}", 'characters'],
    ["{{ 'x' * 10 ** 10 }}", 'characters'],
    ["{{ '%9999999999d' % 1 }}", 'characters'],
    ['{{ range(10 ** 9) | list }}', 'items'],
    ["{{ '::/0' | network_hosts }}", 'items'],
    ['{{ 9 ** 999999999 }}', 'bits'],
    [`${doubled}{{ ns.a | json }}`, 'items'],
    ['{% set a = [] %}{% do a.append(a) %}{{ a | yaml }}', 'contains itself'],
    [`{{ ${'('.repeat(20_000)}1${')'.repeat(20_000)} }}`, 'too deep'],
  ])('is stopped at a limit: %#', async (text, limit) => {
    expect(await render(text, TREE).catch((error) => messageOf(error).split('\n')[0])).toContain(limit);
  });
});
