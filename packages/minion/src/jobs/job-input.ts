import { compiledPillar, jobOrder } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** What the daemon gives a job's process: the first on its standard input, and any further one on `STANDBY_CHANNEL`. */
export const jobInput = t.record({
  job: jobOrder,
  opts: t.dict,
  grains: t.dict,
  /** Absent if the process has to compile it. */
  pillar: compiledPillar.optional(),
  /** The process has `STANDBY_CHANNEL`. A daemon that has not restarted since an upgrade may not offer one. */
  mayStandBy: t.boolean.optional(),
});
export type JobInput = Infer<typeof jobInput>;

/** The descriptor on which a process says that it could take another job, and then gets that job or is dismissed. */
export const STANDBY_CHANNEL = 3;
