// What a program writes to ask for a job, and how that is spelled for the master.
import { type FunctionCall, type RolloutOptions, rolloutOptions, withTest } from '@muster/protocol';
import { type Dict, dict, type Plain, toValue, type Value } from '@muster/values';

export interface TargetRequest {
  readonly tgt: Plain;
  /** Defaults to `glob`. */
  readonly tgt_type?: string;
  readonly delimiter?: string;
}

export interface CallRequest {
  readonly fun: string;
  readonly arg?: readonly Plain[];
  readonly kwarg?: { readonly [name: string]: Plain };
  /** The command line words that `arg` was read from, if it was. */
  readonly words?: readonly string[];
}

/** For a request that starts several jobs under one idempotency key, or that draws its minions by lot. */
export interface PartOf {
  /** The whole request. A repeat is compared by this, and not by the job. */
  readonly request: Plain;
  /** Tells the request's jobs apart. */
  readonly part: string;
}

export interface Idempotent {
  /**
   * Up to 255 printable ASCII characters. For as long as the job is kept, a repeat by the same user gives that job and
   * starts nothing. Another request with the same key is rejected with the code `IDEMPOTENCY_KEY_REUSED`.
   */
  readonly idempotencyKey?: string;
  readonly partOf?: PartOf;
}

/** All that a request for a job says besides what is to run, and where. */
export interface DeliveryRequest extends Idempotent {
  /** Targets that must hold as well when the job is delivered, such as the one that a list of ids was drawn from. */
  readonly within?: readonly TargetRequest[];
  /** Seconds within which a minion must take the job. */
  readonly timeout?: number;
  /** Seconds for which the job is held for minions that are absent. Without it, a job never runs late. */
  readonly deliverWithin?: number;
  /** Whether each state's result is fired as `salt/job/JID/prog/ID/N` when it finishes. */
  readonly progress?: boolean;
  /** Whether the output of a `cmd` function is fired as `muster/job/JID/output/ID` while it runs. */
  readonly follow?: boolean;
  /** Notes that stay with the job. They are in its listings and in the events of its returns. */
  readonly metadata?: Dict | { readonly [key: string]: Plain };
  /** The returners to which each minion sends its return too, separated by commas. */
  readonly ret?: string;
  /** The prefix of the settings that the returners are to prefer. */
  readonly ret_config?: string;
  /** Laid over the returners' settings. */
  readonly ret_kwargs?: Dict | { readonly [name: string]: Plain };
}

export interface JobRequest extends TargetRequest, DeliveryRequest {
  readonly calls: readonly CallRequest[];
  /** Whether the result is a dictionary keyed by function. Defaults to whether there are several calls. */
  readonly multi?: boolean;
  /** Makes the job, which is one call that applies states, a dry run that `applyPlan` can carry out. */
  readonly plan?: boolean;
}

/** A share is a count, or a text such as `25%` of the minions that are present at the start. */
export interface RolloutRequest {
  /** The share that is in flight at a time. Defaults to all. */
  readonly size?: number | string;
  /** Seconds before a free slot is filled. */
  readonly batchWait?: number;
  /** The share that goes first, and alone. If one of them fails, the rollout halts. */
  readonly canary?: number | string;
  /** Must succeed on each minion that has run the job before its slot is freed, or the rollout halts. */
  readonly gate?: CallRequest;
  /** Seconds for which the gate is tried. Defaults to 60. */
  readonly gateTimeout?: number;
  /** Halts at the first failure. */
  readonly failhard?: boolean;
  /** Halts once more than this share has failed. */
  readonly maxFailures?: number | string;
  /** A grain. Two minions that share its value are never in flight together. */
  readonly onePer?: string;
  /** The job restarts each minion or reboots its machine, so it is waited for before its gate. */
  readonly expectRestart?: boolean;
  /** Seconds in which such a minion has to be back. Defaults to 600. */
  readonly restartTimeout?: number;
}

export function targetOf({ tgt, tgt_type = 'glob', delimiter = ':' }: TargetRequest) {
  return { tgt: toValue(tgt), tgt_type, delimiter };
}

export function callOf({ fun, arg = [], kwarg, words }: CallRequest): FunctionCall {
  const keywords = kwarg ? [dict({ __kwarg__: true, ...kwarg })] : [];
  return { fun, arg: [...arg.map(toValue), ...keywords], words: words && [...words] };
}

export function jobOf({ calls, multi = calls.length > 1, plan, ...target }: JobRequest) {
  return { ...targetOf(target), calls: calls.map(callOf).map((call) => (plan ? withTest(call) : call)), multi, plan };
}

export function rolloutOf(request: RolloutRequest): RolloutOptions {
  const { size, canary, gate, failhard } = request;
  return rolloutOptions.read(
    dict({
      size,
      batch_wait: request.batchWait,
      canary,
      gate: gate && callOf(gate),
      gate_timeout: request.gateTimeout,
      failhard,
      max_failures: request.maxFailures,
      one_per: request.onePer,
      expect_restart: request.expectRestart,
      restart_timeout: request.restartTimeout,
    }),
  );
}

export function dictOf(given: Dict | { readonly [name: string]: Plain }): Dict {
  return given instanceof Map ? given : dict(given);
}

export function wirePartOf({ request, part }: PartOf): { request: Value; part: string } {
  return { request: toValue(request), part };
}
