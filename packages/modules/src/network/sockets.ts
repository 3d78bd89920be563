// Sockets and neighbours come from the kernel's tables in /proc, since few machines still have netstat and arp.
import { readdirSync, readlinkSync } from 'node:fs';
import { endianness } from 'node:os';
import { processes, rowsOf } from '@muster/host';
import { defineFunction, type ExecutionFunction } from '@muster/runtime';
import ipaddr from 'ipaddr.js';

/** By the kernel's numbers, which start at 1. */
const TCP_STATES =
  'ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING'.split(' ');
const IS_RESOLVED = 0x2;

/** The kernel writes an address as words of 32 bits, in the processor's byte order. */
function endpoint(text: string): string {
  const [address = '', port = ''] = text.split(':');
  const bytes = Buffer.from(address, 'hex');
  const parsed = ipaddr.fromByteArray([...(endianness() === 'LE' ? bytes.swap32() : bytes)]);
  return `${ipaddr.process(String(parsed))}:${Number.parseInt(port, 16) || '*'}`;
}

/** Nothing for a process that has ended, or that belongs to another user. */
function ifReadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

async function programsByInode(): Promise<Map<string, string>> {
  const programs = new Map<string, string>();
  for (const { pid, name } of await processes()) {
    for (const fd of ifReadable(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const inode = ifReadable(() => readlinkSync(`/proc/${pid}/fd/${fd}`))?.match(/^socket:\[(\d+)\]$/)?.[1];
      if (inode && !programs.has(inode)) programs.set(inode, `${pid}/${name}`);
    }
  }
  return programs;
}

export function socketFunctions(): ExecutionFunction[] {
  return [
    defineFunction({
      name: 'network.netstat',
      summary: 'List the TCP and UDP sockets, with the program that has each.',
      async run() {
        const rows = ['tcp', 'tcp6', 'udp', 'udp6'].flatMap((proto) =>
          rowsOf(`/proc/net/${proto}`)
            .slice(1)
            .map((row) => ({ proto, row })),
        );
        const programs = await programsByInode();
        return rows.map(({ proto, row: [, local = '', remote = '', state, queues = '', , , user, , inode = ''] }) => {
          const [sending, receiving] = queues.split(':').map((size) => String(Number.parseInt(size, 16)));
          return {
            proto,
            'recv-q': receiving,
            'send-q': sending,
            'local-address': endpoint(local),
            'remote-address': endpoint(remote),
            state: proto.startsWith('tcp') ? (TCP_STATES[Number(`0x${state}`) - 1] ?? 'UNKNOWN') : undefined,
            user,
            inode,
            program: programs.get(inode) ?? '-',
          };
        });
      },
    }),
    defineFunction({
      name: 'network.arp',
      summary: 'Give the IPv4 address of each neighbour, by its hardware address.',
      run: () =>
        new Map(
          rowsOf('/proc/net/arp')
            .filter(([, , flags]) => Number(flags) & IS_RESOLVED)
            .map(([address = '', , , hardware = '']) => [hardware, address]),
        ),
    }),
  ];
}
