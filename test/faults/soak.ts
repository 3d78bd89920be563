import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { startFleet } from '../support/fleet.ts';

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '30' } } });
const durationMs = Number(values.minutes) * 60_000;
const SAMPLES = 180;
/** Node's heap breathes, so the medians of long stretches are compared. */
const ALLOWED_GROWTH = { memoryMiB: 1.1, descriptors: 1.1 };

const files = {
  'salt/top.sls': "base:\n  '*': [site]\n",
  'salt/site.sls': "{{ opts['root_dir'] }}/site.conf:\n  file.managed:\n    - contents: {{ pillar['greeting'] }}\n",
  'pillar/top.sls': "base:\n  '*': [site]\n",
  'pillar/site.sls': "greeting: hello {{ grains['id'] }}\n",
};
const closers = [];
// Short retention, so that pruning is part of the load.
const master = { keep_jobs_seconds: 120, keep_events_seconds: 120 };
const fleet = await startFleet({ master, minions: ['a', 'b', 'c', 'd'], files }, (close) => closers.push(close));
const endsAt = performance.now() + durationMs;
let [executions, failures] = [0, 0];

async function job(...request) {
  const outcomes = Object.values(await fleet.job(...request));
  executions += outcomes.length;
  failures += outcomes.filter(({ outcome }) => outcome !== 'returned').length;
}

async function repeat(pauseMs, work) {
  for (; performance.now() < endsAt; await sleep(pauseMs)) await work();
}

const usageOf = ({ pid }) => ({
  memoryMiB: Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))[1]) / 1024,
  descriptors: readdirSync(`/proc/${pid}/fd`).length,
});
const daemons = { master: fleet.master, minion: fleet.minions.a };
const samples = { master: [], minion: [] };

await Promise.all([
  repeat(50, () => job('[abc]', 'test.ping')),
  repeat(500, () => job('[abc]', 'grains.items')),
  repeat(2000, () => job('a', 'cmd.run', 'seq 10000')),
  repeat(10_000, () => job('a', 'state.apply')),
  repeat(10_000, async () => {
    failures += (await fleet.run('salt-call', '-c', fleet.path('a/etc'), 'event.send', 'soak/tick')).code === 0 ? 0 : 1;
  }),
  // Sessions come and go too.
  repeat(20_000, () => fleet.minions.d.stop('SIGKILL').then(() => fleet.startMinion('d'))),
  repeat(1000, () => fleet.runner('manage.status')),
  repeat(durationMs / SAMPLES, () => {
    for (const [name, daemon] of Object.entries(daemons)) samples[name].push(usageOf(daemon));
  }),
]);
await Promise.all(closers.map((close) => close()));

const median = (numbers) => numbers.sort((a, b) => a - b)[Math.floor(numbers.length / 2)];
let isFlat = true;
console.log(
  `${executions} executions in ${values.minutes} minutes, ${failures} failed. Medians of each sixth of the time:`,
);
for (const [name, taken] of Object.entries(samples)) {
  for (const [what, allowed] of Object.entries(ALLOWED_GROWTH)) {
    const length = Math.floor(taken.length / 6);
    const sixths = [0, 1, 2, 3, 4, 5].map((index) =>
      median(taken.slice(index * length, (index + 1) * length).map((usage) => usage[what])),
    );
    // The first two are for warming up.
    const grew = sixths[5] > sixths[2] * allowed;
    isFlat &&= !grew;
    console.log(`${grew ? 'GREW' : 'flat'} ${name} ${what}: ${sixths.map(Math.round).join(' ')}`);
  }
}
process.exit(isFlat && failures === 0 ? 0 : 1);
