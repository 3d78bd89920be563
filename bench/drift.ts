// Measures `drift.report` on the records of 5,000 minions with 200 states each, while a swarm of that size is connected.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import type { Client } from '../packages/client/src/public.ts';
import { fewDiffer, storeRecords, type WrongText } from './scale/drift-records.ts';
import { median, seconds, until } from './scale/measure.ts';
import { countLosses, Site, swarmIds, untilConnected } from './scale/site.ts';

const { values: options } = parseArgs({
  options: { minions: { type: 'string', default: '5000' }, store: { type: 'string' } },
});
const ids = swarmIds(Number(options.minions));
const ROUNDS = 3;

const FLEETS: Record<string, WrongText> = {
  'all compliant': () => undefined,
  '3 of 200 differ on each': fewDiffer,
  'all 200 differ alike': () => 'old',
  'all 200 differ, no two alike': (minion) => `old ${minion}`,
};

/** The median time of the whole command, and the longest that the master took meanwhile to answer a small request. */
async function measure(site: Site, client: Client, args: string[], check: (stdout: string) => void): Promise<string> {
  const times: number[] = [];
  let [longestWait, isRunning] = [0, true];
  const asking = until(
    'the reports have ended',
    async () => {
      longestWait = Math.max(longestWait, await seconds(() => client.eventCursor()));
      return !isRunning;
    },
    5,
  );
  while (times.length < ROUNDS) {
    let stdout = '';
    times.push(await seconds(async () => ({ stdout } = await site.fleet.run('salt-run', 'drift.report', ...args))));
    check(stdout);
  }
  isRunning = false;
  await asking;
  return `${median(times).toFixed(2)} s, longest wait ${Math.round(longestWait * 1000)} ms`;
}

const site = new Site();
try {
  await site.configure(options.store ? { store: options.store } : {});
  let master = await site.startMaster();
  let swarm = site.startSwarm(ids.length);
  await untilConnected(swarm, ids.length);
  for (const [name, wrongText] of Object.entries(FLEETS)) {
    master.client.close();
    await swarm.stop();
    await master.stop();
    await storeRecords(site, ids, wrongText);
    master = await site.startMaster();
    swarm = site.startSwarm(ids.length);
    await untilConnected(swarm, ids.length);
    const { client } = master;
    // A target on pillar waits until the master has compiled those of the new arrivals.
    await client.resolve({ tgt: 'owner:*', tgt_type: 'pillar' });
    const lossesBefore = await countLosses(client);
    const status = wrongText(0, 0) ? 'drifted' : 'compliant';
    const grouped = await measure(site, client, [], (stdout) =>
      assert.match(stdout, new RegExp(`^${status}: +${ids.length}`, 'm')),
    );
    let omitted = 0;
    const json = await measure(site, client, ['--out=json'], (stdout) => {
      const entries: { status: string; omitted?: number }[] = Object.values(JSON.parse(stdout));
      assert.equal(entries.filter((entry) => entry.status === status).length, ids.length);
      omitted = entries.filter((entry) => entry.omitted).length;
    });
    console.log(`${name}\n  grouped     ${grouped}\n  --out=json  ${json}, ${omitted} minions without their states`);
    console.log(`  minions lost meanwhile: ${(await countLosses(client)) - lossesBefore}`);
  }
  master.client.close();
} finally {
  await site.fleet.close();
}
