import { callFunction, defineFunction, documentationOf } from '@muster/runtime';
import { t } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { builtinTables, quickTables } from '../src/index.ts';
import { TestMinion } from './support.ts';

describe('runJobCall', () => {
  it.each([
    [['test.ping'], 0, undefined, true],
    [['test.false'], 0, undefined, false],
    [['test.retcode', '3'], 3, undefined, true],
    [['test.echo', '{result: false}'], 1, undefined, expect.any(Map)],
    [['test.echo', '{success: 0}'], 1, undefined, expect.any(Map)],
    [['test.echo', '{result: true, retcode: 3}'], 0, undefined, expect.any(Map)],
    [['test.cross_test', 'test.retcode'], 0, undefined, true],
    [['tset.ping'], 1, 'unknown_function', "'tset.ping' is not available. Did you mean test.ping?"],
    [['no.such'], 1, 'unknown_function', "'no.such' is not available."],
    [['test.echo'], 1, 'invalid_arguments', expect.stringContaining('argument text is required')],
    [['test.echo', 'a', 'culprit=1'], 1, 'invalid_arguments', expect.stringContaining('culprit')],
    [['test.exception', 'boom'], 1, 'error', expect.stringContaining('boom')],
    [['test.cross_test', 'no.such'], 1, 'error', expect.stringContaining("'no.such' is not available.")],
  ])('%j ends with code %i', async ([fun = '', ...words], retcode, problem, value) => {
    const result = await new TestMinion().job(fun, ...words);
    expect(result).toMatchObject({ return: value, retcode, success: retcode === 0 });
    expect(result.problem).toBe(problem);
  });

  it('keeps the return codes of concurrent calls apart', async () => {
    const minion = new TestMinion();
    const results = await Promise.all([minion.job('cmd.run', 'exit 4'), minion.job('cmd.run', 'true')]);
    expect(results.map(({ retcode }) => retcode)).toEqual([4, 0]);
  });
});

it('callFunction throws what goes wrong', async () => {
  const call = callFunction(new TestMinion(), 'no.such', { args: [], kwargs: new Map() });
  await expect(call).rejects.toMatchObject({ code: 'UNKNOWN_FUNCTION' });
});

it('the quick table has exactly the functions that are marked quick', () => {
  const marked = [...builtinTables().functions.values()].filter(({ quick }) => quick).map(({ name }) => name);
  expect([...quickTables().functions.keys()].sort()).toEqual(marked.sort());
});

it('documentationOf shows the signature, the arguments and an example', () => {
  const row = defineFunction({
    name: 'demo.greet',
    summary: 'Greet someone.',
    example: 'Ada',
    params: { who: t.text.about('A name.'), times: t.int.default(1) },
    options: { loud: t.boolean.optional() },
    run: () => null,
  });
  expect(documentationOf(row)).toBe(`Greet someone.

demo.greet(who, times=1, *, loud=None)

Arguments:
    who (text): A name.
    times (a whole number)
    loud (True or False)

CLI Example:

    salt '*' demo.greet Ada`);
});
