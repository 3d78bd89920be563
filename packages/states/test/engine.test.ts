import { describe, expect, test } from 'vitest';
import { FakeHost, run } from './host.ts';
import { problemsIn } from './tree.ts';

describe('requisites', () => {
  test.each([
    ['require', 'same', 'same', 'changed'],
    ['require', 'change', 'fail', 'held'],
    ['require_any', 'same', 'fail', 'changed'],
    ['require_any', 'fail', 'fail', 'held'],
    ['watch', 'change', 'fail', 'held'],
    ['watch_any', 'change', 'fail', 'changed'],
    ['onchanges', 'same', 'same', 'skipped'],
    ['onchanges', 'same', 'change', 'changed'],
    ['onchanges', 'same', 'fail', 'skipped'],
    ['onchanges_any', 'change', 'fail', 'changed'],
    ['onfail', 'same', 'change', 'skipped'],
    ['onfail', 'same', 'fail', 'changed'],
    ['onfail_any', 'throw', 'same', 'changed'],
    ['onfail_all', 'same', 'fail', 'skipped'],
    ['onfail_all', 'fail', 'fail', 'changed'],
  ])('with %s on states that are %s and %s, a state is %s', async (kind, a, b, expected) => {
    const { verdicts, host } = await run(`x: {m.change: [${kind}: [a, b]]}\na: m.${a}\nb: m.${b}`);
    expect(verdicts).toMatch(new RegExp(`^a:\\w+ b:\\w+ x:${expected}$`));
    expect(host.log.includes('x')).toBe(expected === 'changed');
  });

  test.each([
    [
      'a failure passes down a chain',
      'a: m.fail\nb: {m.same: [require: [a]]}\nc: {m.same: [require: [b]]}\nd: m.same',
      'a:failed b:held c:held d:same',
    ],
    ['a requisite beats order', 'a: {m.same: [order: 1, require: [b]]}\nb: {m.same: [order: last]}', 'b:same a:same'],
    [
      'a requisite that names nothing fails its state alone',
      'a: {m.change: [require: [gone]]}\nb: m.same',
      'a:failed b:same',
    ],
    [
      'a file without states may be required',
      { 'main.sls': 'include: [e]\na: {m.same: [require: [sls: e]]}', 'e.sls': '' },
      'a:same',
    ],
    [
      'a prereq runs before a target that will change',
      'a: m.change\nb: {m.change: [prereq: [a]]}',
      'b:changed a:changed',
    ],
    ['a prereq is skipped if its target will not', 'a: m.same\nb: {m.change: [prereq: [a]]}', 'b:skipped a:same'],
    ['a prereq that fails holds its target', 'a: m.change\nb: {m.fail: [prereq: [a]]}', 'b:failed a:held'],
    ['an unknown function fails its state alone', 'a: m.gone\nb: m.same', 'a:failed b:same'],
  ])('%s', async (_, sls, expected) => {
    expect((await run(sls)).verdicts).toBe(expected);
  });

  test.each(['require', 'watch'])('a %s beside the state has no effect, and the state says so', async (kind) => {
    const { verdicts, results } = await run(`a: {${kind}: [m: b, sls: gone], m.change: []}\nb: m.fail`);
    expect(verdicts).toBe('a:changed b:failed');
    expect(results.a.warnings).toEqual([expect.stringContaining(`The ${kind} beside m.change has no effect`)]);
  });

  test('the look at the target of a prereq changes nothing', async () => {
    expect((await run('a: m.change\nb: {m.change: [prereq: [a]]}')).host.log).toEqual(['b', 'a']);
  });

  test.each([
    ['a: {m.same: [require: [b]]}\nb: {m.same: [watch: [a]]}', "'a' in SLS 'main' -> 'b' in SLS 'main' -> 'a'"],
    ['a: {m.same: [require: [a]]}', 'form a cycle'],
    ['a: {m.same: [umask: 99]}', 'Invalid umask: 99'],
  ])('%j is refused before anything runs', async (sls, problem) => {
    const host = new FakeHost();
    expect(await problemsIn(run(`first: m.change\n${sls}`, {}, host))).toEqual([expect.stringContaining(problem)]);
    expect(host.log).toEqual([]);
  });
});

