import type { Ending, Verdict } from '@muster/client';
import { float, type Plain, toValue } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { type Asked, grouped, groupedSections } from '../src/output/grouped.ts';
import { planSections } from '../src/output/plan.ts';
import { PLAIN_STYLE } from '../src/output/style.ts';

function returned(id: string, value: Plain, retcode = 0, out?: string): Verdict {
  const result = { return: toValue(value), retcode, success: retcode === 0, out };
  return { id, outcome: retcode === 0 ? 'returned' : 'failed', result };
}

const silent = (id: string, outcome: Ending): Verdict => ({ id, outcome });

type State = { result: boolean | null; [field: string]: Plain };
let calls = 0;

/** Every run has times and numbers of its own. States are named `MODULE ID`. */
function run(id: string, states: Record<string, State>): Verdict {
  const entries = Object.entries(states).map(([title, fields]) => {
    const [module, name] = title.split(' ');
    const passing = { start_time: `10:00:${calls}`, duration: calls + 0.5, __run_num__: calls++ };
    return [`${module}_|-${name}_|-${name}_|-run`, { comment: '', changes: {}, ...passing, ...fields }];
  });
  const hasFailed = Object.values(states).some(({ result }) => result === false);
  return returned(id, Object.fromEntries(entries), hasFailed ? 2 : 0, 'highstate');
}

const CLEAN = { result: true };
const sections = (verdicts: Verdict[], asked?: Asked): string[] => [...groupedSections(verdicts, PLAIN_STYLE, asked)];
const headings = (texts: string[]): string[] => texts.map((text) => text.split('\n')[0] ?? '');

describe('--out=grouped', () => {
  it('prints each result once, rarest last, in an order that does not depend on arrival', () => {
    const verdicts = [
      returned('z', 'odd'),
      returned('web2', { b: 2, a: [1] }),
      silent('gone2', 'not_connected'),
      returned('db', 'odd', 3),
      silent('late', 'running'),
      returned('web1', { a: [1], b: 2 }),
      silent('gone1', 'not_connected'),
      returned('web3', { a: [1], b: 2 }),
    ];
    expect(sections(verdicts)).toEqual([
      'web1, web2, web3 (3 minions):\n    ----------\n    a:\n        - 1\n    b:\n        2',
      'gone1, gone2 (2 minions):\n    Minion did not return. [Not connected]',
      'db (failed, return code 3):\n    odd',
      'late:\n    Minion did not return. [Still running]',
      'z:\n    odd',
    ]);
    expect(sections(verdicts.toReversed())).toEqual(sections(verdicts));
  });

  it('tells types apart, and shows what differs where the usual layout would not', () => {
    const values = [true, 1, '1', float(1), { a: 1 }, { a: '1' }, '', {}, ['a,b'], ['a', 'b']];
    const bodies = sections(values.map((value, index) => returned(`m${index}`, value))).map((text) => text.slice(8));
    expect(bodies).toEqual(['True', '1', "'1'", '1.0', "{'a': 1}", "{'a': '1'}", "''", '{}', '- a,b', '- a\n    - b']);
  });

  it('ignores the pid of a command that has ended, and no other', () => {
    const command = (pid: number, retcode: number | null): Plain => ({ pid, retcode, stdout: '', stderr: '' });
    expect(sections([returned('a', command(1, 0)), returned('b', command(2, 0))])).toHaveLength(1);
    expect(sections([returned('a', command(1, null)), returned('b', command(2, null))])).toHaveLength(2);
    expect(sections([returned('a', { pid: 1, duration: 1 }), returned('b', { pid: 1, duration: 2 })])).toHaveLength(2);
  });

  it('groups state runs whatever their times and pids, and ends with a line for each minion', () => {
    const ran = (pid: number): State => ({ result: true, changes: { pid, retcode: 0, stdout: 'hi' } });
    const texts = sections([
      silent('away', 'not_connected'),
      returned('broken', ['No such SLS'], 1, 'highstate'),
      run('db', { 'file a': { result: false }, 'cmd b': ran(7) }),
      run('idle', { 'file a': CLEAN }),
      silent('slow', 'running'),
      silent('next', 'not_started'),
      run('web1', { 'file a': CLEAN, 'cmd b': ran(8) }),
      run('web2', { 'cmd b': ran(9), 'file a': CLEAN }),
    ]);
    expect(texts[0]).toMatch(/^web1, web2 \(2 minions\):/);
    expect(texts.join()).not.toMatch(/pid|Started:|Duration:|dry run/i);
    expect(texts.at(-1)?.split('\n')).toEqual([
      '8 minions: 1 ok, 2 changed, 1 spared, 2 failed, 1 no return, 1 absent',
      'idle    ok         1 state',
      'web1    changed    2 states, 1 changed',
      'web2    changed    2 states, 1 changed',
      'next    spared     Not started',
      'broken  failed     no results of states',
      'db      failed     2 states, 1 failed, 1 changed',
      'slow    no return  Still running',
      'away    absent     Not connected',
    ]);
  });

  it('marks a dry run, by its results or by its call, and reads previews under both keys', () => {
    const pending = [
      run('a', { 'user x': { result: null, pchanges: { shell: 'zsh' } } }),
      run('b', { 'user x': { result: null, changes: { shell: 'ksh' } } }),
    ];
    expect(headings(sections(pending))).toEqual([
      'a (dry run):',
      'b (dry run):',
      'Dry run on 2 minions: 2 would change',
    ]);
    expect(sections(pending).join()).toMatch(/zsh.*ksh/s);
    expect(sections([run('a', { 'file x': CLEAN })], { isDryRun: true }).at(-1)).toMatch(/^Dry run on 1 minion: 1 ok/);
    const heldBack = run('a', { 'file x': { result: null, comment: 'Not run, because of its conditions' } });
    expect(sections([heldBack]).at(-1)).toMatch(/^1 minion: 1 ok/);
  });

  it('shows a long run that is mostly like an earlier one as its differences', () => {
    const common = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`file s${index}`, CLEAN]));
    const usual = { ...common, 'file only-usual': CLEAN };
    const odd = run('odd', { ...common, 'file s3': { result: false, comment: 'No space' } });
    const [first = '', second = ''] = sections([run('a', usual), run('b', usual), odd]);
    expect(first.match(/ID: /g)).toHaveLength(31);
    expect(second.match(/ID: .*/g)).toEqual(['ID: s3']);
    expect(second).toContain('    29 states as on a, and 1 of its own.\n    Without file.run only-usual\n');
  });

  it('keeps control characters from the terminal', () => {
    const text = sections([run('a\x1b[2J\nb', { 'file \x07': { result: false, comment: '\x1b[31m' } })]).join('\n');
    expect(text).not.toMatch(/[^\P{Cc}\n]/u);
    expect(text).toContain('a?[2J\\nb  failed');
  });

  it('leaves data that is not by minion to the usual layout', () => {
    expect(grouped(['a', 'b'], PLAIN_STYLE)).toBe('- a\n- b');
  });
});

