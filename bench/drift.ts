// Measures `drift.report` on the records of 5,000 minions with 200 states each, while a swarm of that size is connected.
// The records are made by the master's own code and put into its store while it is down, since a swarm runs no states.
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import type { Client } from '../packages/client/src/public.ts';
import { loadClientConfig, silentLogger } from '../packages/config/src/index.ts';
import { systemClock } from '../packages/master/src/clock.ts';
import { DriftRecorder } from '../packages/master/src/drift/recorder.ts';
import { openStore } from '../packages/master/src/store/open.ts';
import type { JobRecord, Write } from '../packages/master/src/store/store.ts';
import { callOf, nextJid } from '../packages/protocol/src/index.ts';
import { type Dict, dict } from '../packages/values/src/index.ts';
import { median, seconds, until } from './scale/measure.ts';
import { countLosses, Site, swarmIds, untilConnected } from './scale/site.ts';

const { values: options } = parseArgs({
  options: { minions: { type: 'string', default: '5000' }, store: { type: 'string' } },
});
const ids = swarmIds(Number(options.minions));
const STATES = 200;
const ROUNDS = 3;

/** For each minion and state, the text that the file has instead of the right one. */
const FLEETS: Record<string, (minion: number, state: number) => string | undefined> = {
  'all compliant': () => undefined,
  '3 of 200 differ on each': (minion, state) => ((minion + state) % STATES < 3 ? `old ${minion % 4}` : undefined),
  'all 200 differ alike': () => 'old',
  'all 200 differ, no two alike': (minion) => `old ${minion}`,
};

function resultsOf(wrongText: (state: number) => string | undefined): Dict {
  const results: Dict = new Map();
  for (let index = 0; index < STATES; index++) {
    const [name, text] = [`/etc/app/${index}.conf`, wrongText(index)];
    const outcome = text
      ? {
          result: null,
          comment: `${name} would be changed`,
          changes: { diff: `--- \n+++ \n@@ -1 +1 @@\n-${text}\n+new\n` },
        }
      : { result: true, comment: `${name} is as it should be`, changes: {} };
    results.set(`file_|-${name}_|-${name}_|-managed`, dict({ ...outcome, name, __id__: name, __sls__: 'app' }));
  }
  return results;
}

async function storeRecords(site: Site, wrongText: (typeof FLEETS)[string]): Promise<void> {
  const store = await openStore(loadClientConfig(site.fleet.configDir), systemClock, silentLogger);
  const bus = { event: (tag: string) => ({ op: 'event' as const, tag, data: dict() }), withCause: () => [] };
  const recorder = new DriftRecorder({ bus, clock: systemClock, maxAgeMs: 0 });
  const job = {
    jid: nextJid(Date.now()),
    calls: [callOf('state.apply')],
    multi: false,
    createdAt: Date.now(),
  } as JobRecord;
  const state_runs = [{ fun: 'state.apply', whole: true, dry: true, always: [] }];
  const writes: Write[] = [];
  for (const [minion, id] of ids.entries()) {
    const results = resultsOf((state) => wrongText(minion, state));
    const result = { return: results, retcode: 0, success: true };
    const update = recorder.updateFor(id, job, { result, interrupted: false, state_runs }, results);
    assert(update);
    if (writes.push({ op: 'drift', ...update }) === 100) await store.write(writes.splice(0));
  }
  await store.write(writes);
  await store.close();
}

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
    await storeRecords(site, wrongText);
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
