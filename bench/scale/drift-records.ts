// Drift records are made by the master's own code and put into its store while it is down, since a swarm runs no states.
import assert from 'node:assert/strict';
import { loadClientConfig, silentLogger } from '../../packages/config/src/index.ts';
import { systemClock } from '../../packages/master/src/clock.ts';
import { DriftRecorder } from '../../packages/master/src/drift/recorder.ts';
import { openStore } from '../../packages/master/src/store/open.ts';
import type { JobRecord, Write } from '../../packages/master/src/store/store.ts';
import { callOf, nextJid } from '../../packages/protocol/src/index.ts';
import { type Dict, dict } from '../../packages/values/src/index.ts';
import type { Site } from './site.ts';

const STATES = 200;

/** For each minion and state, the text that the file has instead of the right one. */
export type WrongText = (minion: number, state: number) => string | undefined;

export const fewDiffer: WrongText = (minion, state) =>
  (minion + state) % STATES < 3 ? `old ${minion % 4}` : undefined;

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

export async function storeRecords(site: Site, ids: readonly string[], wrongText: WrongText): Promise<void> {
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

/** Stores a finished plan with every minion's 200 states, and gives its id. */
export async function storePlan(site: Site, ids: readonly string[], wrongText: WrongText): Promise<string> {
  const store = await openStore(loadClientConfig(site.fleet.configDir), systemClock, silentLogger);
  const jid = nextJid(Date.now());
  const calls = [callOf('state.apply', [], dict({ test: true }))];
  const order = { jid, calls, multi: false, tgt: '*', tgt_type: 'glob', user: 'root', plan: true };
  const targeted = ids.map((id) => ({ jid, id, outcome: 'sent', acknowledged: false, settled: false }) as const);
  const writes: Write[] = [{ op: 'job', job: { ...order, createdAt: Date.now(), deliverWithinMs: 5000 }, targeted }];
  for (const [minion, id] of ids.entries()) {
    const result = { return: resultsOf((state) => wrongText(minion, state)), retcode: 0, success: true };
    const event = { tag: `salt/job/${jid}/ret/${id}`, data: dict({ id, jid }) };
    if (writes.push({ op: 'result', jid, id, outcome: 'returned', result, event }) >= 100)
      await store.write(writes.splice(0));
  }
  await store.write(writes);
  await store.close();
  return jid;
}
