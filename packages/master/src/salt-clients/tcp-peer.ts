// Salt's clients come over TCP, where a socket does not say whose it is. The kernel's table of connections does.
import { readdir, readFile, readlink } from 'node:fs/promises';
import { SocketAddress } from 'node:net';
import { endianness } from 'node:os';
import { codeOf } from '@muster/values';
import type { Ends } from '../link/peer.ts';

const ESTABLISHED = '01';

export interface TcpPeer {
  readonly uid: number;
  readonly inode: string;
}

const unmapped = (address: string): string => address.replace(/^::ffff:(?=.*\.)/, '').replace(/%.*/, '');

/** Whether the other end can be on this machine at all. */
export function looksLocal({ localAddress = '', remoteAddress }: Ends): boolean {
  return (
    remoteAddress !== undefined && (remoteAddress === localAddress || /^(127\.|::1$)/.test(unmapped(remoteAddress)))
  );
}

/** The table has addresses as 32-bit words in the machine's byte order. */
function addressIn(field: string): string {
  const bytes = Buffer.from(field.slice(0, field.indexOf(':')), 'hex');
  if (endianness() === 'LE') bytes.swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/(.{4})(?!$)/g, '$1:');
  return unmapped(new SocketAddress({ address, family: 'ipv6' }).address);
}

async function findIn(table: string, ends: Ends): Promise<TcpPeer | undefined> {
  const { localAddress = '', localPort = 0, remoteAddress = '', remotePort = 0 } = ends;
  const hex = (port: number): string => port.toString(16).toUpperCase().padStart(4, '0');
  const rows = new RegExp(`: (\\w+:${hex(remotePort)} \\w+:${hex(localPort)} ${ESTABLISHED} .*)`, 'g');
  // A kernel without IPv6 has no table for it.
  const text = await readFile(table, 'latin1').catch((error) =>
    codeOf(error) === 'ENOENT' ? '' : Promise.reject(error),
  );
  for (const [, row = ''] of text.matchAll(rows)) {
    const [from = '', to = '', , , , , uid, , inode = ''] = row.split(/ +/);
    if (addressIn(from) === unmapped(remoteAddress) && addressIn(to) === unmapped(localAddress))
      return { uid: Number(uid), inode };
  }
  return undefined;
}

/** Nothing if no process of this machine has the other end. */
export async function findTcpPeer(ends: Ends): Promise<TcpPeer | undefined> {
  // A table is read in pieces, and can lose a row while others come and go. So it gets a second look.
  for (const table of ['tcp', 'tcp6', 'tcp', 'tcp6']) {
    const found = await findIn(`/proc/self/net/${table}`, ends);
    if (found) return found;
  }
  return undefined;
}

/** Whether the process has that socket open. Also true if the kernel does not show us. */
export async function mayHold(pid: number, { inode }: TcpPeer): Promise<boolean> {
  const isHidden = (error: unknown): boolean => codeOf(error) === 'EACCES' || pid === 0;
  const folder = `/proc/${pid}/fd`;
  const holds = (name: string): Promise<boolean> =>
    readlink(`${folder}/${name}`).then((target) => target === `socket:[${inode}]`, isHidden);
  return readdir(folder).then(async (names) => (await Promise.all(names.map(holds))).includes(true), isHidden);
}
