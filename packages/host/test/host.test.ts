import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { isAlive } from '../../../test/support/signals.ts';
import { isRoot, killAfterTest, temporaryFolder } from '../../modules/test/support.ts';
import { findGroup, findUser, killProcessTree, type ProcessSpec, replaceFile, runProcess } from '../src/index.ts';
import { planLaunch } from '../src/processes/launch.ts';
import { quoteWord, splitWords } from '../src/processes/shell-words.ts';

async function shell(script: string, spec: Partial<ProcessSpec> = {}) {
  const result = await runProcess({ argv: ['/bin/sh', '-c', script], ...spec });
  return { ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() };
}

function pidsIn(path: string): number[] {
  return fs.existsSync(path) ? (fs.readFileSync(path, 'utf8').match(/\d+\n/g) ?? []).map(Number) : [];
}

describe('runProcess', () => {
  it('connects real pipes, which can be opened by name', async () => {
    const result = await shell('echo a; cat /dev/stdin >/dev/stdout; echo c >/dev/stderr', { stdin: 'b\n' });
    expect(result).toMatchObject({ retcode: 0, stdout: 'a\nb\n', stderr: 'c\n' });
  });

  it('merges the streams in the order of writing', async () => {
    const { stdout } = await shell('for i in $(seq 200); do echo $i; echo $i >&2; done', { mergeStderr: true });
    expect(stdout).toBe(Array.from({ length: 200 }, (_, index) => `${index + 1}\n`.repeat(2)).join(''));
  });

  it('carries more than a pipe holds, both ways, and input that is never read', async () => {
    const stdin = 'x'.repeat(3_000_000);
    expect((await shell('cat', { stdin })).stdout.length).toBe(stdin.length);
    expect(await shell('exit 3', { stdin })).toMatchObject({ retcode: 3 });
  });

  it('drops output beyond the limit and lets the command finish', async () => {
    const result = await shell('seq 200000; exit 4', { outputLimit: 4 });
    expect(result).toMatchObject({ stdout: '1\n2\n', truncated: true, retcode: 4 });
  });

  it('keeps the command in the session of its caller', async () => {
    const session = (stat: string): string | undefined => stat.slice(stat.lastIndexOf(')')).split(' ')[4];
    expect(session((await shell('cat /proc/self/stat')).stdout)).toBe(
      session(fs.readFileSync('/proc/self/stat', 'utf8')),
    );
  });

  it('kills the descendants on a timeout', async () => {
    const result = await shell('sleep 300 & echo $!; wait', { timeoutMs: 1000 });
    expect(result).toMatchObject({ timedOut: true, stdout: expect.stringMatching(/^\d+\n$/) });
    await expect.poll(() => isAlive(Number(result.stdout))).toBe(false);
  });

  it('ends with its command, and a daemon that holds the pipes lives on and may write to them', async () => {
    const [go, done] = ['go', 'done'].map((name) => `${temporaryFolder()}/${name}`);
    const daemon = `until [ -e ${go} ]; do sleep 0.05; done; seq 100000 && seq 100000 >&2 && touch ${done}`;
    const result = await shell(`(${daemon}) & echo $!`, { timeoutMs: 500 });
    killAfterTest(Number(result.stdout));
    expect(result).toMatchObject({ timedOut: false, retcode: 0 });
    fs.writeFileSync(go, '');
    await expect.poll(() => fs.existsSync(done), { timeout: 20_000 }).toBe(true);
  });

  it('leaves no descriptor open, whether or not the command starts', async () => {
    const broken = `${temporaryFolder()}/broken`;
    fs.writeFileSync(broken, '#!/no/such/interpreter\n', { mode: 0o755 });
    await shell('true');
    const open = (): number => fs.readdirSync('/proc/self/fd').length;
    const before = open();
    for (let round = 0; round < 5; round++) {
      await shell('cat', { stdin: 'a' });
      await expect(runProcess({ argv: ['no-such-program'] })).rejects.toThrow('not found');
      await expect(runProcess({ argv: [broken] })).rejects.toThrow('interpreter');
      await expect(shell('x'.repeat(3_000_000))).rejects.toThrow('too long');
    }
    await expect.poll(open).toBeLessThanOrEqual(before);
  });

  it.runIf(isRoot)('sets supplementary groups, and shows the environment only to the new user', async () => {
    const spec = {
      identity: { uid: 60001, gid: 60002, groups: [60002, 60003] },
      env: { A: 'two\n$words' },
      cwd: '/',
      umask: 0o27,
    };
    expect((await shell('id -u; id -G; umask; echo "$A"', spec)).stdout).toBe(
      '60001\n60002 60003\n0027\ntwo\n$words\n',
    );
    expect(planLaunch({ ...spec, argv: ['true'] }).options.env).not.toHaveProperty('A');
  });
});

