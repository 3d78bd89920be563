// A rollout is started with `rollouts.start`, and the master runs it. This file follows one to its end.
import { type Outcome, REFUSALS, type RolloutStatus } from '@muster/protocol';
import type { Client, PublishedJob } from './client.ts';
import { isOutage } from './connection.ts';
import type { Report } from './verdict.ts';
import { type JobClient, watchJob } from './watch.ts';

export interface RolloutWatch {
  readonly client: Pick<JobClient, 'follow'> & Pick<Client, 'rolloutStatus' | 'rolloutTurns'>;
  readonly report: Report;
  /** Hears of each group of minions that was started together, before any of their verdicts. */
  readonly onGroup?: ((group: readonly string[]) => void) | undefined;
  /** Ends the wait. The rollout goes on. */
  readonly signal: AbortSignal;
}

const WITHOUT_A_TURN: readonly Outcome[] = ['waiting', 'not_started', 'not_connected', ...REFUSALS];

/** The client's `follow`, which also names the groups. */
function announcing({ client, onGroup, signal }: RolloutWatch): Pick<JobClient, 'follow'> {
  if (!onGroup) return client;
  const [announced, ahead] = [new Set<string>(), [] as string[][]];
  let read = 0;
  const announceUpTo = async (jid: string, id: string): Promise<void> => {
    while (!announced.has(id)) {
      if (ahead.length === 0) read += ahead.push(...(await client.rolloutTurns(jid, read, signal)));
      const group = ahead.shift();
      if (!group) return;
      for (const each of group) announced.add(each);
      if (group.length > 0) onGroup(group);
    }
  };
  return {
    async *follow(jid, options) {
      for await (const change of client.follow(jid, options)) {
        if (!WITHOUT_A_TURN.includes(change.outcome)) await announceUpTo(jid, change.id);
        yield change;
      }
    },
  };
}

/**
 * As `watchJob`, and then waits for the last gate. Gives the rollout's last status, or nothing if the wait was cut short
 * or the master has gone away.
 */
export async function watchRollout(job: PublishedJob, watch: RolloutWatch): Promise<RolloutStatus | undefined> {
  const { client, report, signal } = watch;
  let isMasterGone = false;
  const noting: Report = (verdict) => {
    isMasterGone ||= verdict.outcome === 'master_gone';
    report(verdict);
  };
  await watchJob(announcing(watch), job, noting, signal);
  if (isMasterGone) return undefined;
  return client.rolloutStatus(job.jid, { untilEnd: true, signal }).catch((error: unknown) => {
    if (!isOutage(error)) throw error;
    return undefined;
  });
}
