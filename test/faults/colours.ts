import { join } from 'node:path';
import { writeWhole } from './trees.ts';

const COLOURS = ['red', 'green', 'blue'];

const SOURCES = {
  grain: {
    pathOf: (_root, host) => host.path('etc', 'grains'),
    refresh: { fun: 'saltutil.refresh_grains', kwarg: { refresh_pillar: false } },
    read: { fun: 'grains.get', arg: ['colour'] },
  },
  pillar: {
    pathOf: (root, host) => join(root, 'pillar/colours', `${host.name}.sls`),
    refresh: { fun: 'saltutil.refresh_pillar' },
    read: { fun: 'pillar.get', arg: ['colour'] },
  },
};

/** Each gives a target on two colours, and what it means. */
const TARGETS = [
  (a) => ({ tgt_type: 'grain', tgt: `colour:${a}-*`, holds: (grain) => grain === a }),
  (a) => ({ tgt_type: 'pillar', tgt: `colour:${a}-*`, holds: (_grain, pillar) => pillar === a }),
  (a) => ({ tgt: `not I@colour:${a}-*`, holds: (_grain, pillar) => pillar !== a }),
  (a, b) => ({ tgt: `I@colour:${a}-* and not G@colour:${b}-*`, holds: (grain, pillar) => pillar === a && grain !== b }),
  (a, b) => ({ tgt: `G@colour:${a}-* or J@colour:${b}`, holds: (grain, pillar) => grain === a || pillar === b }),
];

export function targetOnColours(random) {
  return { tgt_type: 'compound', ...random.pick(TARGETS)(random.pick(COLOURS), random.pick(COLOURS)) };
}

/**
 * Each minion has a colour in its grains and one in its pillar, and both change. Nobody knows the moment at which a
 * minion takes a change, so a colour counts as possible from when it is written until the minion has shown a later one.
 */
export class Colours {
  /** By minion and source, each `{ colour, from, until }`. */
  #versions = new Map();

  constructor(
    private readonly root,
    private readonly minions,
    private readonly random,
  ) {
    for (const host of minions) {
      this.#versions.set(host.name, { grain: [], pillar: [] });
      for (const source of Object.keys(SOURCES)) this.#write(host, source);
    }
  }

  /** Changes one colour, has the minion take it, and asks which it has. A fault may get in the way of either. */
  async change(client) {
    const [host, source] = [this.random.pick(this.minions), this.random.pick(Object.keys(SOURCES))];
    const run = async (call) => (await client.run({ tgt: host.name, calls: [call] })).outcomes.get(host.name);
    this.#write(host, source);
    await run(SOURCES[source].refresh);
    const { outcome, result } = await run(SOURCES[source].read);
    const shown = outcome === 'returned' ? Number(/-(\d+)$/.exec(result.return)?.[1] ?? 0) : 0;
    for (const version of this.#versions.get(host.name)[source].slice(0, shown))
      version.until = Math.min(version.until, performance.now());
  }

  /** Whether the target holds, for each pair of colours that a minion may have had between two times. */
  verdicts({ holds }, id, from, to) {
    const possible = (source) =>
      this.#versions.get(id)[source].filter((version) => version.from <= to && from <= version.until);
    return possible('grain').flatMap((grain) => possible('pillar').map((pillar) => holds(grain.colour, pillar.colour)));
  }

  #write(host, source) {
    const versions = this.#versions.get(host.name)[source];
    const colour = this.random.pick(COLOURS.filter((each) => each !== versions.at(-1)?.colour));
    versions.push({ colour, from: performance.now(), until: Number.POSITIVE_INFINITY });
    writeWhole(SOURCES[source].pathOf(this.root, host), `colour: ${colour}-${versions.length - 1}\n`);
  }
}

/** Each run of a job on a minion, with all that its target can have said of that minion between its start and its return. */
export function* executions({ jobs, marks, history, colours }) {
  for (const { jid, number, target, publishedAt } of jobs) {
    for (const [id, lines] of marks) {
      const [event] = history.returnEvents.get(`salt/job/${jid}/ret/${id}`) ?? [];
      if (!lines.has(`start ${number}`) && event?.retcode !== 0) continue;
      const verdicts = target.holds
        ? colours.verdicts(target, id, publishedAt, event?.at ?? Number.POSITIVE_INFINITY)
        : [target.tgt.includes(id)];
      yield { jid, id, target, verdicts };
    }
  }
}
