import { once } from 'node:events';
import { chmodSync, closeSync, openSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { basename, dirname } from 'node:path';
import { createFolders } from '@muster/config';
import { codeOf, MusterError } from '@muster/values';
import { headerOf, MessageReader } from './local-framing.ts';
import { LOCAL_LIMITS, type LocalLimits, LocalPeers } from './local-peers.ts';
import { removeFile } from './remove.ts';
import { type Caller, type MethodTable, type Responder, RpcClient } from './rpc.ts';

const MAX_SOCKET_PATH_BYTES = 107;

/** The kernel cuts a long socket path short, so such a path is reached through a descriptor of its folder. */
export function shortSocketPath(path: string): { path: string; release(): void } {
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return { path, release() {} };
  const folder = openSync(dirname(path), 'r');
  return { path: `/proc/self/fd/${folder}/${basename(path)}`, release: () => closeSync(folder) };
}

export function writeMessage(socket: Socket, message: Buffer): void {
  if (!socket.writable) return;
  socket.cork();
  socket.write(headerOf(message));
  socket.write(message);
  socket.uncork();
}

export function readMessages(socket: Socket, onMessage: (message: Buffer) => void): void {
  const reader = new MessageReader();
  socket.on('data', (chunk: Buffer) => {
    reader.push(chunk);
    try {
      for (let message = reader.next(); message; message = reader.next()) onMessage(message);
    } catch {
      socket.destroy();
    }
  });
  // 'close' follows, and that is where the waiting calls fail.
  socket.on('error', () => {});
}

async function openSocket(path: string): Promise<Socket> {
  const short = shortSocketPath(path);
  try {
    const socket = connect(short.path);
    await once(socket, 'connect');
    return socket;
  } finally {
    short.release();
  }
}

/** Whether the error from `connectLocal` says that no daemon is there. */
export function isNobodyListening(error: unknown): boolean {
  return ['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes(codeOf(error) ?? '');
}

export interface LocalConnection<Table extends MethodTable> extends Caller<Table> {
  readonly isOpen: boolean;
  /** Whether the connection keeps this process running, as it does at first. */
  holdProcess(holds: boolean): void;
  close(): void;
}

/** Calls that wait when the connection ends reject with the code `CONNECTION_CLOSED`. */
export async function connectLocal<Table extends MethodTable>(
  path: string,
  table: Table,
): Promise<LocalConnection<Table>> {
  const socket = await openSocket(path);
  const rpc = new RpcClient(table, (message) => writeMessage(socket, message));
  readMessages(socket, (message) => rpc.receive(message));
  socket.on('close', () => rpc.fail(new MusterError('CONNECTION_CLOSED', `The connection to ${path} closed`)));
  return {
    call: (name, params) => rpc.call(name, params),
    get isOpen() {
      return !socket.destroyed && !socket.readableEnded;
    },
    holdProcess: (holds) => void (holds ? socket.ref() : socket.unref()),
    close: () => socket.destroy(),
  };
}

export interface LocalServer {
  close(): Promise<void>;
}

export async function isListening(path: string): Promise<boolean> {
  try {
    (await openSocket(path)).destroy();
    return true;
  } catch (error) {
    if (isNobodyListening(error)) return false;
    throw error;
  }
}

/** Listens for the owner alone, unless it `isShared` with every user. Closing it ends every connection. */
export async function serveSocket(
  path: string,
  onConnection: (socket: Socket) => void,
  { isShared = false } = {},
): Promise<LocalServer> {
  createFolders(dirname(path), 0o755);
  chmodSync(dirname(path), isShared ? 0o755 : 0o700);
  if (await isListening(path))
    throw new MusterError(
      'ALREADY_RUNNING',
      `Another daemon with this configuration is running: it listens on ${path}`,
    );
  removeFile(path);
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    onConnection(socket);
  });
  const short = shortSocketPath(path);
  await once(server.listen(short.path), 'listening');
  chmodSync(path, isShared ? 0o666 : 0o600);
  // A failed accept, as at the descriptor limit, costs that one client its connection.
  server.on('error', () => {});
  const close = async (): Promise<void> => {
    const closed = once(server.close(), 'close');
    for (const socket of sockets) socket.destroy();
    await closed;
    short.release();
  };
  // A second release would close whichever descriptor has the number by then.
  let closing: Promise<void> | undefined;
  return { close: () => (closing ??= close()) };
}

export interface ListenOptions {
  readonly limits?: LocalLimits;
  /** A client has been closed for not reading. It repeats its reads on a new connection. */
  onStalled?(): void;
}

/** Answers calls. Each request's context is a signal that aborts when its connection closes. */
export function listenLocal(
  path: string,
  respond: Responder<AbortSignal>,
  { limits = LOCAL_LIMITS, onStalled = () => {} }: ListenOptions = {},
): Promise<LocalServer> {
  const peers = new LocalPeers(limits, onStalled);
  return serveSocket(path, (socket) => peers.accept(socket, { respond }));
}
