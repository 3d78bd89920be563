import type { MinionConfig } from '@muster/config';
import type { JobOrder } from '@muster/protocol';
import { watchStateRuns } from '@muster/runtime';
import type { JobEnding } from './execute.ts';

const POLL_MS = 50;

function givenWay({ calls: [call] }: JobOrder): JobEnding {
  return {
    return: ['The check gave way to another state run, so it has no result.'],
    retcode: 1,
    success: false,
    out: 'highstate',
    stateRuns: [{ fun: call?.fun ?? '', whole: false, dry: true, always: [] }],
  };
}

/**
 * Runs a job that gives way to any other state run, whose changes would also falsify what it sees. If it has given way,
 * `work` may still be going on, and the caller has to end it.
 */
export async function runYielding(
  job: JobOrder,
  config: MinionConfig,
  work: () => Promise<JobEnding>,
): Promise<{ ending: JobEnding; hasGivenWay: boolean }> {
  const hasRival = watchStateRuns(config);
  let timer: NodeJS.Timeout | undefined;
  const rivalled = new Promise<undefined>((resolve) => {
    timer = setInterval(() => hasRival() && resolve(undefined), POLL_MS);
  });
  try {
    const ending = hasRival() ? undefined : await Promise.race([work(), rivalled]);
    return ending && !hasRival() ? { ending, hasGivenWay: false } : { ending: givenWay(job), hasGivenWay: true };
  } finally {
    clearInterval(timer);
  }
}
