import type { Socket } from 'node:net';
import type { Parameters } from './parameters.ts';

const IPPROTO_TCP = 6;
/** Linux's numbers for the socket options that Node cannot set. */
const OPTIONS = { keepalives_interval: 5, keepalives_count: 6, tcp_user_timeout: 18 } as const;

/** Gives what applies the link's TCP parameters to a connected socket. Zero leaves a default as it is. */
export async function tcpTuner(parameters: Parameters, idleMs: number): Promise<(socket: Socket) => void> {
  const given = (name: keyof Parameters): number => Math.max(0, Number(parameters[name] ?? 0));
  const native = (Object.keys(OPTIONS) as (keyof typeof OPTIONS)[]).filter(given);
  const koffi = native.length > 0 ? (await import('koffi')).default : undefined;
  const setOption = koffi?.load(null).func('int setsockopt(int, int, int, const int *, unsigned int)');
  return (socket) => {
    if (Number(parameters.keepalives ?? 1) !== 0) socket.setKeepAlive(true, given('keepalives_idle') * 1000 || idleMs);
    for (const name of native) {
      // Node has no public way to a socket's descriptor.
      const { fd } = (socket as unknown as { _handle: { fd: number } })._handle;
      if (setOption?.(fd, IPPROTO_TCP, OPTIONS[name], Int32Array.of(given(name)), 4) !== 0)
        socket.destroy(new Error(`the system does not take this ${name}`));
    }
  };
}
