import { existsSync, readFileSync } from 'node:fs';
import { builtinTables } from '@muster/modules';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type Fleet, startFleet, waitFor } from './support/fleet.ts';

const PYTHON = `
def swallows(path, **kwargs):
    """Does not look at kwargs.get('test')."""
    open(path, 'w').close()

def names_it(path, test=False):
    return 'would' if test else swallows(path)

def gets_it(path, **given):
    return 'would' if given.get('test', False) else swallows(path)

def indexes_it(path, **kwargs):
    return 'would' if kwargs['test'] else swallows(path)

def reads_opts(path, **kwargs):
    return 'would' if __opts__['test'] else swallows(path)
`;

const SCRIPT = `
import { writeFileSync } from 'node:fs';
import { defineFunction, t } from 'muster/module';
const common = { summary: 'A test.', params: { path: t.text }, keywords: true };
export default [
  defineFunction({ ...common, name: 'script.swallows', run: ({ path }) => writeFileSync(path, '') }),
  defineFunction({ ...common, name: 'script.names_it', options: { test: t.boolean }, run: () => 'would' }),
  defineFunction({ ...common, name: 'script.reads', readOnly: true, run: () => 'would' }),
];
`;

let fleet: Fleet;
let close: () => Promise<void>;
let marks = 0;
const newMark = () => fleet.path(`mark-${marks++}`);
const salt = (...words) => fleet.run('salt', '--out=json', 'a', ...words);

beforeAll(async () => {
  const files = { 'salt/_modules/snake.py': PYTHON, 'salt/_modules/script.ts': SCRIPT };
  fleet = await startFleet({ minions: ['a'], files }, (end) => {
    close = end;
  });
  await fleet.job('a', 'saltutil.sync_modules');
});
afterAll(() => close());

describe('test=True is refused where there is no dry run', () => {
  test.for([
    ['salt', (mark) => salt('cmd.run', `touch ${mark}`, 'test=True')],
    ['a quoted value', (mark) => salt('cmd.run', `touch ${mark}`, 'test="true"')],
    ['dry_run', (mark) => salt('cmd.run', `touch ${mark}`, 'dry_run=True')],
    ['a function without further keywords', (mark) => salt('file.touch', mark, 'test=True')],
    ['several functions', (mark) => salt('test.echo,cmd.run', 'hello', ',', `touch ${mark}`, 'test=True')],
    ['salt-call', (mark) => fleet.run('salt-call', '-c', fleet.path('a/etc'), 'cmd.run', `touch ${mark}`, 'test=True')],
    ['salt.cmd', (mark) => fleet.run('salt-run', 'salt.cmd', 'cmd.run', `touch ${mark}`, 'test=True')],
    ['a runner', () => fleet.run('salt-run', 'fileserver.update', 'test=True')],
    ['Python that swallows it', (mark) => salt('snake.swallows', mark, 'test=True')],
    ['Python that reads only __opts__', (mark) => salt('snake.reads_opts', mark, 'test=True')],
    ['TypeScript that swallows it', (mark) => salt('script.swallows', mark, 'test=True')],
  ])('%s', async ([, run]) => {
    const mark = newMark();
    const { code, stdout, stderr } = await run(mark);
    expect(stdout + stderr).toMatch(/has no dry run|does not take test/);
    expect(code).not.toBe(0);
    expect(existsSync(mark)).toBe(false);
  });

  test.for([
    ['a template', "{% do salt['cmd.run']('touch MARK', test=True) %}", 'has no dry run'],
    ['module.run', 'x: {module.run: [cmd.run: [touch MARK, test: True]]}', 'has no dry run'],
    ['the old module.run', 'cmd.run: {module.run: [cmd: touch MARK, test: True]}', 'has no dry run'],
    ['beside the function of module.run', 'x: {module.run: [cmd.run: [touch MARK], test: True]}', 'Nothing was called'],
    ['an argument of a state', 'touch MARK: {cmd.run: [test: True]}', 'is not run'],
  ])('%s', async ([, text, message]) => {
    const mark = newMark();
    const { a } = await fleet.job('a', 'state.template_str', text.replace('MARK', mark));
    expect(JSON.stringify(a.return)).toContain(message);
    expect([a.outcome, existsSync(mark)]).toEqual(['failed', false]);
  });

  test('an orchestration, with a wheel function', async () => {
    const mark = newMark();
    fleet.write(
      'salt/orch.sls',
      `cmd.run: {salt.function: [tgt: a, arg: [touch ${mark}], kwarg: {test: True}]}
key.delete: {salt.wheel: [match: a, test: True]}`,
    );
    const { code, stdout } = await fleet.run('salt-run', '--out=json', 'state.orch', 'orch');
    expect(stdout).toMatch(/cmd.run: has no dry run.*key.delete: does not take test/s);
    expect([code, existsSync(mark)]).toEqual([1, false]);
    expect((await fleet.job('a', 'test.ping')).a.return).toBe(true);
  });

  test('a schedule', async () => {
    const mark = newMark();
    const job = ['function=cmd.run', `job_args=[touch ${mark}]`, 'job_kwargs={test: True}', 'hours=5'];
    await salt('schedule.add', 'trial', ...job);
    await salt('schedule.run_job', 'trial');
    const { data } = await waitFor(
      () => fleet.events.find(({ tag, data }) => tag.endsWith('/ret/a') && data.schedule === 'trial'),
      () => 'the job did not return',
    );
    expect(data.return).toContain('has no dry run');
    expect(existsSync(mark)).toBe(false);
  });

  test('no built-in function that changes packages or runs commands counts as read-only', () => {
    const exempt = [...builtinTables().functions.values()].filter(({ readOnly, relays }) => readOnly || relays);
    const changing = /^(cmd|cp|event|mine)\.|^pkg\.(install|remove|purge|upgrade|(un)?hold|mod_repo|refresh_db)$/;
    expect(exempt.map(({ name }) => name).filter((name) => changing.test(name))).toEqual([]);
  });
});

describe('test=True is taken', () => {
  test.for(['snake.names_it', 'snake.gets_it', 'snake.indexes_it', 'script.names_it', 'script.reads'])(
    'by %s',
    async (fun) => {
      expect(JSON.parse((await salt(fun, newMark(), 'test=True')).stdout)).toEqual({ a: 'would' });
    },
  );

  test('by a function that only reads', async () => {
    expect(JSON.parse((await salt('test.arg', 'test=True')).stdout).a.kwargs.test).toBe(true);
    expect(JSON.parse((await salt('sys.list_functions', 'test.ping', 'test=True')).stdout).a).toEqual(['test.ping']);
  });

  test('by mount.set_fstab, which then writes nothing', async () => {
    fleet.write('fstab', '');
    const { stdout } = await salt(
      'mount.set_fstab',
      '/srv',
      '/dev/x',
      'ext4',
      `config=${fleet.path('fstab')}`,
      'test=True',
    );
    expect([JSON.parse(stdout).a, readFileSync(fleet.path('fstab'), 'utf8')]).toEqual(['new', '']);
  });

  test('and test=False asks for nothing', async () => {
    const mark = newMark();
    await salt('cmd.run', `touch ${mark}`, 'test=False');
    expect(existsSync(mark)).toBe(true);
  });
});
