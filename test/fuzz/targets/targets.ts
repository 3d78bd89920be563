import assert from 'node:assert/strict';
import { compileTarget, TARGET_TYPES } from '@muster/targeting';
import { dict } from '@muster/values';
import { type FuzzTarget, unlessRefused } from '../target.ts';

// Short texts keep backtracking short. The master bounds that by time.
const data = dict({ os: 'Arch', n: 4, ipv4: ['10.0.0.1'], ipv6: ['fe80::1'], a: { b: ['c', { d: null }], 'e:f': {} } });
const MINIONS = ['web1', 'É😀\n'].map((id, index) => ({ id, grains: data, pillar: data, isExactOnPillar: index > 0 }));

/** Lines: a letter for the type, followed by the delimiter; the target; the definition of the nodegroup `g`. */
export const target: FuzzTarget = {
  covers: /(targeting\/src\/\w+|values\/src\/(glob|regex\/[\w-]+))\.ts$/,
  seeds: Object.entries({
    glob: 'w[a-e]?*',
    list: 'web1,db1',
    pcre: '(?i)(?P<n>w|[^\\d])+\\w{1,2}$',
    grain: 'a:b:*',
    pillar_pcre: 'os:a.*',
    ipcidr: '10.0.0.0/8',
    nodegroup: 'g\nweb1 or N@ids',
    compound: '( G@os:Arch or E@w.b ) and not S@fe80::/10',
  }).map(([type, text]) => `${String.fromCharCode(TARGET_TYPES.indexOf(type))}:\n${text}`),
  words: [
    ...[
      ' and ',
      ' or ',
      'not ',
      '( ',
      ' )',
      'G@',
      'P@',
      'I@',
      'J|@',
      'L@',
      'E@',
      'S@',
      'N@g',
      '*:',
      'a:b:',
      '[!',
      '::',
    ],
    ...[
      '(?:',
      '(?=',
      '(?<!',
      '(?>',
      '(?#',
      '(?P=n)',
      '(?x)',
      '(?a)',
      '(?ms)',
      '(?i:',
      '(?-i:',
      '*+',
      '{2,}',
      '{99999}',
    ],
    ...[
      '\\1',
      '\\b',
      '\\B',
      '\\A',
      '\\Z',
      '\\S',
      '\\x41',
      '\\u00e9',
      '\\U0001F600',
      '\\101',
      '\\N{',
      '/255.0.0.0',
      '😀',
    ],
  ],
  check(input) {
    const type = TARGET_TYPES[(input[0] ?? 0) % TARGET_TYPES.length] ?? '';
    const [delimiter, text = '', g = null] = input.toString('utf8', 1).split('\n');
    const nodegroups = dict({ g, ids: ['web1', 'db1'] });
    const compiled = unlessRefused(() => compileTarget(text, type, { delimiter, nodegroups }));
    if (!compiled) return;
    // A target that was accepted may not fail later, and keeps nothing from one minion to the next.
    const matches = () => MINIONS.map((minion) => compiled.matches(minion));
    assert.deepEqual(matches(), matches());
  },
};
