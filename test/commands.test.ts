import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { plain, startFleet } from './support/fleet.ts';
import { JOURNAL } from './support/held-job.ts';
import { isAlive, signalCommand } from './support/signals.ts';

const PARENT = 'cat /proc/$PPID/comm';

describe.concurrent('commands through a daemon', () => {
  let [fleet, close] = [];
  const untilReleased = (name) => `until [ -e ${fleet.path(name)} ]; do sleep 0.05; done`;
  const resultOf = async (call, more) => {
    const { result } = (await fleet.client.run({ tgt: 'a', calls: [call], ...more })).outcomes.get('a');
    const value = plain(result.return);
    return { ...result, return: value?.pid ? { ...value, pid: 'any' } : value };
  };
  beforeAll(async () => {
    fleet = await startFleet({ minions: ['a', 'b'] }, (closer) => (close = closer));
  });
  afterAll(() => close());

  test.for([
    [{}, 'perl'],
    [{ cwd: '/usr', env: { A: 1 }, timeout: 600, stdin: 'x', shell: '/bin/sh' }, 'perl'],
    [{ template: 'jinja' }, 'node'],
    [{ env: { DB_PASSWORD: 'hunter22' } }, 'node'],
  ])('with %j a command is started by %s', async ([kwarg, parent], { expect }) => {
    expect((await resultOf({ fun: 'cmd.run', arg: [PARENT], kwarg })).return).toBe(parent);
  });

  // A job that is followed from its start runs in Node.
  test.for([
    ['run', 'pwd; env | sort; echo 1 >&2; exit 3', {}],
    ['run', 'env | sort; cat', { clean_env: true, prepend_path: '/first', stdin: 'a\\nb ', rstrip: false }],
    ['run_all', `echo a; echo b >&2; ${signalCommand('$$', 'SIGKILL')}`, {}],
    ['run_stderr', 'echo a; echo b >&2; exit 2', { success_retcodes: [2] }],
    ['retcode', 'exit 2', { ignore_retcode: true }],
    ['run', 'echo a', { hide_output: true }],
    ['run', 'exec sleep 600', { timeout: 0.1 }],
    ['run', 'true', { cwd: '/nowhere' }],
    ['run', 'true', { shell: '/etc/passwd' }],
    ['run', 'true', { test: true }],
  ])('cmd.%s %s with %j gives the same under a supervisor as in Node', async ([name, line, kwarg], { expect }) => {
    const call = { fun: `cmd.${name}`, arg: [line], kwarg };
    expect(await resultOf(call)).toEqual(await resultOf(call, { follow: true }));
  });

  test('a timeout ends the whole tree, and a signal is told from a status, while the daemon is down', async (context) => {
    const { expect, onTestFinished } = context;
    const own = await startFleet({ minions: ['a'] }, onTestFinished);
    const [pids, go] = [own.path('pids'), own.path('go')];
    const endings = ['exit 137', signalCommand('$$', 'SIGKILL')];
    const jids = [];
    for (const ending of endings)
      jids.push(
        await own.publish('a', 'cmd.retcode', `echo $$ >>${pids}; until [ -e ${go} ]; do sleep 0.05; done; ${ending}`),
      );
    const started = () => (existsSync(pids) ? readFileSync(pids, 'utf8').trim().split('\n').map(Number) : []);
    await expect.poll(started).toHaveLength(2);
    const killDaemon = signalCommand(own.minions.a.pid, 'SIGKILL');
    const arg = [`setsid sleep 600 & echo $! >>${pids}; echo $$ >>${pids}; ${killDaemon}; touch ${go}; wait`];
    const calls = [{ fun: 'cmd.retcode', arg, kwarg: { timeout: 2 } }];
    jids.push((await own.client.publish({ tgt: 'a', calls })).jid);
    await expect.poll(() => readdirSync(own.path(JOURNAL)).filter((name) => name.endsWith('.return'))).toHaveLength(3);
    await expect.poll(() => started().map(isAlive)).toEqual([false, false, false, false]);
    await own.startMinion('a');
    const returns = () => Promise.all(jids.map(async (jid) => (await own.runner('jobs.lookup_jid', jid)).a));
    await expect.poll(returns).toEqual([137, -9, 1]);
  });

  test("salt --follow prints each minion's lines as they come, and none twice", async ({ expect }) => {
    const line = `printf 'one\\033[0m\\n'; ${untilReleased('follow')}; printf two >&2; exit 3`;
    const salt = fleet.launch('salt', ['--follow', '*', 'cmd.run', line]);
    const lines = () => salt.stdout.trimEnd().split('\n').sort();
    await expect.poll(lines).toEqual(['a: one?[0m', 'b: one?[0m']);
    fleet.write('follow', '');
    const { code, stderr } = await salt.done;
    expect([code, lines()]).toEqual([1, ['a: one?[0m', 'a: two', 'b: one?[0m', 'b: two']]);
    expect(stderr).toMatch('a ended with the return code 3');
  });

  test('with a format, the lines go to standard error and the return stays whole', async ({ expect }) => {
    const salt = fleet.launch('salt', ['--follow', '--out=json', 'a', 'cmd.run', `echo one; ${untilReleased('json')}`]);
    await expect.poll(() => salt.stderr).toBe('a: one\n');
    fleet.write('json', '');
    expect(JSON.parse((await salt.done).stdout)).toEqual({ a: 'one' });
  });

  test.for([
    [['cmd.run', 'true'], 'a:\n'],
    [['cmd.run', 'echo hidden', 'hide_output=True'], 'a:\n'],
    [['cmd.retcode', 'echo hidden'], 'a:\n    0\n'],
    [['cmd.run_stdout', 'echo shown; echo hidden >&2'], 'a: shown\n'],
  ])('following %j shows no more than the return does', async ([words, stdout], { expect }) => {
    expect(await fleet.run('salt', '--follow', 'a', ...words)).toMatchObject({ code: 0, stdout, stderr: '' });
  });

  test.for([
    ['supervisor', {}],
    ['node', { template: 'jinja' }],
  ])('jobs.follow joins a job under its %s from the beginning, each time', async ([name, kwarg], { expect }) => {
    const arg = [`echo one; touch ${fleet.path(`${name}.began`)}; ${untilReleased(name)}; echo two`];
    const { jid } = await fleet.client.publish({ tgt: 'b', calls: [{ fun: 'cmd.run', arg, kwarg }] });
    await expect.poll(() => existsSync(fleet.path(`${name}.began`))).toBe(true);
    const followers = [];
    for (const _ of [1, 2]) {
      followers.push(fleet.launch('salt-run', ['jobs.follow', jid]));
      await expect.poll(() => followers.at(-1).stdout).toBe('b: one\n');
    }
    fleet.write(name, '');
    for (const { done } of followers)
      expect(await done).toMatchObject({ code: 0, stdout: 'b: one\nb: two\n', stderr: '' });
    expect((await fleet.run('salt-run', 'jobs.follow', jid)).stdout).toBe('b: one\nb: two\n');
  });
});
