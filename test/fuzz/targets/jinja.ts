import { checkTemplate } from '../jinja-check.ts';
import { FILTERS, VALUES } from '../jinja-words.ts';
import type { FuzzTarget } from '../target.ts';

export const target: FuzzTarget = {
  covers: /templates\/src\/(syntax|engine)\/.*\.ts$/,
  seeds: [
    '{% for a, b in d.items() if b recursive %}{{ loop.index }}{% break %}{% else %}x{% endfor %}',
    '{% macro m(a, b=2) %}{{ caller(a) }}{% endmacro %}{% call(x) m(*l[:1], **{}) %}{{ x }}{% endcall %}',
    "{% extends 'm' %}{% block b %}{{ super() }}{% endblock %}",
    "{% from 'm' import f with context %}{% import_yaml 'y' as y %}{% include 'm' %}{{ f(y) }}",
    '{%- set a | upper %}x{% endset -%}{% if a is string and n not in l %}{# c #}{% elif 1 %}{% raw %}{{{% endraw %}{% endif %}',
    '{% load_yaml as y %}a: 1{% endload %}{% with a = 1 %}{% filter trim %} {% do a %}{% endfilter %}{% endwith %}',
    '{{ (n + 1.5) * 2 // 3 % 4 ** 2 ~ s[::-1] if n < 4 else {1: (2,)} }}',
    "{{ '%5.2f %c %x' % (1.5, 65, 9) }}{{ '{0:>+9,.2e} {a!r}'.format(n, a=s) }}",
    '#jinja2: {"trim_blocks": true, "line_statement_prefix": "%"}\n% if 1\na\n% endif\n',
  ],
  words: [
    ...[
      '{{ ',
      ' }}',
      '{% ',
      ' %}',
      '{%+',
      '-%}',
      ' is ',
      ' in ',
      ' not ',
      ' or ',
      ' if ',
      '**',
      '[::]',
      '\\x41',
      '\\N{',
    ],
    ...['{{ loop(l) }}', '{{ loop.cycle(1) }}', '{{ loop.nextitem }}', '{{ loop.changed(a) }}', '{{ self.b() }}'],
    ...['{{ varargs }}', '{{ kwargs }}', '{% continue %}', "{% import 'm' as m %}", "{% import_json 'y' as y %}"],
    ...['{% set a, b = l[1:] %}', '{% set o = namespace() %}{% set o.a = 1 %}', ' ignore missing', ' scoped'],
    ...FILTERS.slice(0, 20).map((filter) => `|${filter}`),
    ...VALUES,
  ],
  check: (input) => checkTemplate(input.toString()),
};
