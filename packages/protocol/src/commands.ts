import { t } from '@muster/values';
import { basicMethods, deliveryFields, publishedJob } from './control.ts';
import { jobId } from './names.ts';
import { rolloutMethods, rolloutOptions } from './rollouts.ts';
import { method } from './rpc.ts';

/** The part of the local socket's methods that the commands use. */
export const commandMethods = {
  ...basicMethods,
  ...rolloutMethods,
  // Starts the plan's call for real, on the minions whose dry run succeeded.
  'plans.apply': method(t.record({ plan: jobId, rollout: rolloutOptions.optional(), ...deliveryFields }), publishedJob),
};
