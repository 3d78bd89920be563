import { cpus } from 'node:os';
import {
  bootSeconds,
  memoryFigures,
  type Process,
  percent,
  processes,
  processIds,
  rowsOf,
  runQuery,
  sleep,
  spaceAt,
  TICKS_PER_SECOND,
} from '@muster/host';
import { count, defineFunction, type ExecutionFunction, flag, searches, seconds, unsupported } from '@muster/runtime';
import { float, t } from '@muster/values';

const CPU_COLUMNS = ['user', 'nice', 'system', 'idle', 'iowait', 'irq', 'softirq', 'steal', 'guest', 'guest_nice'];

interface Search {
  readonly pattern: string;
  readonly user: string | undefined;
  readonly full: boolean;
  readonly pattern_is_regex?: boolean;
}

async function matching({ pattern, user, full, pattern_is_regex }: Search): Promise<number[]> {
  const matches = (text: string): boolean => (pattern_is_regex ? searches(pattern, text) : text.includes(pattern));
  // salt-call has the pattern on its own command line.
  const others = (await processes()).filter(
    (each) => each.pid !== process.pid && (user === undefined || each.user === user),
  );
  return others.filter(({ name, cmdline }) => matches(full ? cmdline.join(' ') : name)).map(({ pid }) => pid);
}

function signalled(pid: number, signal: number): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** The ticks of all processors together, and then of each. */
function cpuTicks(): number[][] {
  return rowsOf('/proc/stat')
    .filter(([name]) => name?.startsWith('cpu'))
    .map((row) => row.slice(1).map(Number));
}

export function psFunctions(): ExecutionFunction[] {
  // 0 and negative numbers would reach whole groups of processes.
  const pid = t.int.refined('a process id', (number) => (number > 0 ? number : undefined));
  const pattern = t.text.refined('text that is not empty', (text) => text || undefined);
  const [user, signal, full] = [
    t.text.optional(),
    count.default(15),
    flag.default(false).about('Looks at the whole command line, not the name.'),
  ];
  const cpuSeconds = (each: Process | undefined): number => (each ? each.userSeconds + each.systemSeconds : 0);
  return [
    defineFunction({ name: 'ps.get_pid_list', summary: 'List the process ids.', run: processIds }),
    defineFunction({
      name: 'ps.pgrep',
      summary: 'List the processes whose names contain a text. Gives None if there are none.',
      example: 'nginx',
      params: { pattern, user, full, pattern_is_regex: flag.default(false) },
      run: (bound) => matching(bound).then((pids) => (pids.length > 0 ? pids : null)),
    }),
    defineFunction({
      name: 'ps.pkill',
      summary: 'Signal the processes whose names contain a text.',
      example: 'nginx signal=1',
      params: { pattern, user, signal, full },
      async run(bound) {
        const killed = (await matching(bound)).filter((each) => signalled(each, bound.signal));
        return killed.length > 0 ? { killed } : null;
      },
    }),
    defineFunction({
      name: 'ps.kill_pid',
      summary: 'Signal a process.',
      example: '4242',
      params: { pid, signal },
      run: (bound) => signalled(bound.pid, bound.signal),
    }),
    defineFunction({
      name: 'ps.psaux',
      summary: 'Give the lines of ps aux that match a regular expression.',
      example: 'nginx',
      params: { name: t.text },
      async run({ name }, context) {
        const lines = (await runQuery(context, ['ps', 'aux']))
          .split('\n')
          .filter((line) => searches(name, line) && line.split(/\s+/)[1] !== String(process.pid));
        return [name, lines, `${lines.length} occurrence(s).`];
      },
    }),
    defineFunction({
      name: 'ps.top',
      summary: 'Give the processes that use the most processor time during an interval.',
      params: { num_processes: count.default(5), interval: seconds.default(3) },
      async run({ num_processes, interval }) {
        const before = new Map((await processes()).map((each) => [each.pid, each]));
        await sleep(interval * 1000);
        const used = (each: Process): number => cpuSeconds(each) - cpuSeconds(before.get(each.pid));
        return (await processes())
          .sort((a, b) => used(b) - used(a))
          .slice(0, num_processes)
          .map((each) => ({
            cmd: each.cmdline,
            user: each.user,
            status: each.status,
            pid: each.pid,
            create_time: float(each.createTime),
            cpu: { user: float(each.userSeconds), system: float(each.systemSeconds) },
            mem: { rss: each.rss, vms: each.vms },
          }));
      },
    }),
    defineFunction({
      name: 'ps.cpu_percent',
      summary: 'Give how busy the processors are during an interval.',
      params: { interval: seconds.default(0.1), per_cpu: flag.default(false) },
      async run({ interval, per_cpu }) {
        const before = cpuTicks();
        await sleep(interval * 1000);
        const [overall = null, ...each] = cpuTicks().map((ticks, cpu) => {
          const spent = ticks
            .slice(0, CPU_COLUMNS.indexOf('guest'))
            .map((value, column) => value - (before[cpu]?.[column] ?? 0));
          const total = spent.reduce((sum, value) => sum + value);
          return percent(total - (spent[3] ?? 0) - (spent[4] ?? 0), total);
        });
        return per_cpu ? each : overall;
      },
    }),
    defineFunction({
      name: 'ps.cpu_times',
      summary: 'Give the seconds that the processors have spent.',
      params: { per_cpu: unsupported(false) },
      run: () =>
        new Map(CPU_COLUMNS.map((name, column) => [name, float((cpuTicks()[0]?.[column] ?? 0) / TICKS_PER_SECOND)])),
    }),
    defineFunction({
      name: 'ps.virtual_memory',
      summary: 'Give the use of memory, in bytes.',
      run() {
        const bytes = memoryFigures();
        const [total, available] = [bytes('MemTotal'), bytes('MemAvailable')];
        const kinds = {
          free: bytes('MemFree'),
          active: bytes('Active'),
          inactive: bytes('Inactive'),
          buffers: bytes('Buffers'),
          cached: bytes('Cached') + bytes('SReclaimable'),
          shared: bytes('Shmem'),
          slab: bytes('Slab'),
        };
        return { total, available, percent: percent(total - available, total), used: total - available, ...kinds };
      },
    }),
    defineFunction({
      name: 'ps.swap_memory',
      summary: 'Give the use of swap, in bytes.',
      run() {
        const bytes = memoryFigures();
        const [total, free] = [bytes('SwapTotal'), bytes('SwapFree')];
        return { total, used: total - free, free, percent: percent(total - free, total) };
      },
    }),
    defineFunction({
      name: 'ps.disk_usage',
      summary: 'Give the bytes of the file system at a path.',
      example: '/var',
      params: { path: t.text },
      run({ path }) {
        const space = spaceAt(path);
        return { ...space, percent: percent(space.used, space.used + space.free) };
      },
    }),
    defineFunction({
      name: 'ps.total_physical_memory',
      summary: 'Give the bytes of memory.',
      run: () => memoryFigures()('MemTotal'),
    }),
    defineFunction({ name: 'ps.num_cpus', summary: 'Give the number of processors.', run: () => cpus().length }),
    defineFunction({
      name: 'ps.boot_time',
      summary: 'Give when the machine started, in seconds since 1970.',
      params: { time_format: unsupported() },
      run: bootSeconds,
    }),
  ];
}
