import { setTimeout as delay } from 'node:timers/promises';
import type { Logger, MinionConfig } from '@muster/config';
import type { JobOrder, KeyPair } from '@muster/protocol';
import type { Tables } from '@muster/runtime';
import { type Dict, MusterError } from '@muster/values';
import { context } from 'zeromq';
import type { Minion } from './daemon.ts';
import { HeldPillar } from './held-pillar.ts';
import { createJobRunner, type JobRunner } from './jobs/job-runner.ts';
import { Journal } from './jobs/journal.ts';
import { refusalOf } from './jobs/target-check.ts';
import { Uplink } from './link/uplink.ts';
import { createRuntime } from './runtime.ts';
import { remoteTrees } from './trees.ts';

export interface SwarmMinionParts {
  readonly config: MinionConfig;
  readonly identity: KeyPair;
  readonly grains: Dict;
  readonly tables: Tables;
  readonly log: Logger;
  takeTurn(): Promise<() => void>;
}

export interface SwarmMinion extends Minion {
  isConnected(): boolean;
}

/** Between a job's acknowledgement and its return, so that the master gets them apart, as from a short command. */
const REFUSAL_DELAY_MS = 100;

/**
 * Refuses every job that needs a process: a job for the whole swarm would start thousands on one machine. It first
 * acknowledges the job, so that the master has the same work as for a minion that runs it.
 */
class RefusingJournal extends Journal {
  constructor(private readonly uplink: Pick<Uplink, 'notify'>) {
    super('');
  }

  override async recordJob({ jid }: JobOrder): Promise<void> {
    this.uplink.notify('job.acknowledge', { jid, pid: process.pid });
    await delay(REFUSAL_DELAY_MS);
    throw new MusterError('NOT_IN_SWARM', 'a minion of a swarm runs only functions that are quick and change nothing');
  }
}

/** ZeroMQ allows a process 1,023 sockets unless it is told otherwise before the first. */
export function allowSockets(count: number): void {
  context.maxSockets = Math.min(count, context.maxSocketsLimit);
}

/** The daemon's link, pillar and job runner, without what would make it need a process or a folder of its own. */
export function startSwarmMinion(parts: SwarmMinionParts): SwarmMinion {
  const { config, identity, grains, tables, log, takeTurn } = parts;
  const uplink: Uplink = new Uplink({
    config,
    log,
    identity,
    takeTurn,
    grains: () => grains,
    openJobs: () => runner.openJobs(),
    onJob: (job) => runner.admission.take(job),
    onReady: (session, isKnown) => pillar.fetchIfWanted(session, isKnown),
    onConnect: () => runner.returns.sendKept(),
  });
  const trees = remoteTrees(config, uplink);
  const runtime = createRuntime({ config, log, master: uplink, tables, grains, trees, async afterRefresh() {} });
  const pillar: HeldPillar = new HeldPillar(runtime, uplink, () => {});
  const runner: JobRunner = createJobRunner({
    runtime,
    uplink,
    jobProgram: '',
    journal: new RefusingJournal(uplink),
    returners: { take: (_, { jid }) => log.error({ jid }, 'A minion of a swarm has no returners') },
    custom: { offers: () => false },
    pillar: (isOwnJob) => pillar.current(isOwnJob),
    refusalOf: (condition) => refusalOf(condition, runtime, pillar),
  });
  return { ended: uplink.run(), stop: () => uplink.stop(), isConnected: () => uplink.isConnected };
}
