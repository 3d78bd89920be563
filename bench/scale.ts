// Measures one master under a swarm, beside raw sockets: tsx bench/scale.ts [--sizes 500,5000,9000] [--idle-seconds 600]
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Client } from '../packages/client/src/public.ts';
import { isolate } from '../test/faults/isolate.ts';
import { shell } from '../test/faults/network.ts';
import { masterCpuForJobs } from './scale/jobs.ts';
import { cpuSeconds, medianOf, openDescriptors, residentBytes, seconds, until } from './scale/measure.ts';
import { rawRoundTrip } from './scale/raw.ts';
import { cutOffUntilLost, frozenUntilLost, lossesOnLossyLinks } from './scale/silence.ts';
import { countLosses, PING_ALL, Site, type Swarm, swarmIds, timeJob, untilConnected } from './scale/site.ts';

const ROUNDS = 5;
const MAX_LOSSY_SECONDS = 60;
/** Root runs in a network namespace of its own, where it may drop packets. */
const isRoot = process.getuid?.() === 0;
const NEEDS_ROOT = 'not measured: needs root';

/** A row's title, its target, and its figure at one size. */
type Note = (title: string, target: string, figure: string | number) => void;

const inSeconds = (value: number): string => `${value.toPrecision(value < 10 ? 2 : 3)} s`;
const against = (value: number, base: number): string => `${inSeconds(value)} (${(value / base).toFixed(1)}×)`;

/** It waits for the first pillar. With a `saltenv`, the master compiles the pillar anew. */
function readPillars(client: Client, ids: readonly string[], kwarg: { saltenv?: string } = {}): Promise<number> {
  const calls = [{ fun: 'pillar.get', arg: ['owner'], kwarg }];
  return timeJob(client, { ...PING_ALL, calls }, ids, (owner, id) => owner === id);
}

async function measureLookups(site: Site, ids: readonly string[], note: Note): Promise<void> {
  const time = (expected: unknown, command: string, ...args: string[]): Promise<number> =>
    medianOf(ROUNDS, () => site.timeCommand(expected, command, ...args));
  const one = await time({ 'swarm-1': true }, 'salt', 'swarm-1', 'test.ping');
  note('`salt ID test.ping`, whole command', '', inSeconds(one));
  note('`salt-run manage.present`', '2× that', against(await time([...ids].sort(), 'salt-run', 'manage.present'), one));
  const byGrain = await time({ 'swarm-1': true }, 'salt', '-G', 'swarm_number:1', 'test.ping');
  note('`salt -G GRAIN test.ping`, one match', '2× that', against(byGrain, one));
}

async function measureSilence(site: Site, client: Client, idleSeconds: number, note: Note): Promise<void> {
  const lossySeconds = Math.min(idleSeconds, MAX_LOSSY_SECONDS);
  const flaps = isRoot ? await lossesOnLossyLinks(client, 5, lossySeconds) : NEEDS_ROOT;
  note(`False \`lost\` in ${lossySeconds} s of 5% packet loss on every link`, '0', flaps);
  const cutOff = isRoot ? inSeconds(await cutOffUntilLost(site, client)) : NEEDS_ROOT;
  note('A cut-off host, until `lost`, at worst', '7 s', cutOff);
  const frozen = inSeconds(await frozenUntilLost(site, client));
  note('A frozen minion, until `lost`, at worst', '9 s among 5,000, 13 s among 9,000', frozen);
}

async function measureSize(size: number, idleSeconds: number, note: Note): Promise<void> {
  const raw = await rawRoundTrip(size, ROUNDS);
  note('Raw sockets, sealed round trip', '', inSeconds(raw));
  const ids = swarmIds(size);
  const site = new Site();
  let swarm: Swarm | undefined;
  try {
    await site.configure();
    let master = await site.startMaster();
    const { client } = master;
    const emptyBytes = residentBytes(master.pid);
    const arrival = await seconds(async () => {
      swarm = site.startSwarm(size);
      await untilConnected(swarm, size);
      await readPillars(client, ids);
    });
    note('First start, until all have keys and pillar', '', inSeconds(arrival));

    const ping = await medianOf(ROUNDS, () => timeJob(client, PING_ALL, ids));
    note('Ping of everyone, every return stored', '2.5× raw', against(ping, raw));
    const cpu = await masterCpuForJobs(master, ids, ROUNDS);
    note('Master CPU for that ping', '', inSeconds(cpu.ping));
    note('Master CPU for `cmd.run`, acknowledged and refused', '2× that', against(cpu.command, cpu.ping));
    const everyone = Object.fromEntries(ids.map((id) => [id, true]));
    const command = await medianOf(3, () => site.timeCommand(everyone, 'salt', '--static', '*', 'test.ping'));
    note("`salt '*' test.ping`, whole command", '', inSeconds(command));
    await measureLookups(site, ids, note);

    const cpuBefore = cpuSeconds(master.pid);
    const idle = await seconds(() => delay(idleSeconds * 1000));
    const share = (cpuSeconds(master.pid) - cpuBefore) / idle;
    note(`Master CPU, idle for ${idleSeconds} s`, '15% of a core', `${(100 * share).toFixed(1)}%`);
    const perMinion = (residentBytes(master.pid) - emptyBytes) / size;
    note('Master memory for each minion, with grains', '100 KB plus grains', `${Math.round(perMinion / 1000)} KB`);
    note('Pillar compiled for everyone', '', inSeconds(await readPillars(client, ids, { saltenv: 'base' })));
    const losses = await countLosses(client);
    note('False `lost` until here', '0', losses);

    const restart = await seconds(async () => {
      await master.stop();
      master = await site.startMaster();
      await timeJob(master.client, PING_ALL, ids);
    });
    note('Master restart, until everyone has answered', '25 s among 9,000', inSeconds(restart));
    note('Master CPU for that restart and its ping', '', inSeconds(cpuSeconds(master.pid)));

    master.client.close();
    await master.stop();
    master = await site.startMaster();
    await until('all have connected again', () => openDescriptors(master.pid) >= 2 * size, 500);
    // The last few have yet to answer their first heartbeat.
    await delay(1000);
    note('Master CPU for a restart without a job', '5 s for 5,000', inSeconds(cpuSeconds(master.pid)));
    await timeJob(master.client, PING_ALL, ids);
    note('False `lost` in the restarts', '0', (await countLosses(master.client)) - losses);

    await measureSilence(site, master.client, idleSeconds, note);
    client.close();
    master.client.close();
  } finally {
    await swarm?.stop();
    await site.fleet.close();
  }
}

const { values } = parseArgs({
  options: { sizes: { type: 'string', default: '500,5000,9000' }, 'idle-seconds': { type: 'string', default: '600' } },
});
const sizes = values.sizes.split(',').map(Number);
const idleSeconds = Number(values['idle-seconds']);
assert(
  [...sizes, idleSeconds].every((value) => Number.isInteger(value) && value > 0),
  '--sizes and --idle-seconds take whole numbers above zero',
);

if (isRoot) {
  isolate();
  await shell('ip link set lo up');
}

const rows = new Map<string, (string | number)[]>();
for (const size of sizes) {
  await measureSize(size, idleSeconds, (title, target, figure) => {
    console.error(`${size} minions: ${title}: ${figure}`);
    rows.set(title, [...(rows.get(title) ?? [title, target]), figure]);
  });
}
const head = ['Minions', 'Target', ...sizes.map((size) => size.toLocaleString('en'))];
for (const row of [head, head.map(() => '---'), ...rows.values()]) console.log(`| ${row.join(' | ')} |`);
