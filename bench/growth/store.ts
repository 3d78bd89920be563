import { deepEqual } from 'node:assert/strict';
import { loadMasterConfig, silentLogger } from '../../packages/config/src/index.ts';
import { systemClock } from '../../packages/master/src/clock.ts';
import { openStore } from '../../packages/master/src/store/open.ts';
import type { Write } from '../../packages/master/src/store/store.ts';
import { dict } from '../../packages/values/src/index.ts';
import type { Fleet } from '../../test/support/fleet.ts';
import { type Part, timed } from './measure.ts';

const MINIONS = Array.from({ length: 100 }, (_, number) => `minion-${number}`);
const ITEMS_PER_COMMIT = 100;
const STORE_MB = 4096;

function answerOf(jid: string, id: string): string {
  return `${id} ran ${jid}`;
}

function finishedJob(jid: string, createdAt: number): Write[] {
  const calls = [{ fun: 'cmd.run', arg: ['uptime'] }];
  const job = { jid, calls, multi: false, tgt: '*', tgt_type: 'glob', user: 'root', createdAt, deliverWithinMs: 5000 };
  const targeted = MINIONS.map((id) => ({ jid, id, outcome: 'sent', acknowledged: false, settled: false }) as const);
  const results = MINIONS.map((id): Write => {
    const result = { return: answerOf(jid, id), retcode: 0, success: true };
    const event = { tag: `salt/job/${jid}/ret/${id}`, data: dict({ id, jid, fun: 'cmd.run', ...result }) };
    return { op: 'result', jid, id, outcome: 'returned', result, event };
  });
  return [{ op: 'job', job, targeted }, ...results];
}

/** Fills the store through the master's own class, and then starts the master: real minions would take many minutes. */
export async function startOnStore<T>(
  fleet: Fleet,
  items: readonly T[],
  writesFor: (item: T, index: number) => Write[],
): Promise<void> {
  await fleet.configure({ job_store_max_mb: STORE_MB });
  const store = await openStore(loadMasterConfig(fleet.configDir), systemClock, silentLogger);
  for (let start = 0; start < items.length; start += ITEMS_PER_COMMIT) {
    const batch = items.slice(start, start + ITEMS_PER_COMMIT);
    await store.write(batch.flatMap((item, index) => writesFor(item, start + index)));
  }
  await store.close();
  await fleet.startMaster({ recordsEvents: false });
}

export const largeStore: Part = {
  size: 100_000,
  unit: 'returns',
  async measure(fleet, size) {
    const length = size / MINIONS.length;
    const firstAt = Date.now() - length;
    const jids = Array.from({ length }, (_, n) => `${new Date(firstAt + n).toISOString().replace(/\D/g, '')}000`);
    await startOnStore(fleet, jids, (jid, n) => finishedJob(jid, firstAt + n));
    const jid = jids[jids.length >> 1] as string;
    const lookup = await timed(fleet, '`jobs.lookup_jid`', 'salt-run', ['--out=json', 'jobs.lookup_jid', jid]);
    deepEqual(JSON.parse(lookup.stdout), Object.fromEntries(MINIONS.map((id) => [id, answerOf(jid, id)])));
    const list = await timed(fleet, '`jobs.list_jobs`, 100 returns a job', 'salt-run', [
      '--out=json',
      'jobs.list_jobs',
    ]);
    const listed = Object.entries<{ Function: string }>(JSON.parse(list.stdout));
    deepEqual(
      listed.filter(([, job]) => job.Function === 'cmd.run').map(([id]) => id),
      jids,
    );
    return [lookup.figure, list.figure];
  },
};
