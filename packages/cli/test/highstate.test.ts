import { type Plain, toValue } from '@muster/values';
import { describe, expect, it } from 'vitest';
import { highstate } from '../src/output/highstate.ts';
import { PLAIN_STYLE, type StateStyle } from '../src/output/style.ts';

function state(order: number, result: boolean | null, changes: Plain = {}): Plain {
  return { result, changes, comment: 'one\ntwo', __run_num__: order, start_time: '10:00:00.123456', duration: 400.5 };
}

const RUN = {
  'cmd_|-broken_|-broken_|-run': state(2, false),
  'test_|-steady_|-steady_|-nop': state(0, true),
  'file_|-moved_|-/link_|-symlink': state(1, true, { new: '/link' }),
  'pkg_|-planned_|-planned_|-installed': state(3, null),
};

function render(returned: Plain, states: Partial<StateStyle> = {}): string {
  return highstate(toValue({ m: returned }), { ...PLAIN_STYLE, states: { ...PLAIN_STYLE.states, ...states } });
}

describe('highstate', () => {
  it('shows a preview in pchanges as it shows one in changes', () => {
    const key = 'user_|-ann_|-ann_|-present';
    const aside = render({ [key]: { ...state(0, null), pchanges: { shell: '/bin/sh' } } });
    expect(aside).toContain('/bin/sh');
    expect(aside).toBe(render({ [key]: state(0, null, { shell: '/bin/sh' }) }));
  });

  it('shows a state in full, then the summary', () => {
    expect(render({ 'file_|-moved_|-/link_|-symlink': state(0, true, { new: '/link' }) }).split('\n')).toEqual([
      'm:',
      '----------',
      '          ID: moved',
      '    Function: file.symlink',
      '        Name: /link',
      '      Result: True',
      '     Comment: one',
      '              two',
      '     Started: 10:00:00.123456',
      '    Duration: 400.5 ms',
      '     Changes:   ',
      '              ----------',
      '              new:',
      '                  /link',
      '',
      'Summary for m',
      '------------',
      'Succeeded: 1 (changed=1)',
      'Failed:    0',
      '------------',
      'Total states run:     1',
      'Total run time: 400.500 ms',
    ]);
  });

  it.each<[Partial<StateStyle>, string[]]>([
    [{}, ['ID: steady', 'ID: moved', 'ID: broken', 'ID: planned']],
    [{ verbose: false }, ['ID: moved', 'ID: broken', 'ID: planned']],
    [{ layout: 'terse' }, ['Name: steady', 'Name: /link', 'Name: broken', 'Name: planned']],
    [{ layout: 'terse', byId: true }, ['Name: steady', 'Name: moved', 'Name: broken', 'Name: planned']],
    [{ layout: 'mixed' }, ['Name: steady', 'Name: /link', 'ID: broken', 'Name: planned']],
    [{ layout: 'changes' }, ['Name: steady', 'ID: moved', 'ID: broken', 'ID: planned']],
    [{ layout: 'filter', excluded: ['True'], terse: ['False'] }, ['Name: broken', 'ID: planned']],
  ])('chooses the detail of each state with %j, and counts them all', (style, headings) => {
    const text = render(RUN, style);
    expect(text.match(/ID: \S+|(?<=^ {2})Name: \S+/gm)).toEqual(headings);
    expect(text).toContain('Succeeded: 3 (unchanged=1, changed=1)\nFailed:    1\n');
    expect(text).toContain('Total run time:   1.602 s');
  });

  it.each<[Partial<StateStyle>, string]>([
    [
      { layout: 'terse' },
      '  Name: /link - Function: file.symlink - Result: Changed - Started: 10:00:00.123456 - Duration: 400.5 ms\n',
    ],
    [{ layout: 'terse', timings: false }, '  Name: planned - Function: pkg.installed - Result: Differs\n'],
    [{ layout: 'terse', tabular: true }, '10:00:00.123456 [  400.5 ms]        cmd.run        Failed    Name: broken\n'],
    [{ percentages: true }, 'Success %: 75.0\nFailure %: 25.0\n'],
  ])('follows %j', (style, text) => {
    expect(render(RUN, style)).toContain(text);
  });

  it.each<[Plain, string]>([
    [['no such file'], 'm:\n    Data failed to compile:\n----------\n    no such file'],
    [true, 'm:\n    True'],
    [{ os: 'Debian' }, 'm:\n    ----------\n    os:\n        Debian'],
  ])('shows %j, which is no state run', (returned, text) => {
    expect(render(returned)).toBe(text);
  });

  it('indents the state runs inside a step of an orchestration', () => {
    const step = state(0, true, { out: 'highstate', ret: { web1: RUN } });
    expect(render({ 'salt_|-deploy_|-deploy_|-state': step })).toContain('\n              Summary for web1\n');
  });
});
