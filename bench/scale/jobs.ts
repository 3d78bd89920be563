// What a job for the whole swarm costs its master. A swarm's minion runs no command: it acknowledges `cmd.run` with a
// pid and then returns a refusal, which are the two messages that a real minion sends for a short command.
import assert from 'node:assert/strict';
import type { Client } from '../../packages/client/src/public.ts';
import { cpuSeconds, medianOf } from './measure.ts';
import { PING_ALL, timeJob } from './site.ts';

/** Gives how many minions were seen to run it. */
async function sendCommand(client: Client, ids: readonly string[], tgt = '*'): Promise<number> {
  const { jid } = await client.publish({ ...PING_ALL, tgt, calls: [{ fun: 'cmd.run', arg: ['true'] }] });
  const refused = new Set<string>();
  let seenRunning = 0;
  for await (const { id, outcome, result } of client.follow(jid)) {
    if (outcome === 'running') seenRunning++;
    if (outcome === 'failed' && String(result?.return).includes('a minion of a swarm')) refused.add(id);
  }
  assert.deepEqual(refused, new Set(ids));
  return seenRunning;
}

/** The median processor seconds of the master for each kind of job, with its heartbeats in that time. */
export async function masterCpuForJobs(
  master: { readonly pid: number; readonly client: Client },
  ids: readonly string[],
  rounds: number,
): Promise<{ ping: number; command: number }> {
  const cpuOf = (job: () => Promise<unknown>): Promise<number> =>
    medianOf(rounds, async () => {
      const before = cpuSeconds(master.pid);
      await job();
      return cpuSeconds(master.pid) - before;
    });
  // Asked of one minion, since a busy master may store every return before anyone has read the acknowledgements.
  assert.equal(await sendCommand(master.client, ids.slice(0, 1), ids[0]), 1, 'The minion did not acknowledge the job');
  return {
    ping: await cpuOf(() => timeJob(master.client, PING_ALL, ids)),
    command: await cpuOf(() => sendCommand(master.client, ids)),
  };
}
