import { readdirSync, readFileSync, statfsSync, statSync } from 'node:fs';
import { uptime } from 'node:os';
import { float, type Plain } from '@muster/values';
import { findUser } from './accounts/lookup.ts';
import { readLines } from './files/system-file.ts';

/** Linux reports CPU time in hundredths of a second on every architecture that Node runs on. */
export const TICKS_PER_SECOND = 100;

export function rowsOf(path: string): string[][] {
  return readLines(path).map((line) => line.trim().split(/\s+/));
}

export function bootSeconds(): number {
  return Math.floor(Date.now() / 1000 - uptime());
}

export function percent(part: number, whole: number): Plain {
  return float(whole === 0 ? 0 : Math.round((1000 * part) / whole) / 10);
}

/** In bytes. */
export function memoryFigures(): (name: string) => number {
  const figures = new Map(rowsOf('/proc/meminfo').map(([name, value]) => [name, Number(value) * 1024]));
  return (name) => figures.get(`${name}:`) ?? 0;
}

export function spaceAt(path: string): { total: number; used: number; free: number } {
  const { bsize, blocks, bfree, bavail } = statfsSync(path);
  return { total: blocks * bsize, used: (blocks - bfree) * bsize, free: bavail * bsize };
}

export interface Process {
  readonly pid: number;
  readonly ppid: number;
  readonly name: string;
  readonly cmdline: string[];
  readonly user: string;
  readonly status: string;
  readonly userSeconds: number;
  readonly systemSeconds: number;
  readonly createTime: number;
  readonly rss: number;
  readonly vms: number;
}

const STATES: Readonly<Record<string, string>> = {
  R: 'running',
  S: 'sleeping',
  D: 'disk-sleep',
  T: 'stopped',
  t: 'tracing-stop',
  Z: 'zombie',
  I: 'idle',
};

export function processIds(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

export async function processes(): Promise<Process[]> {
  const names = new Map<number, string>();
  const found: Process[] = [];
  for (const pid of processIds()) {
    try {
      const [stat, cmdline, status] = ['stat', 'cmdline', 'status'].map((file) =>
        readFileSync(`/proc/${pid}/${file}`, 'utf8'),
      ) as [string, string, string];
      const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
      const uid = Number(/^Uid:\s+(\d+)/m.exec(status)?.[1] ?? statSync(`/proc/${pid}`).uid);
      if (!names.has(uid)) names.set(uid, (await findUser(uid))?.name ?? String(uid));
      const seconds = (position: number): number => Number(fields[position]) / TICKS_PER_SECOND;
      found.push({
        pid,
        ppid: Number(fields[1]),
        name: stat.slice(stat.indexOf('(') + 1, stat.lastIndexOf(')')),
        cmdline: cmdline.split('\0').filter(Boolean),
        user: names.get(uid) ?? '',
        status: STATES[fields[0] ?? ''] ?? 'unknown',
        userSeconds: seconds(11),
        systemSeconds: seconds(12),
        createTime: bootSeconds() + seconds(19),
        rss: Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0) * 1024,
        vms: Number(fields[20]),
      });
    } catch {
      // It has ended since the folder was listed.
    }
  }
  return found;
}

export function commandOf({ name, cmdline }: Process): string {
  return cmdline.join(' ') || `[${name}]`;
}
