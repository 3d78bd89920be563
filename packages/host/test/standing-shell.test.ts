import { existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { RUN_MARK, signalCommand } from '../../../test/support/signals.ts';
import { runProcess } from '../src/processes/run-process.ts';
import { ConditionRunner } from '../src/processes/standing-shell.ts';

const PATH = '/usr/bin:/bin';
const spec = (command, more = {}) => ({
  argv: ['/bin/sh', '-c', command],
  cwd: '/usr',
  env: { PATH, [RUN_MARK]: '1', ODD: "a 'b'\n$c é" },
  mergeStderr: true,
  ...more,
});
const seen = ({ retcode, stdout }) => [retcode, stdout.toString()];

function newRunner() {
  const runner = new ConditionRunner({ runProcess });
  onTestFinished(async () => void (await runner.retire()));
  return runner;
}

/** The result of a second run, which is the first that a standing shell may start. */
async function repeated(given) {
  const runner = newRunner();
  await runner.run(given);
  return runner.run(given);
}

it.each([
  'exit 3',
  'env | grep -v ^_= | sort; pwd; umask',
  'cat; echo a >/dev/stderr; test -p /dev/stdout',
  'ls /proc/self/fd; grep ^Sig[BI] /proc/self/status',
  `echo "it's" '$(x)' \\\n é; echo "$0" $# # '`,
  '(sleep 0.05; echo late) & echo early',
  'head -c 300000 /dev/zero',
  'if then',
])('a standing shell runs %j as a direct start does', async (command) => {
  const result = await repeated(spec(command));
  expect(result.pid).toBe(0);
  expect(seen(result)).toEqual(seen(await runProcess(spec(command))));
});

it.each([{ env: { PATH, OPTIND: '7' } }, { umask: 0o77 }, { timeoutMs: 30_000 }, { stdin: '' }])(
  'a command with %j is started directly',
  async (more) => expect((await repeated(spec('true', more))).pid).toBeGreaterThan(0),
);

it.each([
  ['test -e @/empty', true],
  ['test -s @/empty', true],
  ["test -s '@/full'", true],
  ['[ -f "@/full" ]', true],
  ['[ -d @/full ]', true],
  ['test -d @', true],
  ['test -f @', true],
  ['test -e @/absent', false],
  ['test -e @/full/', false],
  ['test -e @/ful?', false],
  ['test -e @/full ]', false],
  ['[ -e @/full', false],
  ['test -e @/full\nfalse', false],
  ['test -x @/full', false],
  ['test -e @/link', false],
  ['test -e /dev/null', false],
  ['test -e @/full', false, { 'BASH_FUNC_test%%': '() { return 7; }' }],
  ['test -e @/full', false, { BASH_ENV: '/dev/null' }],
  ['test -e @/full', false, { SSH_CLIENT: '127.0.0.1 1 22', HOME: '/nonexistent' }],
])("%j has the shell's answer, and needs no process: %j", async (command, isAnswered, variables = {}) => {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'empty'), '');
  writeFileSync(join(folder, 'full'), 'x');
  symlinkSync('/proc/self/fd/9', join(folder, 'link'));
  const given = spec('', { argv: ['/bin/bash', '-c', command.replace('@', folder)], env: { PATH, ...variables } });
  const result = await newRunner().run(given);
  expect(seen(result)).toEqual(seen(await runProcess(given)));
  expect(result.pid === 0).toBe(isAnswered);
});

it('conditions that run together each get their own answer', async () => {
  const runner = newRunner();
  const results = await Promise.all([1, 2, 3, 4].map((status) => runner.run(spec(`exit ${status}`))));
  expect(results.map(({ retcode }) => retcode)).toEqual([1, 2, 3, 4]);
});

it('a shell that ends gives an error and no status, and the next command still runs', async () => {
  const runner = newRunner();
  await runner.run(spec('true'));
  const parent = (await runner.run(spec('echo $PPID'))).stdout.toString().trim();
  expect(Number(parent)).not.toBe(process.pid);
  await expect(runner.run(spec(signalCommand(Number(parent), 'SIGKILL')))).rejects.toThrow(
    'the shell that starts it ended',
  );
  expect((await runner.run(spec('exit 4'))).retcode).toBe(4);
});

it('a shell that is retired finishes its command first, and is then gone', async () => {
  const runner = newRunner();
  await runner.run(spec('true'));
  const [{ stdout, pid }] = await Promise.all([runner.run(spec('echo $PPID')), runner.retire()]);
  expect([pid, stdout.toString()]).toEqual([0, expect.stringMatching(/^\d+\n$/)]);
  expect(existsSync(`/proc/${Number(stdout)}`)).toBe(false);
});
