// Each piece of work, with the check that its answer is right.
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type Finished, Site } from './site.ts';

const FLEET = 50;
const STATE_MINIONS = 10;
const STATES = 200;
const FORMULA_STATES = 12;
const IDLE_MS = 20_000;

export const WORK = {
  pingOne: { title: "`salt '*' test.ping`, 1 minion, whole command", unit: 's', reach: 10 },
  pingFleet: { title: `the same, ${FLEET} minion processes`, unit: 's', reach: 25 },
  pingWithDead: { title: 'the same, with one minion dead', unit: 's', reach: undefined },
  masterless: { title: `${STATES} states, nothing to change, masterless`, unit: 's', reach: 8 },
  throughMaster: { title: `the same through the master, on ${STATE_MINIONS} minions`, unit: 's', reach: 8 },
  formula: { title: '`state.show_low_sls` of a formula with `map.jinja`', unit: 's', reach: 4 },
  firstAnswer: { title: "a new minion's start until its first answer", unit: 's', reach: 5 },
  minionMemory: { title: `memory (PSS) of an idle minion, among ${FLEET}`, unit: 'MiB', reach: 3 },
  masterMemory: { title: `memory (PSS) of the master with ${FLEET} minions`, unit: 'MiB', reach: 3 },
};
export type Figures = Record<keyof typeof WORK, number>;

type Answers = Record<string, unknown>;

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** The first run fills the caches of either system, and is not counted. */
async function timed(rounds: number, run: () => Promise<Finished>, check: (answers: Answers) => void): Promise<number> {
  await run();
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const { seconds, stdout, stderr } = await run();
    assert.notEqual(stdout, '', stderr);
    check(JSON.parse(stdout));
    times.push(seconds);
  }
  return median(times);
}

const answeredBy = (count: number) => (answers: Answers) =>
  assert.equal(Object.values(answers).filter((answer) => answer === true).length, count);

const unchangedOn = (count: number) => (answers: Answers) => {
  const states = Object.values(answers).flatMap((run) => Object.values(run as Answers)) as Answers[];
  assert.equal(states.length, count * STATES, JSON.stringify(states[0]));
  for (const { result, changes } of states) assert.deepEqual({ result, changes }, { result: true, changes: {} });
};

async function measureSite(site: Site, rounds: number): Promise<Figures> {
  const salt = (...args: string[]) => site.run('salt', 'master', '--out=json', '--static', ...args);
  const call = (...args: string[]) => site.run('salt-call', 'alone', '--local', '--out=json', ...args);
  const ids = Array.from({ length: FLEET }, (_, index) => `minion${index}`);

  site.configureMinion('alone');
  const masterless = await timed(rounds, () => call('state.apply', 'many'), unchangedOn(1));
  const formula = await timed(
    rounds,
    () => call('state.show_low_sls', 'proxy'),
    ({ local }) => assert.equal((local as unknown[]).length, FORMULA_STATES),
  );

  await site.startMaster();
  let pingOne = 0;
  const starts: number[] = [];
  for (const id of ids.slice(0, STATE_MINIONS)) {
    const startedAt = performance.now();
    await site.startMinion(id);
    answeredBy(1)(JSON.parse((await salt(id, 'test.ping')).stdout));
    starts.push((performance.now() - startedAt) / 1000);
    pingOne ||= await timed(3 * rounds, () => salt('*', 'test.ping'), answeredBy(1));
  }
  // On a busy machine, Salt would otherwise give up on minions that are still at work.
  const applyMany = () => salt('-t', '120', '*', 'state.apply', 'many');
  const throughMaster = await timed(rounds, applyMany, unchangedOn(STATE_MINIONS));

  for (const id of ids.slice(STATE_MINIONS)) await site.startMinion(id);
  await salt('*', 'test.ping');
  await sleep(IDLE_MS);
  const minionMemory = median(ids.map((id) => site.pssMiB(id)));
  const masterMemory = site.pssMiB('master');
  const pingFleet = await timed(rounds, () => salt('*', 'test.ping'), answeredBy(FLEET));
  await site.killDaemon('minion0');
  const pingWithDead = await timed(rounds, () => salt('*', 'test.ping'), answeredBy(FLEET - 1));

  const firstAnswer = median(starts);
  return {
    pingOne,
    pingFleet,
    pingWithDead,
    masterless,
    throughMaster,
    formula,
    firstAnswer,
    minionMemory,
    masterMemory,
  };
}

/** `bin` holds the commands of the system. */
export async function measure(bin: string, rounds: number): Promise<Figures> {
  const site = new Site(bin);
  const abandon = (): void => void site.close().then(() => process.exit(130));
  process.once('SIGINT', abandon).once('SIGTERM', abandon);
  try {
    cpSync(fileURLToPath(new URL('trees', import.meta.url)), site.root, { recursive: true });
    return await measureSite(site, rounds);
  } finally {
    process.off('SIGINT', abandon).off('SIGTERM', abandon);
    await site.close();
  }
}
