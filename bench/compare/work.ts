// Each piece of work, with the check that its answer is right.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type Figures, FLEET, type Row, STATE_MINIONS, STATES } from './rows.ts';
import { type Finished, Site } from './site.ts';

const COMPILED_STATES = 12;
/** `trees/pillar/accounts.sls` has ten users, and the formula has several states for each. */
const FEWEST_FORMULA_STATES = 50;
const IDLE_MS = 20_000;
/** Longer than a job's process stands by for the next. */
const QUIET_MS = 11_000;
/** For what the other system still does after its command has ended. */
const SETTLE_MS = 500;
const IDS = Array.from({ length: FLEET }, (_, index) => `minion${index}`);

export interface Plan {
  readonly rows: ReadonlySet<Row>;
  readonly rounds: number;
  /** A checkout of `users-formula`. */
  readonly formula: string | undefined;
}

type Answers = Record<string, unknown>;
type Check = (answers: Answers) => void;

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

function each(count: number, check: (answer: unknown) => void): Check {
  return (answers) => {
    assert.equal(Object.keys(answers).length, count);
    for (const answer of Object.values(answers)) check(answer);
  };
}

const answeredBy = (count: number) => (answers: Answers) =>
  assert.equal(Object.values(answers).filter((answer) => answer === true).length, count);

const isAlone = (row: Row): boolean => row.endsWith('Alone');

const greeted = (answer: unknown) => assert.equal(answer, 'hello');

const unchanged = (isComplete: (count: number) => boolean) => (run: unknown) => {
  const states = Object.entries(run as Record<string, Answers>);
  assert.ok(isComplete(states.length), `${states.length} states ran. The first: ${JSON.stringify(states[0])}`);
  for (const [name, { result, changes }] of states) {
    assert.deepEqual({ name, result, changes }, { name, result: true, changes: {} });
  }
};

/** One of the systems that are compared. */
export interface System {
  readonly name: string;
  /** Holds its commands. */
  readonly bin: string;
  readonly figures: Figures;
}

interface Side extends System {
  readonly site: Site;
  /** The seconds from each minion's start until its first answer. */
  readonly starts: number[];
}

function salt(site: Site, ...args: string[]): Promise<Finished> {
  return site.run('salt', 'master', '--out=json', '--static', ...args);
}

/**
 * The systems take turns in every round, since a machine's speed drifts within minutes. Only as many minions are started
 * as the wanted rows need.
 */
class Measurement {
  #minions = 0;

  constructor(
    readonly sides: readonly Side[],
    readonly plan: Plan,
  ) {}

  wants(...rows: Row[]): boolean {
    return rows.some((row) => this.plan.rows.has(row));
  }

