import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Logger } from '@muster/config';
import { messageOf } from '@muster/values';

const NOTIFY_TIMEOUT_MS = 30_000;

/** Out of the environment, or a program that a job starts could report its own state as the daemon's. */
export function takeNotifySocket(): string | undefined {
  const socket = process.env.NOTIFY_SOCKET;
  delete process.env.NOTIFY_SOCKET;
  return socket;
}

/** Node has no datagram sockets in the Unix domain, so a child speaks for us, and the unit needs `NotifyAccess=all`. */
export async function notifyReady(socket: string, log: Logger): Promise<void> {
  const env = { ...process.env, NOTIFY_SOCKET: socket };
  try {
    await promisify(execFile)('systemd-notify', ['--ready'], { env, timeout: NOTIFY_TIMEOUT_MS });
  } catch (error) {
    log.warn(`Could not tell systemd that the daemon is ready: ${messageOf(error)}`);
  }
}
