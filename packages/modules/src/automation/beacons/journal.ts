import { ExecutionError } from '@muster/host';
import type { MinionRuntime, Poll } from '@muster/runtime';
import { type Dict, str, t, type Value } from '@muster/values';

const MOST_BYTES_PER_POLL = 16 * 1024 * 1024;
const TIMEOUT_MS = 60_000;
/** The fields that systemd's Python library, and so Salt, gives as numbers. */
const NUMBERS =
  /^(PRIORITY|LEADER|SESSION_ID|ERRNO|EXIT_STATUS|CODE_LINE|SYSLOG_(PID|FACILITY)|_(PID|UID|GID)|_AUDIT_(SESSION|LOGINUID)|_SYSTEMD_(SESSION|OWNER_UID)|COREDUMP_(PID|UID|GID|SESSION|SIGNAL)|(USERSPACE|INITRD|KERNEL)_USEC)$/;

/** A value that is not plain text comes as a list of bytes, and a field that is repeated as a list of values. */
type Field = string | null | number[] | Field[];

function fieldValue(name: string, field: Field): Value {
  if (!Array.isArray(field)) return NUMBERS.test(name) && /^-?\d{1,15}$/.test(field ?? '') ? Number(field) : field;
  if (field.every((item) => typeof item === 'number')) return Buffer.from(field).toString();
  return field.map((item) => fieldValue(name, item));
}

/** The entries that `journalctl` prints first. The rest are left for the next poll. */
async function readEntries({ host }: MinionRuntime, options: readonly string[]): Promise<Dict[]> {
  const enough = new AbortController();
  let bytes = 0;
  const { stdout, stderr, retcode } = await host.runProcess({
    argv: ['journalctl', '--quiet', '--no-pager', '--all', '--output=json', ...options],
    env: process.env,
    cwd: '/',
    takesSockets: true,
    timeoutMs: TIMEOUT_MS,
    signal: enough.signal,
    onOutput(_, chunk) {
      bytes += chunk.length;
      if (bytes > MOST_BYTES_PER_POLL && chunk.includes('\n')) enough.abort();
    },
  });
  if (retcode !== 0 && !enough.signal.aborted)
    throw new ExecutionError(`journalctl failed with status ${retcode}: ${stderr.toString().trim()}`);
  const lines = stdout.toString().split('\n').slice(0, -1);
  return lines.map(
    (line) => new Map(Object.entries<Field>(JSON.parse(line)).map(([name, field]) => [name, fieldValue(name, field)])),
  );
}

/** Follows systemd's journal from its present end, and reports each entry that has all the fields of a service. */
export function journalBeacon(settings: Dict): Poll {
  const given = t.record({ services: t.dict, directory: t.string.optional() }).read(settings);
  const services = [...given.services].map(([name, fields]) => ({
    tag: str(name),
    fields: [...t.dict.readAt(str(name), fields)],
  }));
  const source = given.directory === undefined ? [] : [`--directory=${given.directory}`];
  let after: string[] | undefined;
  return async (runtime) => {
    const isFirst = after === undefined;
    const entries = await readEntries(runtime, [...source, ...(after ?? ['--lines=1'])]);
    const cursor = entries.at(-1)?.get('__CURSOR');
    // A journal that was empty is read from its beginning.
    after = cursor ? [`--after-cursor=${str(cursor)}`] : (after ?? []);
    return (isFirst ? [] : entries).flatMap((data) =>
      services
        .filter(({ fields }) =>
          fields.every(([name, value]) => data.has(name) && str(data.get(name) ?? null) === str(value)),
        )
        .map(({ tag }) => ({ tag, data })),
    );
  };
}