  async grow(count: number): Promise<void> {
    if (this.#minions === 0) for (const { site } of this.sides) await site.startMaster();
    for (const id of IDS.slice(this.#minions, count)) {
      for (const { site, starts } of this.sides) {
        await sleep(SETTLE_MS);
        const startedAt = performance.now();
        await site.startMinion(id);
        answeredBy(1)(JSON.parse((await salt(site, id, 'test.ping')).stdout));
        starts.push((performance.now() - startedAt) / 1000);
      }
      this.#minions++;
    }
  }

  /** The first run fills the caches of either system, and is not counted. */
  async time(row: Row, run: (site: Site) => Promise<Finished>, check: Check, rounds = this.plan.rounds): Promise<void> {
    if (!this.wants(row)) return;
    const timed = this.sides.map((side) => ({ ...side, times: [] as number[] }));
    for (const { site } of timed) await run(site);
    for (let round = 0; round < rounds; round++) {
      if (isAlone(row)) await sleep(QUIET_MS);
      for (const { site, times } of timed) {
        await sleep(SETTLE_MS);
        const { seconds, stdout, stderr } = await run(site);
        assert.notEqual(stdout, '', stderr);
        check(JSON.parse(stdout));
        times.push(seconds);
      }
    }
    for (const { name, figures, times } of timed) {
      figures[row] = median(times);
      console.error(`${row}, ${name}: ${times.map((seconds) => seconds.toPrecision(3)).join(' ')}`);
    }
  }

  async job(row: Row, minions: number, call: string[], check: (answer: unknown) => void): Promise<void> {
    if (!this.wants(row)) return;
    await this.grow(minions);
    // On a busy machine, Salt would otherwise give up on minions that are still at work.
    const run = (site: Site) => salt(site, '-t', '120', '*', ...call);
    await this.time(row, run, each(minions, check), this.plan.rounds * (minions === 1 && !isAlone(row) ? 3 : 1));
  }
}

async function measureOnThisMachine(work: Measurement): Promise<void> {
  const { sides } = work;
  const call =
    (...args: string[]) =>
    (site: Site) =>
      site.run('salt-call', 'alone', '--local', '--out=json', ...args);
  const allUnchanged = unchanged((count) => count === STATES);

  for (const { site } of sides) site.configureMinion('alone');
  await work.time('masterless', call('state.apply', 'many'), each(1, allUnchanged));
  // Muster answers `test -e` itself, but not `test -r`.
  await work.time('withShells', call('state.apply', 'many', 'pillar={flag: -r}'), each(1, allUnchanged));
  const isCompiled = (chunks: unknown) => assert.equal((chunks as unknown[]).length, COMPILED_STATES);
  await work.time('compile', call('state.show_low_sls', 'proxy'), each(1, isCompiled));

  await work.job('cmdOne', 1, ['cmd.run', 'echo hello'], greeted);
  await work.job('pingOne', 1, ['test.ping'], (answer) => assert.equal(answer, true));
  if (work.wants('firstAnswer')) {
    await work.grow(STATE_MINIONS);
    for (const { figures, starts } of sides) figures.firstAnswer = median(starts);
  }
  await work.job('throughMaster', STATE_MINIONS, ['state.apply', 'many'], allUnchanged);

  if (work.wants('minionMemory', 'masterMemory')) {
    await work.grow(FLEET);
    for (const { site } of sides) await salt(site, '*', 'test.ping');
    await sleep(IDLE_MS);
    for (const { site, figures } of sides) {
      figures.minionMemory = median(IDS.map((id) => site.pssMiB(id)));
      figures.masterMemory = site.pssMiB('master');
    }
  }
  for (const row of ['cmdFleet', 'cmdAlone'] as const) await work.job(row, FLEET, ['cmd.run', 'echo hello'], greeted);
  await work.job('pkgVersion', FLEET, ['pkg.version', 'bash'], (answer) => assert.match(String(answer), /^\d+\.\d/));
  for (const row of ['diskUsage', 'diskAlone'] as const) {
    await work.job(row, FLEET, ['disk.usage'], (answer) =>
      assert.match(String((answer as Record<string, Answers>)['/']?.capacity), /^\d+%$/),
    );
  }
  await work.job('pingFleet', FLEET, ['test.ping'], (answer) => assert.equal(answer, true));
  if (work.wants('pingWithDead')) {
    await work.grow(FLEET);
    for (const { site } of sides) await site.killDaemon('minion0');
    await work.time('pingWithDead', (site) => salt(site, '*', 'test.ping'), answeredBy(FLEET - 1));
  }
}

/** The formula adds accounts, and `service.status` needs an init system to ask. */
async function measureInThrowAwayMachine(work: Measurement): Promise<void> {
  if (!work.wants('formula', 'formulaAlone', 'serviceStatus')) return;
  for (const { site } of work.sides) {
    await site.moveIntoMachine(work.plan.formula ? [work.plan.formula] : []);
    if (work.wants('formula', 'formulaAlone')) site.write('pillar/top.sls', "base:\n  '*': [accounts]\n");
  }
  const allUnchanged = unchanged((count) => count >= FEWEST_FORMULA_STATES);
  for (const row of ['formula', 'formulaAlone'] as const)
    await work.job(row, 1, ['state.apply', 'users'], allUnchanged);
  await work.job('serviceStatus', FLEET, ['service.status', 'systemd-journald'], (answer) =>
    assert.equal(answer, true),
  );
}

/** Fills in the figures of each system. */
export async function measure(systems: readonly System[], plan: Plan): Promise<void> {
  for (const measureSites of [measureOnThisMachine, measureInThrowAwayMachine]) {
    const sides = systems.map((system) => ({ ...system, site: new Site(system.bin), starts: [] }));
    const close = () => Promise.all(sides.map(({ site }) => site.close()));
    const abandon = (): void => void close().then(() => process.exit(130));
    process.once('SIGINT', abandon).once('SIGTERM', abandon);
    try {
      for (const { site } of sides)
        cpSync(fileURLToPath(new URL('trees', import.meta.url)), site.root, { recursive: true });
      await measureSites(new Measurement(sides, plan));
    } finally {
      process.off('SIGINT', abandon).off('SIGTERM', abandon);
      await close();
    }
  }
}
