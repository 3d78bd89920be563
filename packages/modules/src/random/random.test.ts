import { float, randomFor } from '@muster/values';
import { describe, expect, test } from 'vitest';
import { FileMinion } from '../../test/file-support.ts';

describe("a seed gives Python's numbers", () => {
  test.for([
    [0, 864n, 97886182231507596674690n],
    [-7, 331n, 364746508855106582524984n],
    [2n ** 70n + 5n, 478n, 1148169437043569660538027n],
    ['', 983n, 533954894924470249322362n],
    ['é'.repeat(3000), 671n, 361488043530209219106086n],
    [Buffer.from('\0a'), 347n, 248292748466792558255126n],
    [-0.1, 931n, 1034060959424150429832461n],
    [float(-1), 134n, 735227134867876636656244n],
    [float(1e300), 267n, 163826221993104534932811n],
    [true, 137n, 152587109388589910277680n],
  ] as const)('%#', ([seed, small, large]) => {
    expect([randomFor(seed).below(1000n), randomFor(seed).below(2n ** 80n)]).toEqual([small, large]);
  });

  test('and its samples', async () => {
    const minion = new FileMinion();
    const upTo = (size: number): string => JSON.stringify([...Array(size).keys()]);
    expect(await minion.returnOf('random.sample', upTo(100), '4', 'web1')).toEqual([61, 67, 84, 29]);
    expect(await minion.returnOf('random.shuffle', upTo(8), 'web1')).toEqual([7, 4, 5, 1, 2, 3, 0, 6]);
    expect(await minion.returnOf('random.seed', '0')).toMatch(/there is no number/);
  });
});

describe('loop', () => {
  const answer = { name: 'test.arg', timeout: 0 };
  test.for([
    ["m_ret['args'][0] == 'up' and len(m_ret['args']) == 2", true],
    ["m_ret['args'][1] is None and m_ret.get('other') is not True", true],
    ["'len(' in m_ret['args'] or all(m_ret['args'])", false],
    ["m_ret['typo'] != 1", false],
    ["int(m_ret['args'][0]) < 1", false],
    ["int(m_ret['args'][0]) != 0", false],
    ["int('3') * 2 == 6 and float('1.5') == 1.5", true],
  ] as const)('until %s', async ([condition, result]) => {
    const state = await new FileMinion().state('loop.until', '', { ...answer, m_args: ['up', null], condition });
    expect(state.result, state.comment).toBe(result);
  });

  test.for([
    ['data.subdict_match', 'kwargs:state:u*', true],
    ['data.subdict_match', 'kwargs:state:down', false],
    ['contains', 'kwargs', true],
    ['ne', null, true],
    ['constructor', 1, false],
  ] as const)('until_no_eval %s %s', async ([compare_operator, expected, result]) => {
    const args = { ...answer, kwargs: { state: 'up' }, compare_operator, expected };
    const state = await new FileMinion().state('loop.until_no_eval', '', args);
    expect(state.result, state.comment).toBe(result);
  });
});
