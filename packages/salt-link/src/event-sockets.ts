// Salt's Python library looks for its sockets under fixed names in `sock_dir`, which a running Salt may be using.
import { chmodSync, lstatSync, renameSync } from 'node:fs';
import type { Socket } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { type Logger, LossLog } from '@muster/config';
import { isListening, type LocalServer, removeFile, serveSocket } from '@muster/protocol';
import { codeOf, MusterError, messageOf } from '@muster/values';
import { FrameReader, readEvent, type SaltEvent } from './event-frames.ts';

export interface SaltSocket {
  readonly path: string;
  /** Whether other users than its owner may connect. */
  readonly isShared?: boolean;
  accept(socket: Socket): void;
}

async function serveInPlace({ path, isShared, accept }: SaltSocket): Promise<LocalServer> {
  // Made in a private folder, so that it is never open wider than meant, and so that Node does not remove the name at the end.
  const made = join(dirname(path), 'muster', basename(path));
  const server = await serveSocket(made, accept);
  if (isShared) chmodSync(made, 0o666);
  const { ino } = lstatSync(made);
  try {
    renameSync(made, path);
  } catch (cause) {
    await server.close();
    throw new MusterError('CANNOT_LISTEN', `Cannot listen on ${path}: ${messageOf(cause)}`, { cause });
  }
  return {
    close() {
      // A Salt that was started meanwhile has put its own there.
      if (lstatSync(path, { throwIfNoEntry: false })?.ino === ino) removeFile(path);
      return server.close();
    },
  };
}

/** Rejects with `ALREADY_RUNNING`, having touched nothing, if another program listens on any of them. */
export async function serveSaltSockets(sockets: readonly SaltSocket[]): Promise<LocalServer> {
  for (const { path } of sockets) {
    if (!(await isListening(path))) continue;
    const advice = 'Stop it, give this daemon another sock_dir, or remove salt_clients';
    throw new MusterError('ALREADY_RUNNING', `Another program, probably Salt, listens on ${path}. ${advice}`);
  }
  const servers: LocalServer[] = [];
  const close = async (): Promise<void> => {
    for (const server of servers.splice(0)) await server.close();
  };
  try {
    for (const socket of sockets) servers.push(await serveInPlace(socket));
  } catch (error) {
    await close();
    throw error;
  }
  return { close };
}

/** Takes what `fire_event` sends. The sender gets no answer, so it is read only as fast as `fire` keeps up. */
export function firedEvents(fire: (event: SaltEvent) => Promise<void> | void, log: Logger): (socket: Socket) => void {
  let cause = '';
  const losses = new LossLog<'events'>((count) =>
    log.error(`${count('events')} events that Salt's Python library fired were lost. The last: ${cause}`),
  );
  const lose = (error: unknown): void => {
    cause = messageOf(error);
    losses.add({ events: 1 });
  };
  const take = async (body: Buffer): Promise<void> => fire(readEvent(body));
  const read = async (socket: Socket): Promise<void> => {
    const reader = new FrameReader();
    for await (const chunk of socket) {
      reader.push(chunk as Buffer);
      const taken: Promise<void>[] = [];
      for (let body = reader.next(); body; body = reader.next()) taken.push(take(body).catch(lose));
      await Promise.all(taken);
    }
    if (reader.length > 0) lose('its sender went before it was whole');
  };
  // Our own end closes a connection early when the daemon stops.
  return (socket) => void read(socket).catch((error) => codeOf(error) === 'ERR_STREAM_PREMATURE_CLOSE' || lose(error));
}
