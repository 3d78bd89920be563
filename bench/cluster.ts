// Measures three masters on PostgreSQL under a swarm: tsx bench/cluster.ts [--minions 5000] [--idle-seconds 30]
import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import type { Client, Value } from '../packages/client/src/public.ts';
import { Postgres } from '../test/support/postgres.ts';
import { signalProcess } from '../test/support/signals.ts';
import { cpuSeconds, medianOf, residentBytes, seconds, until } from './scale/measure.ts';
import { countLosses, PING_ALL, Site, type Swarm, swarmIds, timeJob, untilConnected } from './scale/site.ts';

const KEYS = 'master/etc/salt/pki/master/muster';

const { values } = parseArgs({
  options: { minions: { type: 'string', default: '5000' }, 'idle-seconds': { type: 'string', default: '30' } },
});
const ids = swarmIds(Number(values.minions));
const row = (title: string, figure: string | number): void => console.log(`| ${title} | ${figure} |`);
const inSeconds = (value: number): string => `${value.toPrecision(value < 10 ? 2 : 3)} s`;

async function sharesAt(client: Client): Promise<string> {
  const { result } = await client.runner({ fun: 'master.cluster' });
  return ((result?.return ?? []) as Map<string, Value>[]).map((member) => member.get('present')).join(', ');
}

/** A job that a minion cannot take in time ends as such, so each is asked until all have answered one. */
function untilAllAnswer(client: Client): Promise<void> {
  const isAnswered = (): Promise<boolean> =>
    timeJob(client, PING_ALL, ids).then(
      () => true,
      () => false,
    );
  return until('everyone answers', isAnswered);
}

const postgres = new Postgres();
const [first, second, third] = [new Site(), new Site(), new Site()] as const;
const sites = [first, second, third];
let swarm: Swarm | undefined;
try {
  await postgres.create();
  const { url } = await postgres.newDatabase();
  const start = async (site: Site) => {
    await site.configure({ store: url });
    if (site !== first) cpSync(first.fleet.path(KEYS), site.fleet.path(KEYS), { recursive: true });
    return site.startMaster();
  };
  const masters = [await start(first), await start(second), await start(third)] as const;
  const { client } = masters[2];
  console.log(`| ${ids.length.toLocaleString('en')} minions over three masters | |\n| --- | --- |`);

  const arrival = await seconds(async () => {
    swarm = first.startSwarm(
      ids.length,
      sites.map(({ fleet }) => fleet.ports.ret_port),
    );
    await untilConnected(swarm, ids.length);
    await timeJob(
      client,
      { ...PING_ALL, calls: [{ fun: 'pillar.get', arg: ['owner'] }] },
      ids,
      (owner, id) => owner === id,
    );
  });
  row('First start, until all have keys and pillar', inSeconds(arrival));
  row('Minions at each master', await sharesAt(client));
  row('Ping of everyone, every return stored', inSeconds(await medianOf(5, () => timeJob(client, PING_ALL, ids))));
  const time = (expected: unknown, command: string, ...args: string[]): Promise<number> =>
    medianOf(5, () => third.timeCommand(expected, command, ...args));
  row('`salt ID test.ping`, whole command', inSeconds(await time({ 'swarm-1': true }, 'salt', 'swarm-1', 'test.ping')));
  row('`salt-run manage.present`', inSeconds(await time([...ids].sort(), 'salt-run', 'manage.present')));

  const cpuBefore = masters.map(({ pid }) => cpuSeconds(pid));
  const idle = await seconds(() => delay(Number(values['idle-seconds']) * 1000));
  const shares = masters.map(({ pid }, index) => (100 * (cpuSeconds(pid) - (cpuBefore[index] ?? 0))) / idle);
  row('Idle CPU of each master, of one core', shares.map((share) => `${share.toFixed(0)}%`).join(', '));
  row('Memory of each master, MiB', masters.map(({ pid }) => Math.round(residentBytes(pid) / 2 ** 20)).join(', '));

  const failover = await seconds(async () => {
    signalProcess(masters[0].pid, 'SIGKILL');
    await untilAllAnswer(client);
  });
  row('The leader is killed, until everyone has answered', inSeconds(failover));
  const restart = await seconds(async () => {
    await postgres.stop();
    await postgres.start();
    await untilAllAnswer(client);
  });
  row('PostgreSQL is restarted, until everyone has answered', inSeconds(restart));
  const losses = await countLosses(client);
  row('False `lost`', losses);
  assert.equal(losses, 0);
  for (const master of masters) master.client.close();
} finally {
  await swarm?.stop();
  await Promise.all(sites.map(({ fleet }) => fleet.close()));
  await postgres.close();
}
