import { compiledPillar, jobOrder } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** What the daemon writes to the standard input of a job's process. */
export const jobInput = t.record({
  job: jobOrder,
  opts: t.dict,
  grains: t.dict /** Absent if the process has to compile it. */,
  pillar: compiledPillar.optional(),
});
export type JobInput = Infer<typeof jobInput>;