describe('watch and listen', () => {
  test.each([
    [
      'a watch reacts at once',
      'a: m.change\ns: {m.service: [watch: [a]]}\nz: m.change',
      ['a', 's reacts to m: a', 'z'],
    ],
    ['a watch needs a change', 'a: m.same\ns: {m.service: [watch: [a]]}', []],
    ['a change of its own stands in for the reaction', 'a: m.change\ns: {m.start: [watch: [a]]}', ['a', 's']],
    ['a condition also stops the reaction', 'a: m.change\ns: {m.service: [watch: [a], onlyif: exit 1]}', ['a']],
    [
      'a listener reacts once, at the end',
      's: {m.service: [listen: [a, b]]}\na: m.change\nb: m.change\nz: m.change',
      ['a', 'b', 'z', 's reacts to m: a, m: b'],
    ],
    [
      'listen_in does the same',
      's: m.service\na: {m.change: [listen_in: [s]]}\nz: m.change',
      ['a', 'z', 's reacts to m: a'],
    ],
    ['a listener needs a change', 's: {m.service: [listen: [a]]}\na: m.same', []],
  ])('%s', async (_, sls, log) => {
    expect((await run(sls)).host.log).toEqual(log);
  });

  test.each([
    ['s: {m.service: [listen: [a]]}\na: m.change', 's:same a:changed listener_s:changed'],
    ['s: {m.same: [listen: [a]]}\na: m.change', 's:same a:changed listener_s:failed'],
    ['s: {m.service: [listen: [m: gone]]}', 's:same listen_gone:failed'],
  ])('%j is reported as %s', async (sls, expected) => {
    expect((await run(sls)).verdicts).toBe(expected);
  });
});

test.each([
  [{}, '', 'a:failed b:changed'],
  [{}, 'failhard: true', 'a:failed'],
  [{ failhard: true }, '', 'a:failed'],
  [{ failhard: true }, 'failhard: false', 'a:failed b:changed'],
  [{ failhard: true, test: true }, '', 'a:failed b:pending'],
])('failhard: a run with %j and a state with "%s" gives %s', async (options, own, expected) => {
  expect((await run(`a: {m.fail: [${own}]}\nb: m.change`, options)).verdicts).toBe(expected);
});

describe('conditions', () => {
  test.each([
    ['onlyif: exit 0', true],
    ['onlyif: exit 1', false],
    ['onlyif: [exit 0, exit 1]', false],
    ['onlyif: false', false],
    ['onlyif: []', true],
    ['unless: exit 0', false],
    ['unless: exit 2', true],
    ['unless: [exit 0, exit 1]', true],
    ['unless: [exit 0, true]', false],
    ['unless: []', true],
    ['onlyif: exit 0, unless: exit 0', false],
    ['onlyif: [{fun: echo, args: [1]}]', true],
    ["onlyif: [{fun: echo, args: ['']}]", false],
    ['onlyif: [{fun: broken, args: [1]}]', false],
    ["unless: [{fun: echo, args: [{a: {b: 0}}], get_return: 'a:b'}]", true],
    ['creates: /there', false],
    ['creates: [/there, /absent]', true],
  ])('with %s, the state runs: %s', async (condition, runs) => {
    const { verdicts, host } = await run(`a: {m.change: [${condition}]}`);
    expect([verdicts, host.log]).toEqual(runs ? ['a:changed', ['a']] : ['a:skipped', []]);
  });

  test('no command runs after the one that decides', async () => {
    const { host } = await run('a: {m.change: [onlyif: [exit 0, exit 1, exit 2], unless: exit 3]}');
    expect(host.commands).toEqual(['exit 0', 'exit 1']);
  });

  test.each(['onlyif', 'unless'])('an %s that cannot be started stops the state, with a warning', async (kind) => {
    const { results, host } = await run(`a: {m.change: [${kind}: unstartable]}`);
    expect([results.a.warnings, host.log]).toEqual([[`The ${kind} command could not be started: no such user`], []]);
  });

  test.each([
    ['m.change: [check_cmd: [exit 0, exit 1]]', 'a:failed'],
    ['m.fail: [check_cmd: exit 0]', 'a:same'],
    ['m.change: [onlyif: [args: [1]]]', 'a:failed'],
  ])('%s gives %s', async (state, expected) => {
    expect((await run(`a: {${state}}`)).verdicts).toBe(expected);
  });
});

