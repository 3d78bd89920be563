import { dict, isDict, repr } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { decodeSource, type PipelineOptions, renderPipeline } from '../src/index.ts';
import { type Case, contextOf, outputOrNull, render, type Setup } from './support.ts';

const TREE: Setup = {
  variables: { grains: { os: 'Debian' }, tpldir: 'app' },
  files: {
    'lib/map.jinja':
      '{% set os, folder, _hidden = grains.os, tpldir, 1 %}{% macro seen() %}{{ mine | d }}{% endmacro %}',
    'lib/defaults.yaml': 'port: {{ 79 + 1 }}\nmode: 0644\n',
    'lib/data.json': '{"a": [1.0]}',
    'lib/windows.jinja': '\ufeffone\r\ntwo\r\n',
    'app/part.jinja': '{{ mine | d("nothing") }}\n',
    'base.jinja': '<{% block a %}base{% endblock %}|{% block b %}b{% endblock %}>',
  },
  functions: {
    'test.echo': (value = null) => value,
    'grains.filter_by': (table = null) => (isDict(table) ? (table.get('Debian') ?? null) : null),
  },
};

describe('imports and includes', () => {
  test.each<Case>([
    ["{% from 'lib/map.jinja' import os, folder as f %}{{ os }} {{ f }}", 'Debian lib'],
    ["{% from 'lib/map.jinja' import folder with context %}{{ folder }}", 'app'],
    ["{% set mine = 1 %}{% import 'lib/map.jinja' as m %}[{{ m.seen() }}] {{ m._hidden is defined }}", '[] False'],
    ["{% set mine = 1 %}{% import 'lib/map.jinja' as m with context %}{{ m.seen() }}", '1'],
    ["{% import_yaml 'lib/defaults.yaml' as d %}{{ d }}", "{'port': 80, 'mode': 644}"],
    ["{% import_json '../lib/data.json' as d %}{{ d }}", "{'a': [1.0]}"],
    ["{% import_text 'lib/windows.jinja' as t %}{{ [t] }}", "['one\\ntwo']"],
    ["{% set mine = 1 %}{% include './part.jinja' %} {% include 'app/part.jinja' without context %}\n", '1 nothing\n'],
    ["{% include ['absent', 'app/part.jinja'] %}{% include 'absent' ignore missing %}", 'nothing'],
    ["{% extends 'base.jinja' %}dropped{% block a %}{{ super() }}+{% endblock %}", '<base+|b>'],
    ["{% include 'absent' %}", null],
    ["{% include '../../etc/passwd' ignore missing %}", null],
    ["{% include '/etc/passwd' %}", null],
  ])('%s', async (template, output) => {
    expect(await outputOrNull(template, TREE)).toBe(output);
  });
});

describe('functions', () => {
  test.each<Case>([
    ["{{ salt['test.echo'](1) }} {{ salt.test.echo(text=2) }} {{ 'test.echo' in salt }}", '1 2 True'],
    ["{{ salt['test.absent'] is defined }} {{ salt.absent is defined }}", 'False False'],
    [
      '{% for n in range(4) if salt.test.echo(n) %}{{ salt.test.echo(n) }}{{ "," if not loop.last }}{% endfor %}',
      '1,2,3',
    ],
    ['{% macro m(a=salt.test.echo(1)) %}{{ a }}{% endmacro %}{{ m() | int + salt.test.echo(1) }}', '2'],
    ["{{ salt.test.echo({'a': 1}.keys()) }}", "['a']"],
    ["{{ salt['grains.filter_by']({'Debian': 1, 'Arch': grains.absent}) }}", '1'],
    ['{{ salt.test.echo(absent) }}', null],
    ["{{ ['sh'] | map('which') | list }}", "[['which', 'sh']]"],
  ])('%s', async (template, output) => {
    expect(await outputOrNull(template, TREE)).toBe(output);
  });
});

describe('settings', () => {
  test.each<[string, Setup, string]>([
    ['  {% if 1 %}\na\n  {% endif %}\n', { jinjaOptions: { trim_blocks: true, lstrip_blocks: true } }, 'a\n\n'],
    ['#jinja2: {"variable_start_string": "[[", "variable_end_string": "]]"}\n[[ 1 ]] {{ a }}', {}, '1 {{ a }}'],
    ['% for n in [1, 2]\n{{ n }}\n% endfor', { jinjaOptions: { line_statement_prefix: '%' } }, '1\n2\n'],
    ['[{{ absent }}]{% for n in absent %}{% endfor %}', { variables: { opts: { allow_undefined: true } } }, '[]'],
  ])('%j', async (template, setup, output) => {
    expect(await render(template, setup)).toBe(output);
  });
});

describe('encodings', () => {
  test('a rendered file keeps its byte order mark', async () => {
    expect(await render('\ufeff{{ 1 }}\r\n')).toBe('\ufeff1\n');
  });

  test.each([
    ['latin1', 'a: 1\nb: café\n', 2],
    ['utf16le', '\ufeffa: 1\n', 1],
  ] as const)('%s is refused', (encoding, text, line) => {
    expect(() => decodeSource(Buffer.from(text, encoding), 'a.sls')).toThrow(
      `a.sls, line ${line}: the file is not in UTF-8`,
    );
    expect(decodeSource(Buffer.from(text), 'a.sls')).toBe(text);
  });
});

describe('pipelines', () => {
  const options: PipelineOptions = {
    defaultPipeline: 'jinja|yaml',
    renderers: new Map([['wrap', (input, { argline }) => dict({ [argline]: input })]]),
    isAllowed: (name) => name !== 'json',
  };
  const run = (text: string, allowed = options) => renderPipeline({ text, path: 'a.sls' }, contextOf(), allowed);

  test.each([
    ['a: {{ 1 + 1 }}', "{'a': 2}"],
    ['', '{}'],
    ['{{ [] }}', '{}'],
    ['# only a comment\n', '{}'],
    ['\ufeff#!yaml\r\na: "{{ 1 }}"\r\nb: |\r\n  c\r\n', "{'a': '{{ 1 }}', 'b': 'c\\n'}"],
    ['#! jinja | yaml | wrap key\na: 1', "{'key': {'a': 1}}"],
    ['#!yaml_jinja\na: {{ 1 }}', "{'a': 1}"],
    ['#!/bin/sh\na: {{ 1 }}', "{'a': 1}"],
  ])('%j', async (text, expected) => {
    expect(repr(await run(text))).toBe(expected);
  });

  test('the yaml filter keeps the order of what the pipeline read, and sorts what import_yaml read', async () => {
    const text = '{b: 1, a: {d: 1, c: 2}}';
    const setup = { variables: { read: await run(text) }, files: { 'a.yaml': text } };
    expect(await render("{% import_yaml 'a.yaml' as d %}{{ read | yaml }} {{ d | yaml }}", setup)).toBe(
      `${text} {a: {c: 2, d: 1}, b: 1}`,
    );
  });

  test('JSON may follow a shebang', async () => {
    expect(repr(await run('#!jinja|json\n{"a": {{ 1 }}}', { defaultPipeline: 'yaml' }))).toBe("{'a': 1}");
  });

  test.each([
    ['#!py\n', "the renderer 'py' is not available"],
    ['#!json\n{}', "the renderer 'json' is not allowed"],
    ['#!yaml|jinja\na: 1', "the renderer 'jinja' takes text"],
  ])('%j is refused', async (text, problem) => {
    await expect(run(text)).rejects.toThrow(problem);
  });
});
