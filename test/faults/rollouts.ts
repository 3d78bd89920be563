import { setTimeout as sleep } from 'node:timers/promises';
import { Client, isOutage } from '@muster/client';
import { leaveMark, markCommand, OWN_FOLDER } from './rollout-marks.ts';

const AT_ONCE = 3;
const LOOK_MS = 250;
const PAUSE_MS = 1500;
/** Longer than any one fault. It is also how long a minion that leaves with the job keeps its slot. */
const GATE_TIMEOUT = 30;

export const RACK_GRAIN = 'rack';
export const rackOf = (host) => `rack${host.number % 2}`;

/** Taken in turn. The command fails on the minion that `fails`. Minions go in the order of their ids. */
const KINDS = [
  { size: 2 },
  { size: 3, onePer: true },
  { size: 3, canary: 1, isGated: true },
  { size: 1, steering: 'pause' },
  { size: 2, canary: 1, fails: 'victim1' },
  { size: 1, isGated: true, steering: 'stop' },
  { size: 2, isGated: true, onePer: true },
  { size: 1, failhard: true, fails: 'witness1' },
  { size: 3, canary: 2 },
  // Its job has long been at rest when the gates pass, which must not let the store evict it.
  { size: 100, isGated: true, gateSeconds: 8 },
];

function requestFor({ number, ids, size, canary, onePer, isGated, gateSeconds = 0, failhard, fails }, random) {
  const work = `sleep ${random.pick([0.2, 0.5, 1])}`;
  const ending = fails ? `case ${OWN_FOLDER} in */${fails}) exit 1; esac` : ':';
  // The gate fails its first try on each minion.
  const tried = `${OWN_FOLDER}/tried.${number}`;
  const gate = `[ -e ${tried} ] || { : > ${tried}; exit 1; }; sleep ${gateSeconds}; ${markCommand('passed', number)}`;
  return {
    tgt: ids,
    tgt_type: 'list',
    calls: [
      { fun: 'cmd.run', arg: [[markCommand('start', number), work, markCommand('end', number), ending].join('; ')] },
    ],
    size,
    canary,
    failhard,
    onePer: onePer ? RACK_GRAIN : undefined,
    gate: isGated ? { fun: 'cmd.run', arg: [gate] } : undefined,
    gateTimeout: GATE_TIMEOUT,
  };
}

/** Keeps rollouts going, steers some of them, and reads each one's status until it has ended. */
export class RolloutStream {
  /**
   * Each has what was asked, and `askedAt`. Once it is known to be stored it has a `jid`, and later `overAt` and its
   * last `status`. That is not an ended one if the job was evicted first.
   */
  rollouts = [];
  #followers = [];

  constructor(
    private readonly world,
    private readonly signal,
  ) {}

  get open() {
    return this.rollouts.filter(({ jid, overAt }) => jid && !overAt);
  }

  /** A master may have stored a rollout whose start it never confirmed. */
  see({ tag, data }) {
    const [, jid] = /^salt\/batch\/(\d+)\/new$/.exec(tag) ?? [];
    const [, number] = (jid && /^rollout (\d+)$/.exec(data.get('user'))) ?? [];
    if (number) this.#adopt(this.rollouts[number - 1], jid);
  }

  async run(random, isOver) {
    const { connection, minions } = this.world;
    const ids = minions.map(({ name }) => name);
    for (; !isOver(); await sleep(LOOK_MS)) {
      if (this.open.length >= AT_ONCE) continue;
      const stored = this.rollouts.filter(({ jid }) => jid).length;
      const kind = KINDS[stored % KINDS.length];
      const rollout = { ...kind, ids, number: this.rollouts.length + 1, askedAt: performance.now() };
      this.rollouts.push(rollout);
      try {
        const { jid } = await new Client(connection, `rollout ${rollout.number}`).startRollout(
          requestFor(rollout, random),
        );
        this.#adopt(rollout, jid);
      } catch (error) {
        if (!isOutage(error)) rollout.refusal = error.message;
      }
    }
  }

  finish() {
    return Promise.all(this.#followers);
  }

  #adopt(rollout, jid) {
    if (rollout.jid) return;
    rollout.jid = jid;
    this.#followers.push(this.#follow(rollout));
  }

  async #follow(rollout) {
    for (; !rollout.overAt && !this.signal.aborted; await sleep(LOOK_MS))
      await this.#look(rollout).catch((error) => (isOutage(error) ? undefined : Promise.reject(error)));
  }

  async #look(rollout) {
    const { client, root } = this.world;
    const { jid, number, steering } = rollout;
    const status = await client.rolloutStatus(jid);
    rollout.status = status ?? rollout.status;
    if (!status || status.ended) {
      rollout.overAt = performance.now();
      leaveMark(root, 'over', number);
    } else if (steering && !rollout.steeredAt) {
      if (status.changed.length === 0) return;
      rollout.wasSteered = true;
      await client.steerRollout(jid, steering);
      const after = await client.rolloutStatus(jid);
      Object.assign(rollout, { steeredAt: performance.now(), held: after && [...after.waiting, ...after.spared] });
    } else if (status.state === 'paused' && performance.now() > rollout.steeredAt + PAUSE_MS) {
      leaveMark(root, 'resumed', number);
      await client.steerRollout(jid, 'resume');
    }
  }
}
