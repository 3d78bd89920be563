import { type Logger, LossLog } from '@muster/config';
import { type Connection, MESSAGE_LIMITS, ProtocolError, zmtpFrame, zmtpLeadingFrame } from '@muster/protocol';
import { type Dict, isDict, type Plain } from '@muster/values';
import { pack, unpack } from './codec.ts';
import { Pool } from './pool.ts';

const COMMANDS = ['publish', 'runner', 'wheel'] as const;
/** Nobody has proved anything when a request is read. A list of 100,000 ids still fits. */
const LIMITS = { bytes: 32 * 1024 * 1024, depth: 100, containers: 100_000, values: 500_000 };
const MAX_UNDER_WAY = 256;
const MAX_IDLE = 1000;
const IDLE_MS = 60_000;
/** A client makes a connection for each request, and asks once more after it has read its key again. */
const REQUESTS_PER_CONNECTION = 4;

export interface ClientRequest {
  readonly cmd: (typeof COMMANDS)[number];
  readonly load: Dict;
}

/** Nothing for any other message, such as a minion's. */
export function readClientRequest(message: Buffer): ClientRequest | undefined {
  if (message.length > LIMITS.bytes) return undefined;
  const envelope = unpack(message, LIMITS);
  const load = isDict(envelope) && envelope.get('enc') === 'clear' ? envelope.get('load') : undefined;
  const cmd = COMMANDS.find((name) => isDict(load) && load.get('cmd') === name);
  return cmd && isDict(load) ? { cmd, load } : undefined;
}

/** Never rejects. `closed` aborts when the client has gone. */
export type ClientHandler<Peer> = (request: ClientRequest, connection: Peer, closed: AbortSignal) => Promise<Plain>;

/** The REQ sockets of Salt's Python clients, which send one request at a time and in the clear. */
export class ClientPort<Peer extends Connection> {
  readonly #idle: Pool;
  readonly #underWay = { count: 0, bytes: 0 };

  constructor(
    private readonly clock: { steady(): number },
    log: Logger,
    private readonly answer: ClientHandler<Peer>,
  ) {
    const overflows = new LossLog<'requests'>((count) =>
      log.warn(`${count('requests')} large requests of Salt's clients were cut off, as too many came at once`),
    );
    const onOverflow = (): void => overflows.add({ requests: 1 });
    this.#idle = new Pool({ count: () => MAX_IDLE, bytes: MESSAGE_LIMITS.bytes, onOverflow });
  }

  /** If the first message is not a client's, `otherwise` takes the connection over, and then gets that message. */
  accept(connection: Peer, otherwise: () => void): void {
    const closed = new AbortController();
    const before = connection.onMessage;
    let [requests, isBusy] = [0, false];
    connection.trust();
    // A Salt minion on this machine may begin with a large return.
    Object.assign(connection.reader, { skipsDelimiters: true, maxFrameBytes: MESSAGE_LIMITS.bytes });
    connection.onClose = () => {
      this.#idle.remove(connection);
      closed.abort();
    };
    connection.onMessage = (message) => {
      const request = readClientRequest(message);
      if (!request && requests === 0) {
        this.#idle.remove(connection);
        connection.onMessage = before;
        otherwise();
        return connection.onMessage(message);
      }
      if (!request || isBusy || ++requests > REQUESTS_PER_CONNECTION)
        throw new ProtocolError("it is not one of Salt's clients");
      isBusy = true;
      this.#idle.remove(connection);
      // The pool no longer counts its bytes, and nothing more may come before the answer.
      connection.reader.maxFrameBytes = 0;
      void this.#reply(request, message.length, connection, closed.signal).then((reply) => {
        if (!connection.isOpen) return;
        isBusy = false;
        connection.reader.maxFrameBytes = LIMITS.bytes;
        this.#idle.add(connection, this.clock.steady());
        connection.write(Buffer.concat([zmtpLeadingFrame(Buffer.alloc(0)), zmtpFrame(pack(reply))]));
      });
    };
    this.#idle.add(connection, this.clock.steady());
  }

  tick(): void {
    this.#idle.closeOlderThan(this.clock.steady() - IDLE_MS);
  }

  async #reply(request: ClientRequest, bytes: number, connection: Peer, closed: AbortSignal): Promise<Plain> {
    const underWay = this.#underWay;
    if (underWay.count >= MAX_UNDER_WAY || underWay.bytes + bytes > MESSAGE_LIMITS.bytes)
      return { error: { name: 'SaltClientError', message: 'The master has too many requests under way' } };
    underWay.count++;
    underWay.bytes += bytes;
    try {
      return await this.answer(request, connection, closed);
    } finally {
      underWay.count--;
      underWay.bytes -= bytes;
    }
  }
}