describe('killProcessTree', () => {
  function startJob(script: string) {
    const file = `${temporaryFolder()}/pids`;
    const child = spawn('/bin/sh', ['-c', script, file], { detached: true, stdio: 'ignore' });
    const pid = child.pid ?? expect.unreachable();
    killAfterTest(pid);
    return { pid, exit: once(child, 'exit'), pids: () => pidsIn(file) };
  }

  it.each(['SIGKILL', 'SIGTERM'] as const)(
    '%s reaches children, orphans and sessions below, and no others',
    async (signal) => {
      const bystander = startJob('exec sleep 300');
      const job = startJob(`sleep 300 & echo $! >>$0
      (sleep 300 & echo $! >>$0)
      setsid sh -c '(sleep 300 & echo $! >>$0); echo $$ >>$0; exec sleep 300' $0 &
      wait`);
      await expect.poll(() => job.pids().length).toBe(4);
      killProcessTree(job.pid, signal);
      expect(await job.exit).toEqual([null, signal]);
      await expect.poll(() => job.pids().filter(isAlive)).toEqual([]);
      expect(isAlive(bystander.pid)).toBe(true);
    },
  );

  it('finds what is left of a session whose leader has ended', async () => {
    const job = startJob('sleep 300 & echo $! >>$0');
    await job.exit;
    expect(killProcessTree(job.pid, 'SIGKILL')).toEqual(job.pids());
    await expect.poll(() => job.pids().filter(isAlive)).toEqual([]);
  });

  it('catches a tree that is forking', async () => {
    const job = startJob('for i in $(seq 300); do (sleep 300 & echo $! >>$0); done; exec sleep 300');
    await expect.poll(() => job.pids().length, { interval: 1 }).toBeGreaterThan(5);
    killProcessTree(job.pid, 'SIGKILL');
    await job.exit;
    await expect.poll(() => job.pids().filter(isAlive)).toEqual([]);
  });

  it.each([Number.NaN, 2.5])('refuses the pid %d', (pid) => {
    expect(() => killProcessTree(pid, 0)).toThrow('not a process');
  });
});

describe('replaceFile', () => {
  it('keeps the mode, and writes through links', async () => {
    const folder = temporaryFolder();
    fs.symlinkSync('file', `${folder}/link`);
    await replaceFile(`${folder}/link`, 'old', { mode: 0o640 });
    await replaceFile(`${folder}/link`, 'new');
    expect([fs.readFileSync(`${folder}/file`, 'utf8'), fs.statSync(`${folder}/file`).mode & 0o777]).toEqual([
      'new',
      0o640,
    ]);
    expect(fs.readlinkSync(`${folder}/link`)).toBe('file');
    expect(fs.readdirSync(folder).sort()).toEqual(['file', 'link']);
  });

  it.runIf(isRoot)('keeps the owner and the setuid bit', async () => {
    const path = `${temporaryFolder()}/file`;
    fs.writeFileSync(path, '');
    fs.chownSync(path, 60001, 60002);
    fs.chmodSync(path, 0o4750);
    await replaceFile(path, 'new');
    expect(fs.statSync(path)).toMatchObject({ uid: 60001, gid: 60002, mode: 0o104750 });
  });

  it('refuses what is not a regular file', async () => {
    await expect(replaceFile(temporaryFolder(), '')).rejects.toThrow('not a regular file');
  });
});

it('finds accounts by name and by id', async () => {
  expect(await findUser('root')).toMatchObject({ uid: 0 });
  expect(await findGroup(0)).toMatchObject({ name: 'root' });
  expect(await findUser('--help')).toBeUndefined();
});

it.each([
  ['  a  b\tc\n', ['a', 'b', 'c']],
  [`a'b c'"d e" '' #f`, ['ab cd e', '', '#f']],
  [String.raw`"x\"y\z\$" \$ '\'`, [String.raw`x"y\z\$`, '$', '\\']],
  [`"it's" 'A=1'`, ["it's", 'A=1']],
])('splits and quotes %j', (command, words) => {
  expect(splitWords(command)).toEqual(words);
  expect(splitWords(words.map(quoteWord).join(' '))).toEqual(words);
});
