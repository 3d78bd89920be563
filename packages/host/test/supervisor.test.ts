import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'vitest';
import { until } from '../../../test/support/fleet.ts';
import { isAlive, RUN_MARK, signalCommand, signalProcess } from '../../../test/support/signals.ts';
import { DEFAULT_OUTPUT_LIMIT } from '../src/processes/capture.ts';
import { runProcess } from '../src/processes/run-process.ts';
import { readReport, Supervisor } from '../src/processes/supervisor.ts';
import { SUPERVISOR_SCRIPT } from '../src/processes/supervisor-script.ts';

const env = { PATH: '/usr/bin:/bin', [RUN_MARK]: '1', 'odd name': "a='b'\n$c é", EMPTY: '', PERL5OPT: '-Mnone' };
const seen = ({ pid, stdout, stderr, ...rest }) => ({
  ...rest,
  stdout: stdout.toString('latin1'),
  stderr: stderr.toString('latin1'),
});

/** Its deputy only saves what it is given. */
function supervise({ onTestFinished }, line, more = {}, deputyLine = 'cat >report') {
  const root = mkdtempSync(join(tmpdir(), 'muster-supervisor-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const path = (name) => join(root, name);
  const command = { argv: ['/bin/sh', '-c', line], env, folders: [root], mergeStderr: false, ...more };
  const deputy = { argv: ['/bin/sh', '-c', deputyLine], env, folders: [root], note: Buffer.from('a note') };
  writeFileSync(path('wanted'), '');
  const supervisor = Supervisor.start(env);
  const exit = once(supervisor.child, 'exit');
  const run = (order) => supervisor.run(order, { ...deputy, watchedIf: path('watched'), wantedIf: path('wanted') });
  const report = run(command);
  async function deputysReport() {
    await exit;
    let note = '';
    const result = await readReport(createReadStream(path('report')), { onNote: (bytes) => (note += bytes) });
    return { ...result, note };
  }
  return { supervisor, command, report, exit, path, deputysReport, run };
}

/** On a busy machine a supervisor may rightly end, since it cannot tell in time that it is alone. */
function standingBy(context) {
  return until('a supervisor stands by', async () => {
    const more = { env: { ...env, EXTRA: 'old' }, stdin: 'old', mergeStderr: true };
    const parts = supervise(context, 'echo old; exit 3', more);
    await parts.report;
    return (await parts.supervisor.confirm()) && parts;
  });
}

describe.concurrent('a supervisor', () => {
  it("passes Perl's strict checks", ({ expect }) => {
    const check = ['-c', '-Mstrict', '-Mwarnings=FATAL,all', '-e', SUPERVISOR_SCRIPT];
    expect(() => execFileSync('perl', check, { stdio: 'pipe' })).not.toThrow();
  });

  it.for([
    ['echo a; echo b >&2; exit 137', {}, { retcode: 137, stdout: 'a\n', stderr: 'b\n' }],
    [signalCommand('$$', 'SIGKILL'), {}, { retcode: -9 }],
    [signalCommand('$$', 'SIGPIPE'), {}, { retcode: -13 }],
    ['echo 1 >/dev/stderr; echo 2 >/dev/stdout; echo 3 >&2', { mergeStderr: true }, { stdout: '1\n2\n3\n' }],
    ["printf '\\0\\377\\r\\n'", {}, { stdout: '\0\xff\r\n' }],
    ['cat /dev/stdin', { stdin: 'é\n'.repeat(50_000) }, { retcode: 0 }],
    ['exec <&-; echo unread', { stdin: 'x'.repeat(1_000_000) }, { stdout: 'unread\n' }],
    ['readlink /proc/self/fd/0 | cut -c1-4', { stdin: '' }, { stdout: 'pipe\n' }],
    ['readlink /proc/self/fd/0; ls /proc/self/fd', {}, { retcode: 0 }],
    ['grep -E "^(SigIgn|SigBlk|Umask)" /proc/self/status', {}, { retcode: 0 }],
    ['cat /proc/$$/environ; pwd', {}, { retcode: 0 }],
    ['exec >&- 2>&-; sleep 0.1; exit 4', {}, { retcode: 4 }],
    ['(sleep 0.1; echo late) & echo early', {}, { stdout: 'early\nlate\n' }],
  ])('gives what a direct run gives for %s', async ([line, more, expected], context) => {
    const { supervisor, command, report, exit, path } = supervise(context, line, more);
    const direct = await runProcess({ ...command, cwd: path('') });
    context.expect(seen(await report)).toEqual({ ...seen(direct), ...expected });
    await supervisor.confirm();
    supervisor.dismiss();
    context.expect([await exit, existsSync(path('report'))]).toEqual([[0, null], false]);
  });

  it.for([
    ['a missing program', { argv: ['/nowhere/sh'] }],
    ['a missing folder', { folders: ['/nowhere'] }],
    ['an argument that is too long', { argv: ['/bin/echo', 'x'.repeat(200_000)] }],
  ])('says that nothing started for %s', async ([, more], context) => {
    context.expect(await supervise(context, '', more).report).toBe('unstarted');
  });

  it('starts nothing if its starter ends before the order is whole', async ({ expect }) => {
    const { child } = Supervisor.start(env);
    child.stdin.end(Buffer.from([0, 0, 1, 0, 0, 0]));
    expect(await readReport(child.stdout)).toBe('unstarted');
  });

  it('lets what a command leaves behind go on writing', async (context) => {
    const line = '(until [ -e go ]; do sleep 0.05; done; echo a; echo b >&2; touch survived) & echo started';
    const { supervisor, report, exit, path } = supervise(context, line);
    context.expect(seen(await report).stdout).toBe('started\n');
    context.expect(await supervisor.confirm()).toBe(false);
    await exit;
    writeFileSync(path('go'), '');
    await context.expect.poll(() => existsSync(path('survived'))).toBe(true);
  });

  it.for([
    ['a quiet process', 'until [ -e go ]; do sleep 0.05; done >/dev/null 2>&1 &'],
    [
      'a process group of its own',
      `perl -e 'setpgrp; select undef, undef, undef, 0.05 until -e "go"' >/dev/null 2>&1 &`,
    ],
    ['a process that keeps changing its pid', `perl -e 'until (-e "go") { exit if fork }' >/dev/null 2>&1 &`],
  ])('takes no further order after a command that leaves %s', async ([, line], context) => {
    const { supervisor, report, path } = supervise(context, line);
    await report;
    const staysOn = await supervisor.confirm();
    writeFileSync(path('go'), '');
    context.expect(staysOn).toBe(false);
    await context.expect.poll(() => spawnSync('pgrep', ['-s', `${supervisor.pid}`, '-r', 'RSD']).status).toBe(1);
  });

  it('keeps nothing of one order for the next', async (context) => {
    const { supervisor, command, run, deputysReport } = await standingBy(context);
    const line = 'echo "[$EXTRA]" $(cat; ls /proc/self/fd); echo b >&2';
    const next = { ...command, argv: ['/bin/sh', '-c', line], env, stdin: undefined, mergeStderr: false };
    const expected = { ...seen(await runProcess({ ...next, cwd: '/' })), retcode: 0, stderr: 'b\n' };
    context.expect(seen(await run(next))).toEqual(expected);
    supervisor.dismiss();
    context.expect(seen(await deputysReport())).toEqual({ ...expected, note: 'a note' });
  });

  it.for([
    ['has gone', (supervisor) => supervisor.dismiss()],
    ['never answers', () => {}],
  ])('gives the report to a deputy if its starter %s', async ([, leave], context) => {
    const { supervisor, deputysReport } = supervise(context, 'echo a; exit 3');
    leave(supervisor);
    context.expect(seen(await deputysReport())).toMatchObject({ note: 'a note', stdout: 'a\n', retcode: 3 });
  });

  it('cuts each stream at the limit, and gives so large a report only to the deputy', async (context) => {
    const { report, deputysReport } = supervise(context, `head -c ${DEFAULT_OUTPUT_LIMIT + 1} /dev/zero; echo b >&2`);
    const { stdout, stderr, truncated, retcode } = await deputysReport();
    context.expect([stdout.length, `${stderr}`, truncated, retcode]).toEqual([DEFAULT_OUTPUT_LIMIT, 'b\n', true, 0]);
    context.expect(await report).toBe(undefined);
  });

  it('keeps the timeout of a command that never stops printing, and leaves it for the deputy to kill', async (context) => {
    const { deputysReport } = supervise(context, 'exec yes', { timeoutMs: 100 });
    const { timedOut, pid } = await deputysReport();
    signalProcess(pid, 'SIGKILL');
    context.expect(timedOut).toBe(true);
  });

  it('starts a deputy again that has failed, and then kills a command that timed out itself', async (context) => {
    const failingOnce = '[ -e tried ] && exec cat >report; touch tried; exit 1';
    const { deputysReport } = supervise(context, 'exec sleep 600', { timeoutMs: 10 }, failingOnce);
    const { timedOut, pid } = await deputysReport();
    context.expect([timedOut, isAlive(pid)]).toEqual([true, false]);
  });

  it('gives a watcher the output so far while the command runs', async (context) => {
    const { path, deputysReport } = supervise(context, 'echo before; until [ -e go ]; do sleep 0.05; done; echo after');
    writeFileSync(path('watched'), '');
    await context.expect
      .poll(() => existsSync(path('report')) && readFileSync(path('report'), 'latin1'))
      .toMatch('before');
    writeFileSync(path('go'), '');
    context.expect(seen(await deputysReport()).stdout).toBe('before\nafter\n');
  });
});
