import type { Dice } from './dice.ts';

// Left out, because Salt departs from PyYAML there: numbers with a leading zero, dates, and duplicate keys.
const SCALARS = [
  ...'word yes No on OFF y true null ~ 0 -12 +7 1_000 0x1F 0b101 22:22 1:30.5 1.50 1e3 1.0e+3 .5 -.inf 1.2.3'.split(
    ' ',
  ),
  ...['two words', 'a:b', 'a#b', 'http://host/p?q=1', '-x', "it's", 'é😀', '12345678901234567890', '/etc/*.conf'],
  ...["''", "'it''s'", "'1'", "' a: b '", '"a\\tb\\n"', '"\\u00e9\\x41\\\\"', '"# no"', '!!str 5', '!!float 2'],
];
const KEYS = ['name', 'two words', '80', "'443'", 'no', 'pkg.installed', '/etc/app', '"a: b"', '2.5', '~'];
const PIECES = [
  ...' \n\t:-#\'"\\,[]{}?!&*|>%@`=~é',
  'word',
  'several more words ',
  'yes',
  '1',
  '1.5',
  '---',
  '<<',
  'null',
];

function distinctKeys(dice: Dice): string[] {
  return [...new Set([dice.pick(KEYS), ...dice.several(3, () => dice.pick(KEYS))])];
}

function flow(dice: Dice, depth: number, margin: string): string {
  const comma = dice.pick([', ', ', ', ',', ` ,\n${margin} `]);
  const member = (): string => (depth > 0 && dice.below(3) === 0 ? flow(dice, depth - 1, margin) : dice.pick(SCALARS));
  if (dice.below(2) === 0) return `[${dice.several(4, member).join(comma)}]`;
  return `{${distinctKeys(dice)
    .map((key) => `${key}: ${member()}`)
    .join(comma)}}`;
}

function blockScalar(dice: Dice, margin: string): string {
  const lines = dice.several(4, () => dice.pick(['text', 'a: b', '# kept', '  deeper', '', 'trailing ']));
  const body = ['first', ...lines].map((line) => (line === '' ? '' : margin + line));
  return `${dice.pick(['|', '>'])}${dice.pick(['', '-', '+'])}\n${body.join('\n')}`;
}

/** What follows `key:` or `-` in a collection whose lines start with `margin`. */
function node(dice: Dice, depth: number, margin: string): string {
  const inner = margin + dice.pick([' ', '  ', '    ']);
  const leaves = [
    () => ` ${dice.pick(SCALARS)}${dice.pick(['', '', ' # comment', '  ', '\n'])}`,
    () => ` ${dice.pick(SCALARS)}`,
    () => '',
    () => ' *shared',
    () => ` ${flow(dice, 2, inner)}`,
    () => ` ${blockScalar(dice, inner)}`,
    () => ` ${dice.pick(['', "'", '"']).replace(/.*/, `$&folded${dice.pick(['\n', '\n\n'])}${inner}over lines$&`)}`,
  ];
  const collections = [
    () => `\n${mapping(dice, depth - 1, inner)}`,
    () => `\n${inner}<<: *shared\n${mapping(dice, depth - 1, inner)}`,
    () => dice.several(3, () => `\n${inner}-${node(dice, depth - 1, inner)}`).join(''),
    () => `\n${inner}- ${mapping(dice, depth - 1, `${inner}  `).trimStart()}`,
  ];
  return dice.pick(depth > 0 && dice.below(2) === 0 ? collections : leaves)();
}

function mapping(dice: Dice, depth: number, margin: string): string {
  return distinctKeys(dice)
    .map((key) => `${margin}${key}:${node(dice, depth, margin)}`)
    .join('\n');
}

/** YAML as people write it. */
export function yamlDocument(dice: Dice): string {
  const text = `${dice.pick(['', '---\n', '# comment\n'])}base: &shared {port: 1}\n${mapping(dice, 3, '')}\n`;
  return dice.below(10) === 0 ? text.replaceAll('\n', '\r\n') : text;
}

/** Data, in JSON, whose strings are hard to write as YAML. */
export function awkwardData(dice: Dice): string {
  const text = (): string => JSON.stringify(dice.several(dice.pick([2, 6, 25]), () => dice.pick(PIECES)).join(''));
  const scalar = (): string => dice.pick(['null', 'true', '0', '-5', '1.0', '2.5e-9', '1e22', text(), text(), text()]);
  const collection = (depth: number): string => {
    const member = (): string => (depth > 0 && dice.below(3) === 0 ? collection(depth - 1) : scalar());
    if (dice.below(2) === 0) return `[${dice.several(5, member).join(', ')}]`;
    return `{${dice.several(4, () => `${text()}: ${member()}`).join(', ')}}`;
  };
  return collection(3);
}
