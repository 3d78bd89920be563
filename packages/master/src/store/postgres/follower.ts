import { type Notice, readNotice } from '../notices.ts';
import { PAGE_BYTES } from '../sql-store.ts';
import type { Query } from './server.ts';

const PAGE = `
  SELECT seq, body FROM (
    SELECT seq, body, sum(length(body)) OVER (ORDER BY seq) - length(body) AS start
    FROM (SELECT seq, body FROM notices WHERE seq > $1 ORDER BY seq LIMIT 1000) AS next) AS sized
  WHERE start < ${PAGE_BYTES} ORDER BY seq`;

/** Reads the table of notices in order. PostgreSQL's NOTIFY only says that there is more to read. */
export class Follower {
  #reading: Promise<void> | undefined;

  constructor(
    private readonly query: Query,
    private position: number,
    private readonly take: (notice: Notice) => void | Promise<void>,
  ) {}

  /** Resolves once the notice with this number has been taken. After a failure, the follower is of no more use. */
  async reach(seq: number): Promise<void> {
    while (this.position < seq) {
      this.#reading ??= this.#readPage().then(() => {
        this.#reading = undefined;
      });
      await this.#reading;
    }
  }

  async #readPage(): Promise<void> {
    const rows = await this.query<{ seq: number; body: Uint8Array }>(PAGE, this.position);
    if (rows[0]?.seq !== this.position + 1) throw new Error('it no longer has the changes that this master has missed');
    for (const { seq, body } of rows) {
      const notice = readNotice(body);
      if (notice) await this.take(notice);
      this.position = seq;
    }
  }
}