describe('retry', () => {
  test.each([
    ['after: 0, retry: true', true, 1, []],
    ['after: 9, retry: true', false, 2, [30_000]],
    ['after: 9, retry: false', false, 1, []],
    ['after: 2, retry: {attempts: 5, interval: 2}', true, 3, [2000, 2000]],
    ["after: 9, retry: {attempts: '3', interval: '0.5'}", false, 3, [500, 500]],
    ['after: 0, retry: {until: false, interval: 1}', true, 2, [1000]],
    ['after: 0, retry: {attempts: many}', false, 0, []],
  ])('%s ends as %s after %d attempts', async (settings, result, attempts, sleeps) => {
    const { results, host } = await run(`a: {m.flaky: [${settings}]}`);
    expect([results.a.result, host.log.length, host.sleeps]).toEqual([result, attempts, sleeps]);
  });

  test('each attempt asks the conditions again, and the comment tells of all', async () => {
    const { results, host } = await run('a: {m.throw: [onlyif: exit 0, retry: true]}');
    expect(host.commands).toEqual(['exit 0', 'exit 0']);
    expect(results.a.comment).toBe('Attempt 1 failed: m.throw: broke\nm.throw: broke');
  });
});

describe('a dry run', () => {
  test.each([
    ['a: m.change\nb: m.same\nc: m.fail\nd: m.blocked', 'a:pending b:same c:failed d:pending'],
    ['a: m.change\nb: {m.change: [onchanges: [a]]}', 'a:pending b:pending'],
    ['a: m.change\nb: {m.change: [onfail: [a]]}', 'a:pending b:pending'],
    ['a: m.change\nb: {m.service: [watch: [a]]}', 'a:pending b:pending'],
    ['a: m.change\nb: {m.service: [listen: [a]]}', 'a:pending b:same listener_b:pending'],
    ['a: {m.change: [unless: exit 0]}', 'a:skipped'],
    ['a: {m.change: [check_cmd: exit 1]}', 'a:pending'],
    ['a: {m.fail: [retry: true]}', 'a:failed'],
  ])('of %j gives %s, and does nothing', async (sls, expected) => {
    const { verdicts, host } = await run(sls, { test: true });
    expect([verdicts, host.log, host.sleeps]).toEqual([expected, [], []]);
  });

  test('reports the changes that the real run makes', async () => {
    for (const options of [{ test: true }, {}])
      expect((await run('a: m.change', options)).results.a.changes).toEqual({ did: 'a' });
  });
});

describe('a real run', () => {
  test.each([
    ['a: m.blocked', {}, 'a:failed'],
    ['a: {m.change: [test: true]}', {}, 'a:failed'],
    ['a: m.change', { disabled: ['m.ch*'] }, 'a:failed'],
    ['a: {m.change: [onlyif: exit 0]}', { mock: true }, 'a:same'],
  ])('nothing is done for %j with %j', async (sls, options, expected) => {
    const { verdicts, host } = await run(sls, options);
    expect([verdicts, host.log, host.commands]).toEqual([expected, [], []]);
  });
});

describe('other arguments of every state', () => {
  test('the run goes on past a parallel state, but what requires it waits', async () => {
    const { verdicts } = await run('a: {m.wait: [parallel: true]}\nb: m.release\nc: {m.change: [onchanges: [a]]}');
    expect(verdicts).toBe('a:changed b:changed c:changed');
  });

  test('a umask holds for its state alone', async () => {
    expect((await run('a: {m.umask: [umask: 077]}\nb: m.umask')).host.log).toEqual(['77', '22']);
  });

  test('a slot is filled before the state sees it', async () => {
    expect((await run('a: {m.change: [name: "__slot__:salt:echo(/srv) ~ /www"]}')).host.log).toEqual(['/srv/www']);
  });

  test('no_log leaves only the shape of a result', async () => {
    const { results } = await run('a: {m.change: [name: hunter2, no_log: true]}');
    expect(results.a).toMatchObject({ result: true, changes: { did: '**********' } });
    expect(JSON.stringify(results)).not.toContain('hunter2');
  });

  test('an argument that nothing takes is a warning', async () => {
    const { results } = await run('a: {m.same: [colour: red]}');
    expect(results.a).toMatchObject({
      result: true,
      warnings: ["m.same has no argument 'colour', which was ignored."],
    });
  });
});
