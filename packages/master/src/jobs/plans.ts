// A plan is a dry run of states that was stored as a job with `plan`. Each minion remembers what its own dry run rested
// on, and checks that again before it applies the plan. The master only decides what may be applied, and where.
import type { MasterConfig } from '@muster/config';
import { type FunctionCall, isOpen, withoutTest } from '@muster/protocol';
import { callArguments, MusterError } from '@muster/values';
import type { Clock } from '../clock.ts';
import type { JobRecord, Store } from '../store/store.ts';

export interface PlanParts {
  readonly store: Pick<Store, 'job' | 'outcomes'>;
  readonly config: Pick<MasterConfig, 'plan_ttl'>;
  readonly clock: Pick<Clock, 'wall'>;
}

export interface Plan {
  readonly job: JobRecord;
  /** What applying it runs. */
  readonly calls: FunctionCall[];
  /** Those whose dry run succeeded. */
  readonly minions: string[];
  /** In milliseconds since 1970. */
  readonly expires: number;
}

const PLANNABLE = ['state.apply', 'state.highstate', 'state.sls', 'state.sls_id', 'state.single', 'state.top'];

export function checkPlanRequest({ calls: [call], multi }: Pick<JobRecord, 'calls' | 'multi'>): void {
  if (multi || !call || !PLANNABLE.includes(call.fun))
    throw new MusterError('INVALID_VALUE', `A plan is made of one of these functions: ${PLANNABLE.join(', ')}`);
  if (callArguments(call.arg).kwargs.get('test') !== true)
    throw new MusterError('INVALID_VALUE', 'A plan is a dry run, so test can only be True');
}

/** Throws `NO_SUCH_PLAN` unless it can be applied now. */
export async function readPlan({ store, config, clock }: PlanParts, jid: string): Promise<Plan> {
  const refusal = (why: string): Error => new MusterError('NO_SUCH_PLAN', why);
  const job = await store.job(jid);
  if (!job) throw refusal(`There is no plan ${jid}. It may have expired.`);
  if (!job.plan) throw refusal(`The job ${jid} is not a plan. Make one with --plan.`);
  const expires = job.createdAt + config.plan_ttl * 1000;
  if (clock.wall() > expires)
    throw refusal(
      `The plan ${jid} has expired, since it is older than plan_ttl (${config.plan_ttl} s). Make a new one.`,
    );
  const outcomes = [...(await store.outcomes(jid))];
  // Otherwise it would be applied on minions whose changes nobody has seen.
  if (outcomes.some(([, outcome]) => isOpen(outcome))) throw refusal(`The plan ${jid} is still being made`);
  const minions = outcomes.filter(([, outcome]) => outcome === 'returned').map(([id]) => id);
  if (minions.length === 0) throw refusal(`The plan ${jid} has no minions, since its dry run succeeded on none`);
  return { job, calls: job.calls.map(withoutTest), minions, expires };
}
