import { deepEqual } from 'node:assert/strict';
import { loadMasterConfig, silentLogger } from '../../packages/config/src/index.ts';
import { systemClock } from '../../packages/master/src/clock.ts';
import { openStore } from '../../packages/master/src/store/open.ts';
import type { Write } from '../../packages/master/src/store/store.ts';
import { dict } from '../../packages/values/src/index.ts';
import type { Fleet } from '../../test/support/fleet.ts';
import { type Part, timed } from './measure.ts';

const MINIONS = Array.from({ length: 100 }, (_, number) => `minion-${number}`);
const JOBS_PER_COMMIT = 100;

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

/** Through the master's own store class, before the master starts: real minions would take many minutes. */
async function fill(fleet: Fleet, jobs: number): Promise<string[]> {
  const store = await openStore(loadMasterConfig(fleet.configDir), systemClock, silentLogger);
  const firstAt = Date.now() - jobs;
  const jids: string[] = [];
  let writes: Write[] = [];
  for (let at = firstAt; at < firstAt + jobs; at++) {
    const jid = `${new Date(at).toISOString().replace(/\D/g, '')}000`;
    writes.push(...finishedJob(jid, at));
    if (jids.push(jid) % JOBS_PER_COMMIT > 0 && jids.length < jobs) continue;
    await store.write(writes);
    writes = [];
  }
  await store.close();
  return jids;
}

export const largeStore: Part = {
  size: 100_000,
  unit: 'returns',
  async measure(fleet, size) {
    await fleet.configure();
    const jids = await fill(fleet, size / MINIONS.length);
    await fleet.startMaster({ recordsEvents: false });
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
