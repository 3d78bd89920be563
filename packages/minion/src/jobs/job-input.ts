import { jobOrder } from '@muster/protocol';
import { type Infer, t } from '@muster/values';

/** What the daemon writes to the standard input of a job's process. */
export const jobInput = t.record({ job: jobOrder, opts: t.dict, grains: t.dict, pillar: t.dict });
export type JobInput = Infer<typeof jobInput>;
