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

const greeted = (answer: unknown) => assert.equal(answer, 'hello');

const unchanged = (isComplete: (count: number) => boolean) => (run: unknown) => {
  const states = Object.entries(run as Record<string, Answers>);
  assert.ok(isComplete(states.length), `${states.length} states ran. The first: ${JSON.stringify(states[0])}`);
  for (const [name, { result, changes }] of states) {
    assert.deepEqual({ name, result, changes }, { name, result: true, changes: {} });
  }
};

/** Takes the figures of one site, and starts only as many minions as the wanted rows need. */
class Measurement {
  readonly figures: Figures = {};
  /** The seconds from each minion's start until its first answer. */
  readonly starts: number[] = [];

  constructor(
    readonly site: Site,
    readonly plan: Plan,
  ) {}

  wants(...rows: Row[]): boolean {
    return rows.some((row) => this.plan.rows.has(row));
  }

  salt(...args: string[]): Promise<Finished> {
    return this.site.run('salt', 'master', '--out=json', '--static', ...args);
  }

  async grow(count: number): Promise<void> {
    if (this.starts.length === 0) await this.site.startMaster();
    for (const id of IDS.slice(this.starts.length, count)) {
      const startedAt = performance.now();
      await this.site.startMinion(id);
      answeredBy(1)(JSON.parse((await this.salt(id, 'test.ping')).stdout));
      this.starts.push((performance.now() - startedAt) / 1000);
    }
  }

  /** The first run fills the caches of either system, and is not counted. */
  async time(row: Row, run: () => Promise<Finished>, check: Check, rounds = this.plan.rounds): Promise<void> {
    if (!this.wants(row)) return;
    await run();
    const times: number[] = [];
    for (let round = 0; round < rounds; round++) {
      if (row === 'afterQuiet') await sleep(QUIET_MS);
      const { seconds, stdout, stderr } = await run();
      assert.notEqual(stdout, '', stderr);
      check(JSON.parse(stdout));
      times.push(seconds);
    }
    this.figures[row] = median(times);
    console.error(`  ${row}: ${times.map((seconds) => seconds.toPrecision(3)).join(' ')}`);
  }

  async job(row: Row, minions: number, call: string[], check: (answer: unknown) => void): Promise<void> {
    if (!this.wants(row)) return;
    await this.grow(minions);
    // On a busy machine, Salt would otherwise give up on minions that are still at work.
    const run = () => this.salt('-t', '120', '*', ...call);
    await this.time(row, run, each(minions, check), this.plan.rounds * (minions === 1 ? 3 : 1));
  }
}

async function measureOnThisMachine(work: Measurement): Promise<void> {
  const { site, figures } = work;
  const call = (...args: string[]) => site.run('salt-call', 'alone', '--local', '--out=json', ...args);
  const allUnchanged = unchanged((count) => count === STATES);

  site.configureMinion('alone');
  await work.time('masterless', () => call('state.apply', 'many'), each(1, allUnchanged));
  // Muster answers `test -e` itself, but not `test -r`.
  await work.time('withShells', () => call('state.apply', 'many', 'pillar={flag: -r}'), each(1, allUnchanged));
  const isCompiled = (chunks: unknown) => assert.equal((chunks as unknown[]).length, COMPILED_STATES);
  await work.time('compile', () => call('state.show_low_sls', 'proxy'), each(1, isCompiled));

  await work.job('cmdOne', 1, ['cmd.run', 'echo hello'], greeted);
  await work.job('pingOne', 1, ['test.ping'], (answer) => assert.equal(answer, true));
  if (work.wants('firstAnswer')) {
    await work.grow(STATE_MINIONS);
    figures.firstAnswer = median(work.starts);
  }
  await work.job('throughMaster', STATE_MINIONS, ['state.apply', 'many'], allUnchanged);

  if (work.wants('minionMemory', 'masterMemory')) {
    await work.grow(FLEET);
    await work.salt('*', 'test.ping');
    await sleep(IDLE_MS);
    figures.minionMemory = median(IDS.map((id) => site.pssMiB(id)));
    figures.masterMemory = site.pssMiB('master');
  }
  await work.job('cmdFleet', FLEET, ['cmd.run', 'echo hello'], greeted);
  await work.job('pkgVersion', FLEET, ['pkg.version', 'bash'], (answer) => assert.match(String(answer), /^\d+\.\d/));
  for (const row of ['diskUsage', 'afterQuiet'] as const) {
    await work.job(row, FLEET, ['disk.usage'], (answer) =>
      assert.match(String((answer as Record<string, Answers>)['/']?.capacity), /^\d+%$/),
    );
  }
  await work.job('pingFleet', FLEET, ['test.ping'], (answer) => assert.equal(answer, true));
  if (work.wants('pingWithDead')) {
    await work.grow(FLEET);
    await site.killDaemon('minion0');
    await work.time('pingWithDead', () => work.salt('*', 'test.ping'), answeredBy(FLEET - 1));
  }
}

/** The formula adds accounts, and `service.status` needs an init system to ask. */
async function measureInThrowAwayMachine(work: Measurement): Promise<void> {
  if (!work.wants('formula', 'serviceStatus')) return;
  await work.site.moveIntoMachine(work.plan.formula ? [work.plan.formula] : []);
  if (work.wants('formula')) work.site.write('pillar/top.sls', "base:\n  '*': [accounts]\n");
  const allUnchanged = unchanged((count) => count >= FEWEST_FORMULA_STATES);
  await work.job('formula', 1, ['state.apply', 'users'], allUnchanged);
  await work.job('serviceStatus', FLEET, ['service.status', 'systemd-journald'], (answer) =>
    assert.equal(answer, true),
  );
}

/** `bin` holds the commands of the system. */
export async function measure(bin: string, plan: Plan): Promise<Figures> {
  const figures: Figures = {};
  for (const measureSite of [measureOnThisMachine, measureInThrowAwayMachine]) {
    const site = new Site(bin);
    const abandon = (): void => void site.close().then(() => process.exit(130));
    process.once('SIGINT', abandon).once('SIGTERM', abandon);
    try {
      cpSync(fileURLToPath(new URL('trees', import.meta.url)), site.root, { recursive: true });
      const work = new Measurement(site, plan);
      await measureSite(work);
      Object.assign(figures, work.figures);
    } finally {
      process.off('SIGINT', abandon).off('SIGTERM', abandon);
      await site.close();
    }
  }
  return figures;
}
