import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { plain } from '../support/fleet.ts';

const SAMPLE_MS = 200;

/** What was done and seen, on this process's steady clock. */
export class History {
  /** `{ kind, id, from, to }`, with the traits of the fault. `since` is when it had taken hold. */
  faults = [];
  powerCuts = [];
  /** Each `{ at, id, change, reason }`, as a subscriber got it. */
  changes = [];
  /** Each `{ jid, from, to, present }`: what the runner said. */
  samples = [];
  /** Each `{ at, jid, present, announced }`: an answer of the runner on the bus, and what the events before it had said. */
  answers = [];
  /** By tag, how often each return was announced. */
  returnEvents = new Map();
  recoveriesMs = [];
  complaints = [];
  #announced = new Set();
  #marks = new Set();

  async listen(client, signal) {
    for await (const { tag, data } of client.events({ since: 'oldest', signal })) {
      if (/^salt\/job\/\d+\/ret\//.test(tag)) this.returnEvents.set(tag, (this.returnEvents.get(tag) ?? 0) + 1);
      if (tag.startsWith('harness/')) this.#marks.add(tag);
      if (data.get('fun') === 'runner.manage.present' && data.has('return')) {
        this.answers.push({
          at: performance.now(),
          jid: data.get('jid'),
          present: data.get('return'),
          announced: [...this.#announced],
        });
      }
      if (!tag.startsWith('muster/presence/')) continue;
      const { id, change, reason } = plain(data);
      this.changes.push({ at: performance.now(), id, change, reason });
      this.#announced[change === 'new' ? 'add' : 'delete'](id);
    }
  }

  async catchUp(client) {
    const tag = `harness/${this.#marks.size}`;
    await client.fireEvent(tag, {});
    while (!this.#marks.has(tag)) await sleep(20);
  }

  async sample(client, signal) {
    for (; !signal.aborted; await sleep(SAMPLE_MS)) {
      const from = performance.now();
      const answer = await client.runner({ fun: 'manage.present' }).catch(() => undefined);
      if (answer)
        this.samples.push({
          jid: answer.jid,
          from,
          to: performance.now(),
          present: answer.result.return,
        });
    }
  }
}

/** Every stored job of the stream, as `{ jid, number, isQuick, outcomes }`. */
export async function storedJobs(connection) {
  const jobs = [];
  for (const fun of ['cmd.run', 'test.echo']) {
    let before: string | undefined;
    do {
      const page = await connection.call('jobs.list', { before, limit: 500, fun });
      for (const { job } of page.jobs) {
        const { outcomes } = await connection.call('jobs.outcomes', { jid: job.jid });
        jobs.push({
          jid: job.jid,
          number: Number(/\d+$/.exec(job.calls[0].arg[0])[0]),
          isQuick: fun === 'test.echo',
          outcomes,
        });
      }
      before = page.next;
    } while (before);
  }
  return jobs;
}

/** How often each line, such as `start 17`, was written on a minion. */
export function marksOf(host) {
  const counts = new Map();
  for (const line of readFileSync(host.path('marks'), 'utf8').split('\n').filter(Boolean))
    counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}
