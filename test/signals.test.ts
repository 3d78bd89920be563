import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isAlive, signalChild, signalCommand, signalGroup, signalProcess } from './support/signals.ts';

/** Replaces the system call, so that a refusal that failed would still send nothing. */
function recordSignals() {
  const spy = vi.spyOn(process, 'kill').mockReturnValue(true);
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

/** A process whose parent, the leader of its group, has ended. It ends by itself when the test closes its input. */
async function orphan(env = process.env) {
  const leader = spawn('/bin/sh', ['-c', 'cat <&3 >/dev/null & echo $!'], {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  onTestFinished(() => void leader.stdio[3].destroy());
  const [[line]] = await Promise.all([once(leader.stdout, 'data'), once(leader, 'exit')]);
  return { pid: Number(line), group: leader.pid };
}

/** With neither ancestry nor the mark, nothing tells that this test started it. */
const stranger = () => orphan({ PATH: process.env.PATH });

function startChild(options = {}) {
  const child = spawn('/bin/cat', options);
  onTestFinished(() => void child.stdin.destroy());
  return { child, exit: once(child, 'exit') };
}

describe('refusals', () => {
  test.each([0, -0, 1, -1, -4321, 2.5, Number.NaN, null, undefined])('%s is no id to signal', (pid) => {
    const sent = recordSignals();
    expect(() => signalProcess(pid, 0)).toThrow('not the id of a process');
    expect(() => signalGroup(pid, 0)).toThrow('not the id of a process');
    expect(() => signalCommand(pid, 'SIGCONT')).toThrow('not the id of a process');
    expect(sent).toEqual([]);
  });

  test('a stranger, its group and the test process itself are refused', async () => {
    const { pid, group } = await stranger();
    const sent = recordSignals();
    expect(() => signalProcess(pid, 0)).toThrow('did not start');
    expect(() => signalGroup(group, 0)).toThrow('did not start');
    expect(() => signalProcess(process.pid, 0)).toThrow('did not start');
    expect(sent).toEqual([]);
  });

  test('a child that never started gets nothing', async () => {
    const sent = recordSignals();
    const child = spawn('/no/such/program');
    expect(signalChild(child, 0)).toBe(false);
    await once(child, 'error');
    expect(sent).toEqual([]);
  });

  test('the shell command sends only to a marked process', async () => {
    const [ours, theirs] = [await orphan(), await stranger()];
    const sentBy = (word) =>
      spawnSync('bash', ['-c', `kill() { echo "$*"; }; ${signalCommand(word, 'SIGCONT')}`], { encoding: 'utf8' })
        .stdout;
    expect(['0', '1', '-1', '', 'self', theirs.pid].map(sentBy).join('')).toBe('');
    expect(sentBy(ours.pid)).toBe(`-s CONT -- ${ours.pid}\n`);
  });
});

describe("the run's own processes", () => {
  test('a child is reached without the mark, and not after it has ended', async () => {
    const { child, exit } = startChild({ env: {} });
    expect(signalProcess(child.pid, 0)).toBe(true);
    expect(signalChild(child, 'SIGTERM')).toBe(true);
    expect(await exit).toEqual([null, 'SIGTERM']);
    const sent = recordSignals();
    expect([signalChild(child, 0), signalProcess(child.pid, 0), signalGroup(child.pid, 0)]).toEqual([
      false,
      false,
      false,
    ]);
    expect(sent).toEqual([]);
  });

  test.each([
    ['its id', ({ pid }) => signalProcess(pid, 'SIGKILL')],
    ['its group', ({ group }) => signalGroup(group, 'SIGKILL')],
    ['a shell command', ({ pid }) => execFileSync('sh', ['-c', signalCommand(`$(echo ${pid})`, 'SIGKILL')])],
  ])('an orphan is reached by %s', async (_, end) => {
    const target = await orphan();
    await expect.poll(() => readFileSync(`/proc/${target.pid}/cmdline`, 'latin1')).toBe('cat\0');
    end(target);
    await expect.poll(() => isAlive(target.pid)).toBe(false);
  });

  test('a shell command reaches a group', async () => {
    const { child, exit } = startChild({ detached: true });
    await once(child.stdin.write('up') && child.stdout, 'data');
    execFileSync('sh', ['-c', signalCommand(child.pid, 'SIGTERM', { group: true })]);
    expect(await exit).toEqual([null, 'SIGTERM']);
  });
});

describe('the other tests and the benchmarks', () => {
  const root = fileURLToPath(new URL('..', import.meta.url));
  const sourcesIn = (folder) =>
    readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : sourcesIn(join(folder, entry.name));
      return /\.([cm]?[jt]s|sh)$/.test(entry.name) ? [join(folder, entry.name)] : [];
    });
  const files = ['test', 'bench', 'packages']
    .flatMap(sourcesIn)
    .filter((file) => !/^packages\/[^/]+\/(?!test\/)|^test\/(support\/signals|signals\.test)\.ts$/.test(file));
  const matching = (pattern) => files.filter((file) => pattern.test(readFileSync(join(root, file), 'utf8')));

  test('call neither process.kill nor the kill of a child', () => {
    expect(files).toContain('test/jobs.test.ts');
    // Python's `os.kill(os.getpid(), …)` can only reach the caller.
    expect(matching(/\.kill\b(?!\(os\.getpid\(\)|_|: |,)/)).toEqual([]);
  });

  test('have no shell command on the host that signals anything but its own shell', () => {
    const commands = matching(/(?<![-.\w])(pkill|killall|kill(?! -9 \$\$)) +[-$%\d]|(?<![-.\w])(pkill|killall) /);
    // The commands of the system tests run in a PID namespace of their own.
    expect(commands.filter((file) => !file.startsWith('test/system/'))).toEqual([]);
  });
});
