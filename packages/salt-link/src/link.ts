import { LossLog } from '@muster/config';
import { type Connection, HandshakeQueue, MESSAGE_LIMITS } from '@muster/protocol';
import type { SaltHost } from './host.ts';
import { Keys } from './keys.ts';
import { Pool } from './pool.ts';
import { RequestPort } from './request-port.ts';
import { Requests } from './requests/table.ts';
import { Subscribers } from './subscribers.ts';

const STRANGER_MS = 60_000;
const SPARE_STRANGERS = 1000;
/** A minion that reconnects has a few request sockets and a publish socket. */
const STRANGERS_PER_KEY = 4;

/** The master's side of Salt's ZeroMQ protocol. Its strangers have limits of their own, so they cannot crowd out ours. */
export class SaltLink {
  readonly #strangers: Pool;
  readonly #subscribers: Subscribers;
  readonly #requestPort: RequestPort;

  constructor(private readonly host: SaltHost) {
    const keys = new Keys(host);
    const queue = new HandshakeQueue(host.clock);
    // A minion's first request on each connection counts as a stranger's, and may be a return.
    const overflows = new LossLog<'requests'>((count) =>
      host.log.warn(`${count('requests')} large requests in Salt's protocol were cut off, as too many came at once`),
    );
    const strangers = new Pool({
      count: () => SPARE_STRANGERS + STRANGERS_PER_KEY * host.keyCount(),
      bytes: MESSAGE_LIMITS.bytes,
      onOverflow: () => overflows.add({ requests: 1 }),
    });
    this.#strangers = strangers;
    this.#subscribers = new Subscribers(host, strangers, keys.publishBox, queue);
    this.#requestPort = new RequestPort({
      host,
      keys,
      queue,
      strangers,
      requests: new Requests(host, this.#subscribers),
    });
  }

  acceptRequester(connection: Connection): void {
    connection.trust();
    this.#requestPort.accept(connection);
  }

  acceptSubscriber(connection: Connection, topic: Buffer): void {
    connection.trust();
    this.#subscribers.accept(connection, topic);
  }

  /** The id's key no longer counts. */
  evict(id: string): void {
    this.#requestPort.evict(id);
  }

  tick(): void {
    const now = this.host.clock.steady();
    this.#strangers.closeOlderThan(now - STRANGER_MS);
    this.#subscribers.tick(now);
  }
}
