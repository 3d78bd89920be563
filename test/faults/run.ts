import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import * as checks from './checks.ts';
import { History, marksOf } from './history.ts';
import { isolate } from './isolate.ts';
import { completed, JobRecord } from './job-record.ts';
import * as loadChecks from './load-checks.ts';
import { shell } from './network.ts';
import { preferThisProcess } from './priority.ts';
import { randomFor } from './random.ts';
import { LAST_TRIGGER, triggersFor } from './reactions.ts';
import * as rolloutChecks from './rollout-checks.ts';
import { readMarks } from './rollout-marks.ts';
import { RolloutStream, rackOf } from './rollouts.ts';
import { lanesFor, timeToRecover } from './schedule.ts';
import { JobStream, repeat } from './stream.ts';
import { stallOnControlSocket, stallOnPublisher, trail } from './subscribers.ts';
import { summaryOf } from './summary.ts';
import { buildWorld } from './world.ts';

const DEFAULTS = {
  seed: 1,
  faults: 50,
  // Faults go on until so many commands have left marks, too.
  commands: 0,
  round: 50,
  masters: 1,
  victims: 6,
  witnesses: 2,
  'marked-rate': 3,
  'quick-rate': 40,
  'pillar-kb': 240,
  // Unless they are given, these two follow from the others.
  load: 0,
  'store-mb': 0,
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
preferThisProcess();
// libfaketime leaves files here for each process that is killed.
await shell('mount -t tmpfs tmpfs /dev/shm');

// Multiplies the rates of all but the marked and the quick jobs. A cluster and its database leave less of the machine.
options.load ||= options.masters > 1 ? 0.5 : 1;
const rates = {
  marked: options['marked-rate'],
  quick: options['quick-rate'],
  highstate: 0.2 * options.load,
  targeted: 2 * options.load,
  colours: 0.3 * options.load,
  triggers: 0.25 * options.load,
};
// The record must have read an event before it is evicted, so the store holds about 15 s of the load.
const storeMb = options['store-mb'] || Math.round(3 + options.load + (rates.quick + 2 * rates.marked) / 15) / 10;

const root = mkdtempSync(join(tmpdir(), 'muster-faults-'));
const world = await buildWorld(root, { ...options, pillarKb: options['pillar-kb'], storeMb });
const { client, connection, minions, colours } = world;
const ids = minions.map(({ name }) => name);
const random = (lane) => randomFor(options.seed, lane);
const history = new History();
const stream = new JobStream(connection);
const jobRecord = new JobRecord(connection, stream.requests);
const [watching, working] = [new AbortController(), new AbortController()];
const rolloutStream = new RolloutStream(world, watching.signal);
const see = (event) => {
  jobRecord.see(event);
  rolloutStream.see(event);
};
const watchers = [history.listen(client, see, watching.signal), jobRecord.follow(watching.signal)];
await history.catchUp(client);
for (const master of world.masters) stallOnPublisher(master, watching.signal);
// Rollouts take seconds, so the last ones run out while the last faults do.
const hasLastFaultBegun = () =>
  working.signal.aborted || (!options.commands && history.faults.length >= options.faults);
const background = [
  rolloutStream.run(random('rollouts'), hasLastFaultBegun),
  history.sample(client, working.signal),
  stream.run(ids, rates, random, working.signal),
  repeat(rates.colours, () => colours.change(client), working.signal),
  repeat(rates.triggers, triggersFor(client, ids, random('triggers')), working.signal),
  trail(world, history, random('subscriber'), working.signal),
  ...world.masters.map((master) => stallOnControlSocket(master, working.signal)),
];

const lanes = lanesFor({ world, history, stream }, options.seed);
const commandsRun = () =>
  [...marksOf(minions, 'marks').values()].flatMap((marks) => [...marks.keys()]).filter((line) => /^end /.test(line))
    .length;
while (history.faults.length < options.faults || commandsRun() < options.commands) {
  const missing = options.faults - history.faults.length;
  const goal = history.faults.length + (missing > 0 ? Math.min(missing, options.round) : options.round);
  await Promise.all(lanes.map((lane) => lane(() => history.faults.length >= goal)));
  history.recoveriesMs.push(await timeToRecover(world, history));
  console.log(
    `${history.faults.length} faults, ${commandsRun()} commands; everyone answered after ${Math.round(history.recoveriesMs.at(-1))} ms`,
  );
}
working.abort();
await Promise.all(background);

const isWaitingAt = (master) =>
  master.connection.call('metrics.read', {}).then(
    (metrics) => metrics.find(({ name }) => name === 'job_queue_depth').samples.some(({ value }) => value > 0),
    () => true,
  );
/** Whatever is still open after this is reported by the checks. */
async function until(what, isDone) {
  for (const giveUpAt = performance.now() + 30_000; !(await isDone()); await sleep(100))
    if (performance.now() > giveUpAt) return console.log(`Gave up waiting for ${what}`);
}
await until('the rollouts', () => rolloutStream.open.length === 0);
await until('the open jobs', async () => !(await Promise.all(world.masters.map(isWaitingAt))).includes(true));
// The schedules go on, so they and the reactor are judged up to here.
const scheduledMarks = marksOf(minions, 'marks.scheduled');
await client.fireEvent(LAST_TRIGGER, { id: ids.at(-1) });
await until('the reactor', () => history.reactionsStarted.includes(LAST_TRIGGER));
await until('the scheduled jobs', () => history.unannouncedRuns(scheduledMarks).length === 0);
await history.catchUp(client);
await jobRecord.finish();
await history.catchUp(client);
watching.abort();
await Promise.all([...watchers, rolloutStream.finish()]);
const jobs = [...jobRecord.jobs.values()].map((job) => completed(job, history));
const record = {
  history,
  failoverMs: world.failoverMs,
  capBytes: storeMb * 2 ** 20,
  jobs,
  colours,
  confirmed: stream.confirmed,
  refusals: stream.refusals,
  marks: marksOf(minions, 'marks'),
  scheduledMarks,
  rollouts: rolloutStream.rollouts,
  rolloutMarks: readMarks(root),
  racks: new Map(minions.map((host) => [host.name, rackOf(host)])),
};

console.log({ seed: options.seed, seconds: Math.round(performance.now() / 1000), ...summaryOf(record) });
let violations = 0;
for (const [name, check] of Object.entries({ ...checks, ...loadChecks, ...rolloutChecks })) {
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
  const { faults, changes, events } = history;
  writeFileSync(
    join(root, 'history.json'),
    JSON.stringify(
      { faults, changes, events, jobs, rollouts: record.rollouts, startedAt: performance.timeOrigin },
      (_, value) => (value instanceof Map ? [...value] : value),
    ),
  );
  console.log(`The logs and the history are in ${root}`);
} else {
  // A daemon that still ran would make its folders again.
  await Promise.all([...world.masters, ...minions].map((host) => host.cutPower()));
  await shell(`umount -l ${root}/*/disk /etc/hosts; rm -rf ${root}`);
}
process.exit(violations > 0 ? 1 : 0);
