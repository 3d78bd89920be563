// Measures one master under a swarm, beside raw sockets: tsx bench/scale.ts [--sizes 500,5000,9000] [--idle-seconds 600]
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Client } from '../packages/client/src/public.ts';
import { cpuSeconds, medianOf, residentBytes, seconds } from './scale/measure.ts';
import { rawRoundTrip } from './scale/raw.ts';
import { countLosses, PING_ALL, Site, type Swarm, swarmIds, timeJob, untilConnected } from './scale/site.ts';

const ROUNDS = 5;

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
    note('Ping of everyone, every return stored', '3× raw', against(ping, raw));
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
    note('Master restart, until everyone has answered', '15 s', inSeconds(restart));
    note('False `lost` in the restart', '0', (await countLosses(master.client)) - losses);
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

const rows = new Map<string, (string | number)[]>();
for (const size of sizes) {
  await measureSize(size, idleSeconds, (title, target, figure) => {
    console.error(`${size} minions: ${title}: ${figure}`);
    rows.set(title, [...(rows.get(title) ?? [title, target]), figure]);
  });
}
const head = ['Minions', 'Target', ...sizes.map((size) => size.toLocaleString('en'))];
for (const row of [head, head.map(() => '---'), ...rows.values()]) console.log(`| ${row.join(' | ')} |`);
