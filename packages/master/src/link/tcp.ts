// What Linux can do for a TCP socket, and Node has no call for.
import type { Server, Socket } from 'node:net';
import type { LinkState } from '@muster/protocol';
import { MusterError } from '@muster/values';

const SOL_SOCKET = 1;
const IPPROTO_TCP = 6;
const OPTIONS = {
  keepalive: [SOL_SOCKET, 9],
  noDelay: [IPPROTO_TCP, 1],
  keepaliveIdleSeconds: [IPPROTO_TCP, 4],
  keepaliveIntervalSeconds: [IPPROTO_TCP, 5],
  userTimeoutMs: [IPPROTO_TCP, 18],
} as const;
export type TcpOptions = Partial<Record<keyof typeof OPTIONS, number>>;

const TCP_INFO = 11;
/** Places in `struct tcp_info`, counted in 32-bit words. */
const INFO = { unacked: 6, lastDataReceived: 13, lastAckReceived: 14, bytesAcked: 30, minRtt: 37, words: 38 };
/** The least round trip before one has been measured. */
const NO_RTT = 0xffff_ffff;
const SOCK_NONBLOCK = 0o4000;
const SOCK_CLOEXEC = 0o2000000;

export interface Tcp {
  /** Connections inherit the options of the server that accepts them. */
  set(socket: Server | Socket, options: TcpOptions): void;
  /** Nothing once the socket is closed. */
  stateOf(socket: Socket): LinkState | undefined;
  /** The descriptor of a connection that waits to be accepted, if there is one. */
  accept(server: Server): number | undefined;
}

/** Node has no public way to a socket's descriptor. */
export function descriptorOf(socket: Server | Socket): number {
  return (socket as unknown as { _handle: { fd: number } | null })._handle?.fd ?? -1;
}

export async function loadTcp(): Promise<Tcp> {
  const { default: koffi } = await import('koffi');
  const libc = koffi.load(null);
  const setOption = libc.func('int setsockopt(int, int, int, const void *, unsigned int)');
  const getOption = libc.func('int getsockopt(int, int, int, void *, void *)');
  const accept = libc.func('int accept4(int, void *, void *, int)');
  const info = new Uint32Array(INFO.words);
  const wideInfo = new BigUint64Array(info.buffer);
  const length = new Uint32Array(1);
  const word = (index: number): number => info[index] ?? 0;
  return {
    set(socket, options) {
      const fd = descriptorOf(socket);
      for (const [name, value] of Object.entries(options)) {
        if (fd >= 0 && setOption(fd, ...OPTIONS[name as keyof TcpOptions], Int32Array.of(value), 4) !== 0)
          throw new MusterError('CANNOT_LISTEN', `The system does not take ${value} for the TCP option ${name}`);
      }
    },
    stateOf(socket) {
      info.fill(0);
      length[0] = info.byteLength;
      if (getOption(descriptorOf(socket), IPPROTO_TCP, TCP_INFO, info, length) !== 0) return undefined;
      return {
        sinceDataMs: word(INFO.lastDataReceived),
        sinceAckMs: word(INFO.lastAckReceived),
        writtenBytes: socket.bytesWritten,
        ackedBytes: Number(wideInfo[INFO.bytesAcked / 2]),
        isSending: word(INFO.unacked) > 0,
        roundTripMs: word(INFO.minRtt) === NO_RTT ? 0 : word(INFO.minRtt) / 1000,
      };
    },
    accept(server) {
      const fd: number = accept(descriptorOf(server), null, null, SOCK_NONBLOCK | SOCK_CLOEXEC);
      return fd < 0 ? undefined : fd;
    },
  };
}
