import type { Dice } from './dice.ts';

const PREAMBLE = '{% set a, b, items, ns = 1, 2, [1, 2], namespace(n=0) %}';
const TEXTS = [
  'x',
  ' ',
  '\n',
  '  y\n',
  '\n\n  ',
  '\t',
  '{# note #}',
  '{#- note -#}',
  ' {% raw %} {{ z }}\n{% endraw %}',
];
const VALUES = ['a', 'b', 'a + b', 'a + 1', 'ns.n', 'items | length', '7'];
const LOOP_VALUES = ['loop.index', 'loop.revindex0', 'loop.first', 'loop.last', 'loop.length', 'loop.cycle(4, 5)'];

/** A template of nested tags, which compares scoping, loop controls and the handling of whitespace. */
export function template(dice: Dice): string {
  const tag = (text: string): string =>
    `{%${dice.pick(['', '', '-', '+'])} ${text} ${dice.pick(['', '', '-', '+'])}%}${dice.pick(['', '\n', ' '])}`;
  const name = (): string => dice.pick(['a', 'b']);

  function body(depth: number, isInLoop: boolean): string {
    const value = (): string => dice.pick(isInLoop && dice.below(3) === 0 ? LOOP_VALUES : VALUES);
    const condition = (): string => `${value()} ${dice.pick(['>', '==', '<='])} ${value()}`;
    const inner = (loops = isInLoop): string => body(depth - 1, loops);
    const simple = [
      () => dice.pick(TEXTS),
      () => dice.pick(TEXTS),
      () => `{{${dice.pick(['', '-'])} ${value()} ${dice.pick(['', '-'])}}}`,
      () => '{{ a }}{{ b }}',
      () => tag(`set ${name()} = ${value()}`),
      () => tag(`set ns.n = ns.n + ${value()}`),
      () => tag(`do items.append(${value()})`),
      () => (isInLoop ? tag(`if ${condition()}`) + tag(dice.pick(['break', 'continue'])) + tag('endif') : ''),
    ];
    const nested = [
      () =>
        tag(`if ${condition()}`) +
        inner() +
        tag(`elif ${condition()}`) +
        inner() +
        tag('else') +
        inner() +
        tag('endif'),
      () => tag(`for ${name()} in range(${dice.below(4)})`) + inner(true) + tag('endfor'),
      () => tag('for a in [3, 1, 2] if a > b') + inner(true) + tag('else') + inner(false) + tag('endfor'),
      () => tag(`with ${name()} = ${value()}`) + inner() + tag('endwith'),
      () => `${tag('set text')}${inner(false)}${tag('endset')}[{{ text }}]`,
      () => tag('filter upper') + inner(false) + tag('endfilter'),
      () => `${tag(`macro m(${name()}=5)`)}${inner(false)}${tag('endmacro')}${tag('set b = b + 1')}{{ m() }}{{ m(a) }}`,
      () =>
        `{% macro c() %}<{{ caller(9) }}>{% endmacro %}${tag(`call(${name()}) c()`)}${inner(false)}${tag('endcall')}`,
    ];
    return dice.several(4, () => dice.pick(depth > 0 && dice.below(2) === 0 ? nested : simple)()).join('');
  }

  return `${PREAMBLE}${body(3, false)}{{ a }} {{ b }} {{ ns.n }} {{ items }}`;
}
