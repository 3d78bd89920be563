import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { findUser } from '@muster/host';
import { callFunction } from '@muster/runtime';
import { describe, expect, it } from 'vitest';
import { isAlive } from '../../../../test/support/signals.ts';
import { isRoot, killAfterTest, plain, TestMinion } from '../../test/support.ts';

const all = (retcode: number | null, stdout: string, stderr = ''): unknown => ({
  pid: expect.any(Number),
  retcode,
  stdout,
  stderr,
});

it.each<[call: string[], returned: unknown, retcode?: number]>([
  [['run', 'true'], ''],
  [['run', '16:10 2>&1 | grep -o 16:10'], '16:10'],
  [['run', '[ -d / ]'], ''],
  [['run', '[printf, "%s|", "a b", $HOME]'], 'a b|$HOME|'],
  [['run', 'echo 1; echo 2 >&2; echo 3; exit 3'], '1\n2\n3', 3],
  [['run', 'echo 1; echo 2 >&2', 'redirect_stderr=False'], '1'],
  [['run', 'echo "a  b" | cat', 'python_shell=False'], 'a  b | cat'],
  [['run', 'pwd', '/usr'], '/usr'],
  [['run', 'cat', 'stdin=a\\nb'], 'a\nb'],
  [['run', 'cat', 'stdin=a\\nb', 'stdin_raw_newlines=True'], 'a\\nb'],
  [['run', 'cat', 'stdin=007'], '007'],
  [['run', 'echo $A $B', 'env=[{A: 1}, {B: two}]'], '1 two'],
  [['run', '[env]', 'clean_env=True', 'env={A: 1}', 'reset_system_locale=False'], 'A=1'],
  [['run', 'echo $LC_TIME $LC_NUMERIC', 'env={LC_TIME: POSIX}'], 'POSIX C'],
  [['run', 'echo $PATH | cut -d: -f1', 'prepend_path=/first'], '/first'],
  [['run', 'umask', 'umask=027'], '0027'],
  [['run', 'echo $0', 'shell=/bin/sh'], '/bin/sh'],
  [['run', 'echo " a "', 'rstrip=False'], ' a \n'],
  [['run', "printf '\\351'", 'output_encoding=latin-1'], 'é'],
  [['run', 'echo a; exit 2', 'ignore_retcode=True'], 'a'],
  [['run', 'echo a', 'timeout=9999999999', 'runas=None', 'unknown=1'], 'a'],
  [['run_stdout', 'echo a; echo b >&2'], 'a'],
  [['run_stderr', 'echo a; echo b >&2'], 'b'],
  [['run_all', 'echo a; echo b >&2; exit 7'], all(7, 'a', 'b'), 7],
  [['run_all', 'echo a; echo b >&2', 'redirect_stderr=True'], all(0, 'a\nb')],
  [['run_all', 'echo a; echo b >&2', 'hide_output=True'], all(0, '')],
  [['run_all', 'kill -9 $$'], all(-9, ''), -9],
  [['run_all', 'echo abc; exit 1', 'success_stdout=[b]'], all(0, 'abc')],
  [['run_all', 'echo abc >&2; exit 1', 'success_stderr=x,b'], all(0, '', 'abc')],
  [['run_all', 'exec sleep 300', 'timeout=0.05'], all(1, 'Timed out after 0.05 seconds'), 1],
  [['retcode', 'exit 2', 'success_retcodes=[2, 3]'], 0],
  [['retcode', 'exit 4', 'success_retcodes=2,3'], 4, 4],
  [['exec_code', 'sh', 'echo "$1|$2"', 'args=[a b, 1]'], 'a b|1'],
  [['exec_code_all', 'sh', 'echo "$1"; exit 2', tmpdir(), 'a b'], all(2, 'a b'), 2],
  [['script', '/no/such/script'], expect.objectContaining({ retcode: 1, cache_error: true }), 1],
  [['which', 'sh'], expect.stringMatching(/^\/.*\/sh$/)],
  [['which', '/usr'], null],
  [['which_bin', '[no-such-program, /bin/sh]'], '/bin/sh'],
  [['has_exec', 'no-such-program'], false],
])('%j', async ([fun, ...words], returned, retcode = 0) => {
  const minion = new TestMinion();
  const result = await minion.job(`cmd.${fun}`, ...words);
  expect([plain(result.return), result.retcode]).toEqual([returned, retcode]);
});

