import { availableParallelism, loadavg, uptime } from 'node:os';
import { bootSeconds, commandOf, processes, readLines, rowsOf, runQuery, spaceAt } from '@muster/host';
import { defineFunction, type ExecutionFunction, type Observer, searches } from '@muster/runtime';
import { strftime } from '@muster/templates';
import { dict, float, globMatch, t, type Value } from '@muster/values';
import { activeMounts } from '../mount/index.ts';

const TRAFFIC_COLUMNS = [
  ...['bytes', 'packets', 'errs', 'drop', 'fifo', 'frame', 'compressed', 'multicast'].map((name) => `rx_${name}`),
  ...['bytes', 'packets', 'errs', 'drop', 'fifo', 'colls', 'carrier', 'compressed'].map((name) => `tx_${name}`),
];

const CPU_COLUMNS = ['user', 'nice', 'system', 'idle', 'iowait', 'irq', 'softirq', 'steal'];

function cpuCounters(name: string, counts: number[]): Value {
  const [first = 0, ...rest] = counts;
  if (name === 'cpu') return new Map(CPU_COLUMNS.map((column, index) => [column, counts[index] ?? 0]));
  if (name === 'intr') return dict({ total: first, irqs: rest });
  return name === 'softirq' ? dict({ total: first, softirqs: rest }) : first;
}

/** `w` cuts a name at this length, and pads a shorter one. */
const NAME_WIDTH = 32;

async function logins(runtime: Observer): Promise<Record<string, string | undefined>[]> {
  const listing = async (...options: string[]): Promise<string[]> =>
    (await runQuery(runtime, ['w', ...options], { env: { PROCPS_USERLEN: String(NAME_WIDTH) } })).split('\n');
  // -f turns the FROM column on or off, whichever is not the distribution's default.
  const usual = await listing();
  const rows = usual[1]?.includes('FROM') ? await listing('-f') : usual;
  return rows
    .slice(2)
    .filter(Boolean)
    .map((row) => {
      // A session may have no terminal.
      const [tty, login, idle, jcpu, pcpu, ...what] = row
        .slice(NAME_WIDTH + 1)
        .trimEnd()
        .split(/ +/);
      return { user: row.slice(0, NAME_WIDTH).trim(), tty, login, idle, jcpu, pcpu, what: what.join(' ') };
    });
}

export function statusFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'status.uptime',
      summary: 'Give the time since the machine started.',
      async run(_, context) {
        const [seconds, since] = [Math.floor(uptime()), bootSeconds()];
        const users = context.host.hasTool('who')
          ? (await runQuery(context, ['who'])).split('\n').filter(Boolean).length
          : 0;
        const time = `${Math.floor(seconds / 3600) % 24}:${Math.floor(seconds / 60) % 60}`;
        return {
          seconds,
          since_iso: new Date(since * 1000).toISOString().replace('Z', '000'),
          since_t: since,
          days: Math.floor(seconds / 86_400),
          time,
          users,
        };
      },
    }),
    defineFunction({
      name: 'status.w',
      summary: 'List who is logged in, and what each is running.',
      run: (_, context) => logins(context),
    }),
    defineFunction({
      name: 'status.loadavg',
      summary: 'Give the load averages.',
      run: () => new Map(loadavg().map((load, position) => [`${[1, 5, 15][position]}-min`, float(load)])),
    }),
    defineFunction({
      name: 'status.meminfo',
      summary: "Give the kernel's figures for memory.",
      run: () =>
        Object.fromEntries(
          rowsOf('/proc/meminfo').map(([name = '', value, unit]) => [name.slice(0, -1), { value, unit }]),
        ),
    }),
    defineFunction({
      name: 'status.cpuinfo',
      summary: 'Describe the last processor.',
      run() {
        const pairs = readLines('/proc/cpuinfo').flatMap((line) =>
          line.includes(':')
            ? [[line.slice(0, line.indexOf(':')).trim(), line.slice(line.indexOf(':') + 1).trim()] as const]
            : [],
        );
        return new Map(pairs.map(([key, value]) => [key, key === 'flags' ? value.split(' ') : value]));
      },
    }),
    defineFunction({
      name: 'status.nproc',
      summary: 'Give the number of processors.',
      run: () => availableParallelism(),
    }),
    defineFunction({
      name: 'status.version',
      summary: "Give the kernel's description of itself.",
      run: () => readLines('/proc/version').join(),
    }),
    defineFunction({
      name: 'status.cpustats',
      summary: "Give the kernel's counters for processors and interrupts.",
      run: () =>
        new Map(rowsOf('/proc/stat').map(([name = '', ...counts]) => [name, cpuCounters(name, counts.map(Number))])),
    }),
    defineFunction({
      name: 'status.vmstats',
      summary: "Give the kernel's counters for virtual memory.",
      run: () => new Map(rowsOf('/proc/vmstat').map(([name = '', value]) => [name, Number(value)])),
    }),
    defineFunction({
      name: 'status.netdev',
      summary: 'Give the traffic of each network interface.',
      run() {
        const rows = readLines('/proc/net/dev')
          .slice(2)
          .map((line) => line.trim().split(/[:\s]+/));
        return Object.fromEntries(
          rows.map(([iface, ...counts]) => [
            iface,
            { iface, ...Object.fromEntries(TRAFFIC_COLUMNS.map((name, position) => [name, Number(counts[position])])) },
          ]),
        );
      },
    }),
    defineFunction({
      name: 'status.diskusage',
      summary: 'Give the bytes at paths, or on file systems of given types.',
      example: "/ 'ext?'",
      rest: t.text,
      run({ rest }, context) {
        const types = rest.length === 0 ? ['*'] : rest.filter((word) => !word.startsWith('/'));
        const mounted = [...activeMounts(context)]
          .filter(([, { fstype }]) => types.some((pattern) => globMatch(pattern, fstype)))
          .map(([name]) => name);
        return Object.fromEntries(
          [...rest.filter((word) => word.startsWith('/')), ...mounted].map((path) => [
            path,
            { available: spaceAt(path).free, total: spaceAt(path).total },
          ]),
        );
      },
    }),
    defineFunction({
      name: 'status.procs',
      summary: 'Give the user and command of each process.',
      run: async () =>
        Object.fromEntries((await processes()).map((each) => [each.pid, { user: each.user, cmd: commandOf(each) }])),
    }),
    defineFunction({
      name: 'status.pid',
      summary: 'Give the processes whose commands match a regular expression, one on each line.',
      example: 'nginx',
      params: { sig: t.text },
      run: async ({ sig }) =>
        (await processes())
          .filter((each) => each.pid !== process.pid && searches(sig, commandOf(each)))
          .map(({ pid }) => pid)
          .join('\n'),
    }),
    defineFunction({
      name: 'status.time',
      summary: "Give the machine's time.",
      params: { format: t.text.default('%A, %d. %B %Y %I:%M%p') },
      run: ({ format }) => strftime(format, Date.now() / 1000),
    }),
  ];
}
