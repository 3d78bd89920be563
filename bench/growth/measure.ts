import { readFileSync, writeFileSync } from 'node:fs';
import type { Fleet } from '../../test/support/fleet.ts';

export interface Figure {
  readonly work: string;
  /** Processor time of all the processes that took part. */
  readonly seconds: number;
  /** The share of the master's main thread. */
  readonly mainThreadSeconds: number;
  /** In MiB, by the kind of process. */
  readonly peaks: ReadonlyMap<string, number>;
}

export interface Part {
  /** The smaller of the two. */
  readonly size: number;
  readonly unit: string;
  /** Throws if an answer is wrong. */
  measure(fleet: Fleet, size: number): Promise<Figure[]>;
}

export const MINION = 'one';
const SAMPLE_MS = 20;
const TICKS_PER_SECOND = 100;

function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
}

function peakMib(pid: number): number {
  return Number(/^VmHWM:\s*(\d+)/m.exec(procFile(pid, 'status'))?.[1] ?? 0) / 1024;
}

function childrenOf(pid: number): number[] {
  return procFile(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
}

/** Of all that the process has started, running or ended, and with `isCounted` of itself too. */
function processorSeconds(pid: number, isCounted = true): number {
  const fields = procFile(pid, 'stat')
    .replace(/^.*\) /, '')
    .split(' ');
  const ticks = fields.slice(isCounted ? 11 : 13, 15).reduce((sum, field) => sum + Number(field), 0);
  return childrenOf(pid).reduce((sum, child) => sum + processorSeconds(child), ticks / TICKS_PER_SECOND);
}

function mainThreadSeconds(pid: number | undefined): number {
  return pid ? Number.parseInt(procFile(pid, 'schedstat'), 10) / 1e9 : 0;
}

/**
 * Runs a built command to its end. Memory is the kernel's high-water mark of each process, read every 20 ms; of several
 * workers or jobs, the largest.
 */
export async function timed(
  fleet: Fleet,
  work: string,
  command: string,
  args: string[],
): Promise<{ figure: Figure; stdout: string }> {
  const master: number | undefined = fleet.master?.pid;
  const daemon: number | undefined = fleet.minions[MINION]?.pid;
  // The mark starts again from the present size.
  for (const pid of [master, daemon]) if (pid) writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = { all: processorSeconds(process.pid, false), main: mainThreadSeconds(master) };
  const running = fleet.launch(command, args);
  const peaks = new Map<string, number>();
  const note = (who: string, pids: number[]): void => {
    if (pids.length > 0) peaks.set(who, Math.max(peaks.get(who) ?? 0, ...pids.map(peakMib)));
  };
  const sample = (): void => {
    note('command', [running.pid]);
    if (master) note('master', [master]);
    if (master) note('worker', childrenOf(master));
    if (daemon) note('daemon', [daemon]);
    if (daemon) note('job', childrenOf(daemon));
  };
  const sampler = setInterval(sample, SAMPLE_MS);
  const { code, stdout, stderr } = await running.done.finally(() => clearInterval(sampler));
  const seconds = processorSeconds(process.pid, false) - before.all;
  const figure = { work, seconds, mainThreadSeconds: mainThreadSeconds(master) - before.main, peaks };
  sample();
  if (code !== 0) throw new Error(`${work} ended with ${code}: ${stderr}${stdout.slice(-2000)}`);
  return { figure, stdout };
}

export async function startPair(fleet: Fleet, master: object = {}): Promise<void> {
  await fleet.configure(master);
  await fleet.startMaster();
  await fleet.startMinion(MINION);
}
