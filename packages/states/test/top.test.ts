import { dict } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { compileTop, selectFromTop } from '../src/index.ts';
import { problemsIn, treeOf } from './tree.ts';

const OPTIONS = { path: 'top.sls', top_file_merging_strategy: 'merge', env_order: [], default_top: 'base' };
const WEB = { id: 'web1', grains: dict({ os: 'Debian' }), pillar: dict({ role: 'front' }) };

async function select(files, options = {}, minion = WEB) {
  const [malformed, undecided] = [[], []];
  const selection = selectFromTop(await compileTop(treeOf(files), { ...OPTIONS, ...options }), {
    minion,
    nodegroups: dict({ webs: 'web*' }),
    environments: ['base', 'dev'],
    onMalformed: (error) => malformed.push(error.code),
    onUndecided: (target) => undecided.push(target),
  });
  return { chosen: Object.fromEntries(selection), malformed, undecided };
}

describe('matching', () => {
  test.each([
    ["'*': [a]", true],
    ['web?: [a]', true],
    ['db*: [a]', false],
    ['web1: a', true],
    ['G@os:Debian and not db*: [a]', true],
    ['I@role:back: [a]', false],
    ['os:Debian: [match: grain, a]', true],
    ['os:Debian: [a]', false],
    ['role:front: [a, match: pillar]', true],
    ['web\\d: [match: pcre, a]', true],
    ['db1,web1: [match: list, a]', true],
    ['webs: [match: nodegroup, a]', true],
  ])('%s selects web1: %s', async (entry, isSelected) => {
    expect(await select({ 'top.sls': `base:\n  ${entry}` })).toEqual({
      chosen: isSelected ? { base: ['a'] } : {},
      malformed: [],
      undecided: [],
    });
  });

  test('an item may name another environment, if that is served', async () => {
    const { chosen } = await select({ 'top.sls': "base: {'*': [a, dev: b, gone: c]}" });
    expect(chosen).toEqual({ base: ['a'], dev: ['b'] });
  });

  test('a malformed target, and one on a pillar that failed, are reported and leave the others', async () => {
    const files = { 'top.sls': "base: {'web* and': [a], 'not I@role:db': [b], '*': [c]}" };
    expect(await select(files, {}, { ...WEB, pillar: undefined })).toEqual({
      chosen: { base: ['c'] },
      malformed: ['INVALID_TARGET'],
      undecided: ['not I@role:db'],
    });
  });
});

describe('several top files', () => {
  const files = {
    'top.sls': "base: {'*': [b1]}\ndev: {'*': [d1]}\nqa: {'*': [q1]}",
    'dev:top.sls': "base: {'*': [b2]}\ndev: {'*': [d2]}",
    'qa:other.sls': '',
    'prod:top.sls': "prod: {'*': [p3]}",
  };

  test.each([
    [{}, { base: ['b1'], dev: ['d1'], qa: ['q1'], prod: ['p3'] }],
    [{ top_file_merging_strategy: 'same' }, { base: ['b1'], dev: ['d2'], qa: ['q1'], prod: ['p3'] }],
    [{ top_file_merging_strategy: 'merge_all' }, { base: ['b1', 'b2'], dev: ['d1', 'd2'], qa: ['q1'], prod: ['p3'] }],
    [
      { top_file_merging_strategy: 'merge_all', env_order: ['dev', 'base'] },
      { base: ['b2', 'b1'], dev: ['d2', 'd1'], qa: ['q1'] },
    ],
    [{ saltenv: 'dev' }, { dev: ['d2'] }],
    [{ saltenv: 'dev', state_top_saltenv: 'base' }, { dev: ['d1'] }],
    [{ path: 'absent.sls' }, {}],
  ])('with %j', async (options, expected) => {
    expect((await select(files, options)).chosen).toEqual(expected);
  });

  test('a top file may include others, even in a circle', async () => {
    const { chosen } = await select({
      'top.sls': "include: [tops.*]\nbase: {'*': [a]}",
      'tops/web.sls': 'include: [tops.web]\nbase: {web*: [b]}',
    });
    expect(chosen).toEqual({ base: ['a', 'b'] });
  });
});

test.each([
  ['[base]', 'it is not a dictionary of environments'],
  ['base: [a]', 'base is not a dictionary of targets'],
])('the top file %j is refused', async (text, reason) => {
  expect(await problemsIn(select({ 'top.sls': text }))).toEqual([
    `The top file top.sls of base cannot be used: ${reason}`,
  ]);
});
