import { setTimeout as sleep } from 'node:timers/promises';
import { Client, isOutage } from '@muster/client';
import { targetOnColours } from './colours.ts';

const MAX_UNANSWERED = 20;
/** Of the fleet, for each marked job. */
const MARKED_SHARE = 1 / 3;

/** What a marked command does between its marks, and how. Most run under a supervisor alone. */
function workAtRandom(random) {
  const work = random.pick([':', ':', 'sleep 0.5', 'sleep 2']);
  // This takes the job to Node.
  if (random.chance(0.04)) return { work, kwarg: { template: 'jinja' } };
  // So much output takes a deputy.
  if (random.chance(0.02)) return { work: `${work}; head -c 300000 /dev/zero >&2`, kwarg: { redirect_stderr: false } };
  return { work };
}

/** Starts `work` so many times a second, and does not wait for it. */
export async function repeat(perSecond, work, signal) {
  while (perSecond > 0 && !signal.aborted) {
    work().catch((error) => (isOutage(error) || error.code === 'NO_SUCH_JOB' ? undefined : Promise.reject(error)));
    await sleep(1000 / perSecond, undefined, { signal }).catch(() => {});
  }
}

/** The stream's jobs are started under these names, by which their events tell them. */
export const numberOfUser = (user) => Number(/^stream (\d+)$/.exec(user)?.[1]) || undefined;

/** The steady stream of jobs. Each has a number, which it writes down when it starts and ends, and returns. */
export class JobStream {
  /** By number, each `{ kind, target, publishedAt }`. */
  requests = new Map();
  /** By number, the id of each job that the master said it had stored. */
  confirmed = new Map();
  /** The requests that a master has refused although it had its store, each with its `error` and when that came. */
  refusals = [];
  #unanswered = 0;

  constructor(private readonly connection) {}

  publishMarked(target, work, deliverWithin, kwarg) {
    const callFor = (number) => {
      const mark = (word) => `echo ${word} ${number} >> "$MARKS"`;
      return { fun: 'cmd.run', arg: [`${mark('start')}; ${work}; ${mark('end')}; echo ${number}`], kwarg };
    };
    return this.#publish('marked', target, callFor, deliverWithin);
  }

  /** It leaves no mark. Most run inside the daemon. The others leave a process that stands by for a job that does. */
  publishQuick(target, deliverWithin) {
    const callFor = (number) => ({ fun: number % 4 === 0 ? 'file.basename' : 'test.echo', arg: [String(number)] });
    return this.#publish('quick', target, callFor, deliverWithin);
  }

  /** Its states leave the marks. */
  publishHighstate(target) {
    return this.#publish('highstate', target, (number) => ({
      fun: 'state.apply',
      kwarg: { pillar: { number }, queue: true },
    }));
  }

  /** `given` is a list of ids, or a target that knows when it `holds`. */
  async #publish(kind, given, callFor, deliverWithin) {
    if (this.#unanswered >= MAX_UNANSWERED) return;
    const target = Array.isArray(given) ? { tgt: given, tgt_type: 'list' } : given;
    const number = this.requests.size + 1;
    this.#unanswered++;
    this.requests.set(number, { kind, target, publishedAt: performance.now() });
    try {
      const request = { tgt: target.tgt, tgt_type: target.tgt_type, calls: [callFor(number)], deliverWithin };
      this.confirmed.set(number, (await new Client(this.connection, `stream ${number}`).publish(request)).jid);
    } catch (error) {
      if (!isOutage(error) && !(target.holds && error.code === 'NO_MATCH'))
        this.refusals.push({ ...this.requests.get(number), error, at: performance.now() });
    } finally {
      this.#unanswered--;
    }
  }

  /** The rates of marked and quick jobs are in executions a second, and the others in jobs. */
  async run(ids, rates, randomFor, signal) {
    const [marked, states, targets] = ['jobs', 'highstates', 'targets'].map(randomFor);
    const heldOrNot = (random) => (random.chance(0.2) ? 8 : undefined);
    const perJob = Math.ceil(ids.length * MARKED_SHARE);
    const publishMarked = () => {
      const left = [...ids];
      const target = Array.from({ length: perJob }, () => left.splice(marked.between(0, left.length), 1)[0]);
      const { work, kwarg } = workAtRandom(marked);
      return this.publishMarked(target, work, heldOrNot(marked), kwarg);
    };
    const publishTargeted = () =>
      targets.chance(0.1)
        ? this.publishMarked(targetOnColours(targets), ':', heldOrNot(targets))
        : this.publishQuick(targetOnColours(targets), heldOrNot(targets));
    await Promise.all([
      repeat(rates.marked / perJob, publishMarked, signal),
      repeat(rates.quick / ids.length, () => this.publishQuick(ids), signal),
      repeat(rates.highstate, () => this.publishHighstate([states.pick(ids)]), signal),
      repeat(rates.targeted, publishTargeted, signal),
    ]);
  }
}
