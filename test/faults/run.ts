import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as checks from './checks.ts';
import { History, marksOf, storedJobs } from './history.ts';
import { isolate } from './isolate.ts';
import { shell } from './network.ts';
import { randomFor } from './random.ts';
import { lanesFor, timeToRecover } from './schedule.ts';
import { JobStream } from './stream.ts';
import { buildWorld } from './world.ts';

const DEFAULTS = {
  seed: 1,
  faults: 50,
  round: 50,
  masters: 1,
  victims: 6,
  witnesses: 2,
  'marked-rate': 3,
  'quick-rate': 40,
};
const SHOWN = 15;

const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: 'string' }])),
});
const options = {
  ...DEFAULTS,
  ...Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(text)])),
};
isolate();

const root = mkdtempSync(join(tmpdir(), 'muster-faults-'));
const world = await buildWorld(root, options);
const { client, connection, minions } = world;
const history = new History();
const stream = new JobStream(client);
const [watching, working] = [new AbortController(), new AbortController()];
const listening = history.listen(client, watching.signal);
await history.catchUp(client);
const rates = { markedRate: options['marked-rate'], quickRate: options['quick-rate'] };
const background = [
  history.sample(client, working.signal),
  stream.run(
    minions.map(({ name }) => name),
    rates,
    randomFor(options.seed, 'jobs'),
    working.signal,
  ),
];

const lanes = lanesFor({ world, history, stream }, options.seed);
while (history.faults.length < options.faults) {
  const goal = Math.min(options.faults, history.faults.length + options.round);
  await Promise.all(lanes.map((lane) => lane(() => history.faults.length >= goal)));
  history.recoveriesMs.push(await timeToRecover(world));
  console.log(`${history.faults.length} faults; everyone answered after ${Math.round(history.recoveriesMs.at(-1))} ms`);
}
working.abort();
await Promise.all(background);

// Whatever is still open after this is reported by the checks.
const isWaitingAt = (master) =>
  master.connection.call('metrics.read', {}).then(
    (metrics) => metrics.find(({ name }) => name === 'job_queue_depth').samples.some(({ value }) => value > 0),
    () => true,
  );
const isWaiting = async () => (await Promise.all(world.masters.map(isWaitingAt))).includes(true);
for (const giveUpAt = performance.now() + 30_000; (await isWaiting()) && performance.now() < giveUpAt; )
  await sleep(100);
await history.catchUp(client);
const jobs = await storedJobs(connection);
watching.abort();
await listening;
const record = {
  history,
  failoverMs: world.failoverMs,
  jobs,
  confirmed: stream.confirmed,
  publishedAt: stream.publishedAt,
  marks: new Map(minions.map((host) => [host.name, marksOf(host)])),
};

const tally = (words) =>
  Object.fromEntries([...new Set(words)].sort().map((word) => [word, words.filter((each) => each === word).length]));
const outcomesOf = (isQuick) =>
  tally(
    jobs.filter((job) => job.isQuick === isQuick).flatMap(({ outcomes }) => outcomes.map(({ outcome }) => outcome)),
  );
console.log({
  seed: options.seed,
  seconds: Math.round(performance.now() / 1000),
  faults: tally(history.faults.map(({ role, kind }) => `${role}: ${kind}`)),
  markedJobs: outcomesOf(false),
  quickJobs: outcomesOf(true),
  losses: tally(history.changes.filter(({ change }) => change === 'lost').map(({ reason }) => reason)),
  slowestRecoveryMs: Math.round(Math.max(...history.recoveriesMs)),
});
let violations = 0;
for (const [name, check] of Object.entries(checks)) {
  const lines = [...check(record)];
  violations += lines.length;
  console.log(
    `${lines.length === 0 ? 'ok  ' : `FAIL (${lines.length})`} ${name}${lines
      .slice(0, SHOWN)
      .map((line) => `\n  ${line}`)
      .join('')}`,
  );
}
await world.database?.server.close();
if (violations > 0) {
  writeFileSync(
    join(root, 'history.json'),
    JSON.stringify({ faults: history.faults, changes: history.changes, startedAt: performance.timeOrigin }),
  );
  console.log(`The logs and the history are in ${root}`);
} else {
  // A daemon that still ran would make its folders again.
  await Promise.all([...world.masters, ...minions].map((host) => host.cutPower()));
  await shell(`umount -l ${root}/*/disk /etc/hosts; rm -rf ${root}`);
}
process.exit(violations > 0 ? 1 : 0);
