// Every signal that a test or a benchmark sends goes through this file. A wrong process id is otherwise dangerous:
// 0 means the caller's own group, -1 means everything, and an id that was reused belongs to somebody else.
//
// A process is ours if it descends from this one, or from one that has this run's mark in its environment. The mark is
// needed since jobs are detached, and lose their ancestry when a test kills their daemon.
import type { ChildProcess } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

type Signal = NodeJS.Signals | 0;

/** The variable that every process started from here on inherits. Its name is new in each test process. */
export const RUN_MARK = `MUSTER_TEST_RUN_${randomBytes(8).toString('hex')}`;
process.env[RUN_MARK] = '1';

/** The kernel's PF_EXITING. */
const EXITING = 0x4;
const EXEC_PATIENCE_MS = 500;

interface Status {
  readonly parent: number;
  readonly group: number;
  readonly isExiting: boolean;
}

function readProc(pid: number, name: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return undefined;
  }
}

function statusOf(pid: number): Status | undefined {
  const stat = readProc(pid, 'stat');
  if (!stat) return undefined;
  const [state, parent, group, , , , flags] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (state === 'Z' || state === 'X') return undefined;
  return { parent: Number(parent), group: Number(group), isExiting: (Number(flags) & EXITING) !== 0 };
}

/** Whether a process exists and is not merely waiting to be reaped. It sends nothing, not even signal 0. */
export function isAlive(pid: number): boolean {
  return statusOf(pid) !== undefined;
}

export function allProcesses(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export function environmentOf(pid: number): string[] {
  return readProc(pid, 'environ')?.split('\0') ?? [];
}

function isOurs(pid: number): boolean {
  for (let each = pid; each > 1 && each !== process.pid; ) {
    const parent = statusOf(each)?.parent ?? 0;
    if (parent === process.pid || environmentOf(each).includes(`${RUN_MARK}=1`)) return true;
    each = parent;
  }
  return false;
}

/** False if the process has ended. Throws if it is a stranger. */
function isOursAndAlive(pid: number): boolean {
  const giveUpAt = performance.now() + EXEC_PATIENCE_MS;
  // In the middle of an `exec`, a process shows an empty environment.
  for (let isSettled = false; !isSettled; ) {
    isSettled = readProc(pid, 'environ') !== '' || performance.now() > giveUpAt;
    if (isOurs(pid)) return isAlive(pid);
    if (statusOf(pid)?.isExiting ?? true) return false;
  }
  throw new Error(`Refusing to signal ${pid}, which this test run did not start`);
}

function checkId(pid: unknown): asserts pid is number {
  if (typeof pid !== 'number' || !Number.isInteger(pid) || pid <= 1) {
    throw new Error(`Refusing to signal ${pid}, which is not the id of a process that a test can start`);
  }
}

function send(target: number, signal: Signal): boolean {
  try {
    return process.kill(target, signal);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ESRCH') return false;
    throw error;
  }
}

/** Returns false if the process has already ended. Throws, and sends nothing, unless this test run started it. */
export function signalProcess(pid: number | null | undefined, signal: Signal): boolean {
  checkId(pid);
  return isOursAndAlive(pid) && send(pid, signal);
}

/** The same for the group that `leader` leads or led. Once the leader has ended, every member must be ours. */
export function signalGroup(leader: number | null | undefined, signal: Signal): boolean {
  checkId(leader);
  const members = (): number[] => allProcesses().filter((pid) => statusOf(pid)?.group === leader);
  return (isOursAndAlive(leader) || members().filter(isOursAndAlive).length > 0) && send(-leader, signal);
}

/** Does nothing for a child that has ended or never started, whose id may be another process's or missing. */
export function signalChild(child: ChildProcess, signal: Signal): boolean {
  const isRunning = child.pid !== undefined && child.exitCode === null && child.signalCode === null;
  return isRunning && signalProcess(child.pid, signal);
}

/**
 * A shell command for a job that has to send the signal itself. `pid` may be a shell word such as `$PPID`. When the
 * command runs, it fails and sends nothing unless that process has the run's mark. It contains no quotes.
 */
export function signalCommand(pid: number | string, signal: NodeJS.Signals, { group = false } = {}): string {
  if (typeof pid !== 'string') checkId(pid);
  const isMarked = `[ $p -gt 1 ] && grep -qsz ^${RUN_MARK}= /proc/$p/environ`;
  return `(p=${pid}; ${isMarked} && kill -s ${signal.slice('SIG'.length)} -- ${group ? '-' : ''}$p)`;
}
