import { type Logger, type MasterConfig, scheduleSecrets } from '@muster/config';
import type { JobReturners } from '@muster/custom';
import { callOf, returnerChoice } from '@muster/protocol';
import { jobSpecsOf, Scheduler } from '@muster/runtime';
import { dict } from '@muster/values';
import { outcomeOf } from './jobs/return-writes.ts';
import type { OwnJobs } from './runners/runner-jobs.ts';
import { retryingOnOutage } from './store/outages.ts';
import type { Store } from './store/store.ts';
import { ownId } from './workers/pool.ts';

/** A new leader makes up for what fell due while there was none, as far back as this many failover timeouts. */
const HANDOVER_TIMEOUTS = 3;

const markOf = (name: string): string => `schedule ${name}`;

/** The runners of the master's `schedule`. */
export function masterScheduler(
  config: MasterConfig,
  ownJobs: () => OwnJobs,
  returners: Pick<JobReturners, 'take'>,
  log: Logger,
): Scheduler {
  const secrets = scheduleSecrets(config.opts);
  const scheduler = new Scheduler({
    log,
    async start({ name, calls, metadata, returners: chosen }) {
      let last = { jid: '', outcome: 'returned' };
      const ran = { op: 'mark' as const, name: markOf(name), value: String(Date.now()) };
      for (const { fun, args, keywords } of calls) {
        const request = {
          call: callOf(fun, args, keywords),
          user: `schedule:${name}`,
          origin: 'schedule',
          secrets,
          async: true,
        };
        const { jid, finished } = await ownJobs().start('runner', request, [ran]);
        const ending = await finished;
        const job = { jid, calls: [request.call], multi: false, user: request.user, schedule: name, secrets, metadata };
        returners.take(ownId(config), { ...job, ...returnerChoice(chosen, config.schedule_returner) }, () => ending);
        last = { jid, outcome: outcomeOf(ending.result) };
      }
      return last;
    },
  });
  scheduler.update(config.schedule, dict({ whens: config.opts.get('whens') }));
  return scheduler;
}

/** In a cluster. Each run is stored with its job, so the next leader neither repeats it nor begins an interval anew. */
export async function takeOverSchedule(
  scheduler: Scheduler,
  config: MasterConfig,
  store: Store,
  signal: AbortSignal,
): Promise<void> {
  const lastRuns = new Map<string, number>();
  for (const [name] of jobSpecsOf(config.schedule)) {
    const lastRun = await retryingOnOutage(() => store.mark(markOf(name)), signal);
    if (lastRun !== undefined) lastRuns.set(name, Number(lastRun));
  }
  if (!signal.aborted)
    scheduler.takeOver({ lastRuns, since: Date.now() - HANDOVER_TIMEOUTS * config.failover_timeout * 1000 });
}
