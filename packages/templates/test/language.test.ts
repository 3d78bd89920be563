import { describe, expect, test } from 'vitest';
import { type Case, outputOrNull } from './support.ts';

/** Recorded from Salt 3006. */
const CASES: Record<string, Case[]> = {
  'values and operators': [
    [
      '{{ 1 / 1 }} {{ 7 // -2 }} {{ -7 % 3 }} {{ 2 ** 64 }} {{ 1e16 // 3 }} {{ 90071992547409930 / 10 }} {{ 1 == 1.0 == true }}',
      '1.0 -4 2 18446744073709551616 3333333333333333.0 9007199254740992.0 True',
    ],
    [
      "{{ [none, true, 1.0, 'a', (1,), {'443': 1, '80': 2}] }} {{ [] or 'empty' }} {{ '0' and 'text' }}",
      "[None, True, 1.0, 'a', (1,), {'443': 1, '80': 2}] empty text",
    ],
    ["{{ 'a' + 1 }}", null],
    ["{{ 1 < 'a' }}", null],
    ['{{ 1 / 0 }}', null],
    [
      "{{ 'abc'[::-1] }} {{ '😀x'[1] }} {{ [1, 2, 3][-2:] }} {{ 'a\\d\\n' | length }} {{ 'a' 'b' }} {{ [[1]].0.0 }}",
      'cba x [2, 3] 4 ab 1',
    ],
    [
      "{{ '%s:%04d %%' % ('a', 7) }} {{ '%(a)s' % {'a': 1} }} {{ '{0[a]} {n:>4.1f}'.format({'a': 1}, n=2) }}",
      'a:0007 % 1 1  2.0',
    ],
    [
      "{% set d = {'items': 1} %}{{ d['items'] }} {{ d.items() | list }} {{ d.keys() }}",
      "1 [('items', 1)] dict_keys(['items'])",
    ],
    [
      "{% set d = {'a': 1} %}{% do d.update({'b': 2}, c=3) %}{{ d.pop('a') }} {{ d.setdefault('e', []) }} {{ d.popitem() }} {{ d }}",
      "1 [] ('e', []) {'b': 2, 'c': 3}",
    ],
    [
      '{% set l = [3] %}{% do l.extend([1, 2]) %}{% do l.insert(0, 9) %}{% do l.remove(1) %}{% do l.sort(reverse=true) %}{{ l }}',
      '[9, 3, 2]',
    ],
    ["{% set d = {'a': 1} %}{% for k in d %}{% do d.update({'b': 1}) %}{% endfor %}", null],
    ["{% set g = [1, 2] | map('string') %}{{ g | list }} {{ g | list }}", "['1', '2'] []"],
  ],
  'undefined values': [
    ['{{ absent }}', null],
    ['{% if absent %}{% endif %}', null],
    ['{% for x in absent %}{% endfor %}', null],
    ['{{ absent.a | default(1) }}', null],
    ["{{ absent | default(1) }} {{ {}.a is defined }} {{ [][0] | d('x') }} [{{ 1 if false }}]", '1 False x []'],
    ["{% set x = absent %}{% set y = {'a': absent} %}{{ x is undefined }} {{ y | length }}", 'True 1'],
    ["{{ {'a': absent} | json }}", null],
    ["{{ {'a': absent} | yaml | default('none') }}", 'none'],
    ['{% if false %}{{ 1 | newer_filter }}{% endif %}ok', 'ok'],
  ],
  tags: [
    ['{% set a = 1 %}{% for x in [1, 2] %}{% set a = a + x %}{{ a }}{% endfor %}{{ a }}', '231'],
    [
      '{% set ns = namespace(n=0) %}{% for x in range(9) if x is odd %}{% set ns.n = ns.n + x %}{% endfor %}{{ ns.n }}',
      '16',
    ],
    [
      '{% for x in range(9) %}{% if x == 1 %}{% continue %}{% elif x == 3 %}{% break %}{% endif %}{{ x }}{% endfor %}',
      '02',
    ],
    [
      '{% for a, (b, c) in [(1, (2, 3))] %}{{ a }}{{ b }}{{ c }}{% endfor %}{% for x in [] %}{% else %}none{% endfor %}',
      '123none',
    ],
    [
      "{% for x in 'aab' %}{{ loop.changed(x) }},{{ loop.previtem | d('-') }}{{ loop.nextitem | d('-') }} {% endfor %}",
      'True,-a False,ab True,a- ',
    ],
    [
      "{% for x in [1, [2, [3]]] recursive %}{{ loop(x) if x is list else loop.depth ~ ':' ~ x ~ ' ' }}{% endfor %}",
      '1:1 2:2 3:3 ',
    ],
    [
      "{% macro m(a, b=a + 1) %}{{ a }} {{ b }} {{ varargs }} {{ kwargs }}{% endmacro %}{{ m(1) }} {{ m(*[1, 2, 3], **{'c': 4}) }}",
      "1 2 () {} 1 2 (3,) {'c': 4}",
    ],
    ['{% macro m(a) %}{% endmacro %}{{ m(1, 2) }}', null],
    ['{% macro m() %}<{{ caller(1) }}>{% endmacro %}{% call(n) m() %}{{ n }}{% endcall %}', '<1>'],
    [
      "{% set t | upper %}a{% endset %}{{ t }}{% filter replace('a', 'b') | upper %}a{% endfilter %}{% with n = 1 %}{{ n }}{% endwith %}",
      'AB1',
    ],
    ['a {#- note -#} b {%- raw %} {{ c }} {% endraw -%} d{% print 1 %}', 'ab {{ c }} d1'],
    [
      '{% load_yaml as a %}k: {{ 1 + 1 }}{% endload %}{% load_json as b %}[1]{% endload %}{% load_text as c %}t{% endload %}{{ a, b, c }}',
      "({'k': 2}, [1], 't')",
    ],
    ["{% profile as 'part' %}{% set a = 1 %}{% endprofile %}{{ a }}", '1'],
    [
      "{% set c, j = cycler('a', 'b'), joiner('|') %}{% for _ in range(3) %}{{ j() }}{{ c.next() }}{% endfor %}",
      'a|b|a',
    ],
    ["{{ raise('stop') }}", null],
    ['{% block a %}A{% endblock %}{{ self.a() }}', 'AA'],
  ],
};

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s', async (template, output) => {
    expect(await outputOrNull(template)).toBe(output);
  });
});
