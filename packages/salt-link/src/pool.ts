import type { Connection } from '@muster/protocol';

export interface PoolLimits {
  count(): number;
  /** Of unfinished messages, for all connections together. */
  readonly bytes: number;
  /** A connection is closed because of the bytes. */
  onOverflow(): void;
}

/** Connections under one limit. Past the count the oldest is closed, and past the bytes the one that holds most. */
export class Pool {
  readonly #members = new Map<Connection, { since: number; bytes: number }>();
  #bytes = 0;

  constructor(private readonly limits: PoolLimits) {}

  add(connection: Connection, now: number): void {
    this.#members.set(connection, { since: now, bytes: 0 });
    connection.onBytes = () => this.#weigh(connection);
    for (const oldest of this.#members.keys()) {
      if (this.#members.size <= this.limits.count()) return;
      this.#close(oldest);
    }
  }

  remove(connection: Connection): void {
    this.#bytes -= this.#members.get(connection)?.bytes ?? 0;
    this.#members.delete(connection);
  }

  closeOlderThan(time: number): void {
    for (const [connection, { since }] of this.#members) {
      if (since >= time) return;
      this.#close(connection);
    }
  }

  #close(connection: Connection): void {
    this.remove(connection);
    connection.close();
  }

  #weigh(connection: Connection): void {
    const member = this.#members.get(connection);
    if (!member) return;
    this.#bytes += connection.reader.heldBytes - member.bytes;
    member.bytes = connection.reader.heldBytes;
    if (this.#bytes <= this.limits.bytes) return;
    const [largest] = [...this.#members].reduce((one, other) => (other[1].bytes > one[1].bytes ? other : one));
    this.limits.onOverflow();
    this.#close(largest);
  }
}