it.each([
  [['run', 'true', 'cwd=relative'], 'not an absolute path'],
  [['run', 'true', 'cwd=/no/such'], '/no/such does not exist'],
  [['run', 'true', 'shell=/no/such'], 'the shell /no/such'],
  [['run', 'true', 'runas=no-such-user'], "no user 'no-such-user'"],
  [['run', 'true', 'group=no-such-group'], "no group 'no-such-group'"],
  [['run', 'true', 'umask=99'], 'umask must be up to three octal digits'],
  [['run', 'true', 'env=A=1'], 'env must be a dictionary'],
  [['run', 'true', 'timeout=-1'], 'timeout must be a number of seconds'],
  [['run', 'true', 'template=mako'], 'mako is not supported'],
  [['run', 'no-such-program', 'python_shell=False'], 'cannot run no-such-program'],
  [['run', 'echo "a', 'python_shell=False'], 'not closed'],
  [['run', 'exit 2', 'raise_err=True'], 'status 2'],
  [['run_chroot', '/no/such', 'true'], '/no/such is not'],
])('%j is refused', async ([fun, ...words], reason) => {
  expect(await new TestMinion().job(`cmd.${fun}`, ...words)).toMatchObject({
    return: expect.stringContaining(reason),
    retcode: 1,
  });
});

it('uses no shell for a template, unless it calls cmd.shell', async () => {
  const call = (fun: string): unknown =>
    callFunction(new TestMinion(), fun, { args: ['echo a | tr a b'], kwargs: new Map() });
  expect([await call('cmd.run'), await call('cmd.shell')]).toEqual(['a | tr a b', 'b']);
});

it('run_bg returns while the command runs', async () => {
  const { pid } = (await new TestMinion().returnOf('cmd.run_bg', 'exec sleep 300')) as { pid: number };
  killAfterTest(pid);
  expect(isAlive(pid)).toBe(true);
});

describe('script', () => {
  it('passes arguments as words and removes its copy', async () => {
    const minion = new TestMinion();
    writeFileSync(`${minion.folder}/s.sh`, '#!/bin/sh\nprintf "[%s]" "$@"; exit 5');
    const returned = await minion.returnOf('cmd.script', `${minion.folder}/s.sh`, 'a "b c" | $HOME', minion.folder);
    expect(returned).toEqual(all(5, '[a][b c][|][$HOME]'));
    expect(readdirSync(minion.folder).sort()).toEqual(['minion', 's.sh']);
  });

  it('keeps the copy for as long as it runs in the background', async () => {
    const minion = new TestMinion();
    writeFileSync(`${minion.folder}/s.sh`, '#!/bin/sh\necho "$0" > copy.new; mv copy.new copy');
    await minion.job('cmd.script', `file://${minion.folder}/s.sh`, `cwd=${minion.folder}`, 'bg=True');
    await expect.poll(() => existsSync(`${minion.folder}/copy`)).toBe(true);
    await expect.poll(() => existsSync(readFileSync(`${minion.folder}/copy`, 'utf8').trim())).toBe(false);
  });
});

it.runIf(isRoot)("runas takes the user's identity, home and a fresh environment", async () => {
  const { name, home, uid } = (await findUser('nobody')) ?? expect.unreachable();
  const command = 'echo $(id -u) $USER $HOME $A $VITEST >/dev/stderr';
  expect(await new TestMinion().returnOf('cmd.run', command, `runas=${name}`, 'env={A: set}')).toBe(
    `${uid} ${name} ${home} set`,
  );
});

it('commands share pipes one after another, but not with what a command left behind', async () => {
  const minion = new TestMinion();
  const pipeOf = (command: string, ...settings: string[]) =>
    minion.returnOf('cmd.run', `readlink /dev/fd/1; ${command}`, ...settings).then((text) => text.split('\n')[0]);
  const pipes = [];
  for (let count = 0; count < 8; count++) pipes.push(await pipeOf('cat', 'stdin=unread'), await pipeOf('true'));
  expect(new Set(pipes).size).toBeLessThan(pipes.length);

  // The orphan writes for as long as the tests' process lives.
  const spoiled = await pipeOf(
    `(while [ -d /proc/${process.pid} ] && echo late; do sleep 0.01; done &)`,
    'timeout=0.5',
  );
  expect(spoiled).toMatch(/^pipe:/);
  for (let count = 0; count < 8; count++) {
    expect(await pipeOf('true')).not.toBe(spoiled);
    expect(await minion.returnOf('cmd.run_all', 'echo a >/dev/stdout; echo b >/dev/stderr')).toEqual(all(0, 'a', 'b'));
  }
});

it.skipIf(isRoot)('runas takes root', async () => {
  expect(await new TestMinion().returnOf('cmd.run', 'true', 'runas=root')).toContain('only root can');
});
