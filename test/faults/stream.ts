import { setTimeout as sleep } from 'node:timers/promises';

const MAX_UNANSWERED = 20;

/** The steady stream of jobs. Each has a number, which it writes down when it starts and ends, and returns. */
export class JobStream {
  /** By number, the id of each job that the master said it had stored. */
  confirmed = new Map();
  publishedAt = new Map();
  #last = 0;
  #unanswered = 0;

  constructor(private readonly client) {}

  publishMarked(ids, work, deliverWithin) {
    const number = ++this.#last;
    const mark = (word) => `echo ${word} ${number} >> "$MARKS"`;
    const script = `${mark('start')}; ${work}; ${mark('end')}; echo ${number}`;
    return this.#publish(number, { tgt: ids, calls: [{ fun: 'cmd.run', arg: [script] }], deliverWithin });
  }

  /** It runs inside the daemon, without the journal, so its only mark is a line in the minion's log. */
  publishQuick(ids) {
    const number = ++this.#last;
    return this.#publish(number, { tgt: ids, calls: [{ fun: 'test.echo', arg: [String(number)] }] });
  }

  async #publish(number, request) {
    if (this.#unanswered >= MAX_UNANSWERED) return;
    this.#unanswered++;
    this.publishedAt.set(number, performance.now());
    try {
      this.confirmed.set(number, (await this.client.publish({ ...request, tgt_type: 'list' })).jid);
    } catch (error) {
      if (!['MASTER_UNAVAILABLE', 'STORE_UNAVAILABLE'].includes(error.code)) throw error;
    } finally {
      this.#unanswered--;
    }
  }

  /** The rates are in executions a second. */
  async run(ids, { markedRate, quickRate }, random, signal) {
    const repeat = async (perSecond, publish) => {
      for (; perSecond > 0 && !signal.aborted; await sleep(1000 / perSecond)) void publish();
    };
    await Promise.all([
      repeat(markedRate, () =>
        this.publishMarked(
          [random.pick(ids)],
          random.pick([':', ':', 'sleep 0.5', 'sleep 2']),
          random.chance(0.2) ? 8 : undefined,
        ),
      ),
      repeat(quickRate / ids.length, () => this.publishQuick(ids)),
    ]);
  }
}
