import { readFileSync, writeFileSync } from 'node:fs';
import type { Fleet } from '../../test/support/fleet.ts';

export interface Figure {
  readonly work: string;
  readonly seconds: number;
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
  const startedAt = performance.now();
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
  const seconds = (performance.now() - startedAt) / 1000;
  sample();
  if (code !== 0) throw new Error(`${work} ended with ${code}: ${stderr}${stdout.slice(-2000)}`);
  return { figure: { work, seconds, peaks }, stdout };
}

export async function startPair(fleet: Fleet): Promise<void> {
  await fleet.configure();
  await fleet.startMaster();
  await fleet.startMinion(MINION);
}