describe('a plan', () => {
  const edit = { result: null, changes: { diff: '+Port 22' } };
  const verdicts = [
    silent('away', 'not_connected'),
    run('bad', { 'file conf': edit, 'pkg x': { result: false, comment: 'No such package' } }),
    returned('broken', ['No such SLS'], 1, 'highstate'),
    run('db', {
      'cmd init': { result: null },
      'pip lib': { result: null, pchanges: { lib: '???' } },
      'file link': { result: null },
    }),
    run('done1', { 'file conf': CLEAN }),
    run('done2', { 'file other': CLEAN }),
    run('web1', { 'file conf': edit, 'file idle1': CLEAN }),
    run('web2', { 'file conf': edit, 'file idle2': CLEAN }),
  ];
  const texts = [...planSections(verdicts, { ...PLAIN_STYLE, states: { ...PLAIN_STYLE.states, layout: 'terse' } })];

  it('groups by pending changes alone, and then names those that it leaves out', () => {
    expect(headings(texts)).toEqual([
      'web1, web2 (2 minions, 1 state would change):',
      'db (3 states would change):',
      'done1, done2 (2 minions):',
      'bad (the dry run failed, not part of the plan):',
      'broken (the dry run failed, not part of the plan):',
      'away (not part of the plan):',
      'This plan cannot foresee:',
      'Dry run on 8 minions: 3 would change, 2 with nothing to change, 2 failed, 1 did not return',
    ]);
    expect(texts.join().match(/Port 22|idle|No such \w+/g)).toEqual(['Port 22', 'No such package', 'No such SLS']);
  });

  it('names the states whose effects are unknown', () => {
    expect(texts.at(-2)).toMatch(
      /command.*\n +cmd.run init\n.*\?\?\?.*\n +pip.run lib\n.*later states.*\n +file.run link$/,
    );
  });
});
