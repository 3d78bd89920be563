import type { Logger, MasterConfig } from '@muster/config';
import { Scheduler } from '@muster/modules';
import { callOf } from '@muster/protocol';
import { dict } from '@muster/values';
import { outcomeOf } from './jobs/ledger.ts';
import type { OwnJobs } from './runners/runner-jobs.ts';

/** The runners of the master's `schedule`. */
export function masterScheduler(config: MasterConfig, ownJobs: () => OwnJobs, log: Logger): Scheduler {
  const scheduler = new Scheduler({
    log,
    async start({ name, calls }) {
      let last = { jid: '', outcome: 'returned' };
      for (const { fun, args, keywords } of calls) {
        const { jid, finished } = await ownJobs().start('runner', {
          call: callOf(fun, args, keywords),
          user: `schedule:${name}`,
          async: true,
        });
        last = { jid, outcome: outcomeOf(await finished) };
      }
      return last;
    },
  });
  scheduler.update(config.schedule, dict({ whens: config.opts.get('whens') }));
  return scheduler;
}
