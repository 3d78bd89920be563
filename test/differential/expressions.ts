import type { Dice } from './dice.ts';

/** Each form names its holes by sort, as in `<text>.split(<text>)`. The leaves have none. */
interface Sort {
  readonly leaves: readonly string[];
  readonly forms: readonly string[];
}

const words = (text: string): string[] => text.split(' ');
const each = (names: string, form: (name: string) => string): string[] => words(names).map(form);
const COMPARISONS = '== != < <= > >=';

const SORTS: Record<string, Sort> = {
  small: { leaves: words('0 1 2 3 4 7 12 -1 -2 -5'), forms: [] },
  integer: {
    leaves: words('0 1 2 3 10 255 -1 -7 1_000 0x1f 0o17 9007199254740993 true'),
    forms: [
      ...each('+ - * // %', (operator) => `<integer> ${operator} <integer>`),
      ...each('find rfind count index', (name) => `(<text>).${name}(<text>)`),
      ...each('int length', (name) => `(<any>) | ${name}`),
      '(<integer>) ** 2',
      '(<text>).find(<text>, <small>, <small>)',
      '(<text>) | int(<small>, 16)',
      '(<text>) | wordcount',
      '(<list>).count(<any>)',
      '(<list>).index(<any>)',
      '(<integers>) | sum',
      '(<integer>) | round(<small>)',
      '-(<integer>)',
    ],
  },
  number: {
    leaves: words('0.0 1.0 0.1 2.5 3.5 -0.5 2.675 1e3 1e16 1.5e-7 123456.789 3'),
    forms: [
      '<integer>',
      ...each('+ - * / // %', (operator) => `<number> ${operator} <number>`),
      '(<any>) | float',
      '(<number>) | abs',
      '(<number>) | round(<small>)',
      "(<number>) | round(1, 'ceil')",
      "(<number>) | round(0, 'floor')",
    ],
  },
  text: {
    leaves: [
      ...["''", "' '", "'a'", "','", "'ab'", "'a,b,,c'", "'Hello World'", "'  pad  '", "'12'", "'-3.50'", "'ÉÜß'"],
      ...["'one\\ntwo\\n\\nthree\\n'", '"it\'s"', '\'say "hi"\'', "'a\\\\b\\tc'", "'😀x'", "'<b>x</b> &amp; y'"],
      ...["'a well-known, long-winded--really--phrase of words'", "'see (www.example.org/a), or me@example.com.'"],
    ],
    forms: [
      ...each('lower upper title capitalize swapcase strip lstrip rstrip expandtabs', (name) => `(<text>).${name}()`),
      ...each('strip lstrip rstrip removeprefix removesuffix', (name) => `(<text>).${name}(<text>)`),
      ...each('center ljust rjust zfill', (name) => `(<text>).${name}(<small>)`),
      ...each('lower upper title capitalize trim string pprint', (name) => `(<any>) | ${name}`),
      ...each('striptags urlencode urlize reverse', (name) => `(<text>) | ${name}`),
      ...each('%s %r %5s %-6s| %.2s', (format) => `'${format}' % (<any>,)`),
      ...each('%d %05d %+.2f %e %g %8.3f %x %#o', (format) => `'${format}' % (<number>)`),
      ...each('{} {!r} {:>8} {:^7} {:*<5}', (format) => `'${format}'.format(<any>)`),
      ...each('{:.2f} {:,} {:08.3f} {:+} {:.3} {:e} {:.1%} {:#x} {:_b}', (format) => `'${format}'.format(<number>)`),
      "'%s=%s' | format(<any>, <any>)",
      '<any> ~ <any>',
      '<text> + <text>',
      '(<text>) * <small>',
      '(<text>)[<small>:<small>]',
      '(<text>)[::<small>]',
      '(<text>).replace(<text>, <text>)',
      '(<text>) | replace(<text>, <text>, <small>)',
      '(<text>).join(<texts>)',
      '(<list>) | join(<text>)',
      '(<text>) | indent(<small>, <truth>, <truth>)',
      '(<text>) | truncate(12, <truth>, leeway=0)',
      '(<text>) | wordwrap(<small>, <truth>)',
      '(<text>) | wordwrap(15, break_on_hyphens=<truth>)',
      '(<number>) | filesizeformat(<truth>)',
      '(<dict>) | urlencode',
      "((<text>) | e) ~ ''",
    ],
  },
  truth: {
    leaves: words('true false'),
    forms: [
      ...each(COMPARISONS, (operator) => `(<any>) ${operator} (<any>)`),
      ...each(COMPARISONS, (operator) => `<number> ${operator} <number> <= <number>`),
      ...each('text integers', (sort) => `(<${sort}>) < (<${sort}>)`),
      ...each('isdigit isalpha isalnum isspace islower isupper istitle', (name) => `(<text>).${name}()`),
      ...each('startswith endswith', (name) => `(<text>).${name}(<text>)`),
      ...each(
        'defined none boolean true integer float number string mapping sequence iterable callable lower upper',
        (name) => `((<any>) is ${name})`,
      ),
      ...each('odd even divisibleby(3)', (name) => `((<number>) is not ${name})`),
      '(<any>) in (<any>)',
      '(<any>) not in (<list>)',
      '(not <any>)',
    ],
  },
  integers: {
    leaves: ['[]', '[3, 1, 2]', '(1, 2)', '[1, true, 1.0, 0]'],
    forms: [
      '[<integer>, <integer>, <number>]',
      'range(<small>, <small>, <small>) | list',
      "(<integers>) | select('odd') | list",
      "(<integers>) | reject('gt', <small>) | list",
    ],
  },
  texts: {
    leaves: ["['b', 'A', 'a', 'C']"],
    forms: [
      ...each('split rsplit partition rpartition', (name) => `(<text>).${name}(<text>)`),
      ...each('split rsplit', (name) => `(<text>).${name}(none, <small>)`),
      '(<text>).splitlines(<truth>)',
      "(<list>) | map('string') | list",
      '[<text>, <text>]',
    ],
  },
  list: {
    leaves: ['[]', '()', "[none, 'a', [1]]"],
    forms: [
      ...['<integers>', '<texts>', '[<any>, <any>]', '(<any>,)', '(<any>) | list', '(<list>) + (<list>)'],
      ...each('integers texts list', (sort) => `(<${sort}>) | sort(<truth>, <truth>)`),
      ...each('keys values items', (name) => `(<dict>).${name}() | list`),
      ...each('reverse select batch(2) batch(3,0) slice(2) slice(3,0)', (name) => `(<list>) | ${name} | list`),
      '(<list>) * <small>',
      '(<list>)[<small>:]',
      '(<list>)[<small>:<small>:<small>]',
      '(<dict>) | dictsort(<truth>, reverse=<truth>)',
      "[<dict>, <dict>] | map(attribute='a', default=<small>) | list",
      "[<dict>, <dict>] | selectattr('a', 'defined') | list",
      "[{'a': <text>}, {'a': <text>}, {'a': 'A'}] | groupby('a') | map('list') | list",
    ],
  },
  dict: {
    leaves: ['{}', "{'b': 1, 'a': 2, 'C': 3}", "{'443': 1, '80': 2}", "{1: 'a', true: 'b', 1.0: 'c'}"],
    forms: ["{'a': <any>, <text>: <any>}", '{<number>: <any>, (1, <text>): none}', 'dict(<dict>, a=<any>)'],
  },
  any: {
    leaves: ['none', '0', "'a'", '[]', '1.5'],
    forms: [
      ...each('integer number text text truth list dict', (sort) => `<${sort}>`),
      ...each('and or', (operator) => `(<any> ${operator} <any>)`),
      ...each('first last', (name) => `(<list>) | ${name} | default('none')`),
      '(<any> if <any> else <any>)',
      '(<any>) | default(<any>, true)',
      '(<dict>).get(<any>, <any>)',
      "(<dict>).a | default('none')",
      "(<list>)[<small>] | default('none')",
      '(<any>) + (<any>)',
    ],
  },
};

/** Operands are not always in brackets, so that precedence is compared too. */
export function expression(dice: Dice, sort = 'any', depth = 4): string {
  const { leaves, forms } = SORTS[sort] as Sort;
  if (depth === 0 || forms.length === 0 || (depth < 3 && dice.below(3) === 0)) return dice.pick(leaves);
  return dice.pick(forms).replace(/<([a-z]+)>/g, (_, hole: string) => expression(dice, hole, depth - 1));
}
