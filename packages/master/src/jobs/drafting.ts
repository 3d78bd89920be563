import { barOf } from '@muster/access';
import type { MasterConfig } from '@muster/config';
import {
  type controlMethods,
  encode,
  funAndArg,
  isOpen,
  type Outcome,
  type ParamsOf,
  type RolloutOptions,
  returnerChoice,
  tags,
  withGate,
} from '@muster/protocol';
import { compareText, MusterError } from '@muster/values';
import type { Audit } from '../audit/audit.ts';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Presence } from '../presence/presence.ts';
import { keepingMark } from '../store/retention/needs.ts';
import type { JobRecord, Progress, Write } from '../store/store.ts';
import type { JobLedger } from './ledger.ts';
import { shownJob } from './masking.ts';
import { checkPlanRequest } from './plans.ts';

export type JobRequest = ParamsOf<(typeof controlMethods)['jobs.publish']> & {
  /** These are set only by the master itself, since `jobs.publish` does not have them. */
  readonly peer?: string;
  readonly rollout?: RolloutOptions | undefined;
  readonly applies_plan?: string;
  readonly yields?: boolean;
};

export interface DraftingParts {
  readonly bus: Pick<EventBus, 'event' | 'trimmed'>;
  readonly ledger: Pick<JobLedger, 'newJob'>;
  readonly fleet: Pick<Fleet, 'resolve'>;
  readonly keyRing: Pick<KeyRing, 'isAccepted'>;
  readonly presence: Pick<Presence, 'isPresent' | 'reconnectMs'>;
  readonly config: Pick<MasterConfig, 'timeout' | 'state_events' | 'publisher_acl_blacklist' | 'plan_ttl'>;
  readonly audit: Pick<Audit, 'record'>;
}

export interface Draft {
  readonly job: JobRecord;
  readonly targeted: readonly Progress[];
  /** What is stored with it, such as the events that announce it. */
  readonly writes: readonly Write[];
}

const MAX_METADATA_BYTES = 65_536;

function firstOutcome(isPresent: boolean, isUndecided: boolean, { held, rollout }: JobRecord): Outcome {
  // What is unknown of an absent minion is asked again when it comes.
  if (held && !isPresent) return 'held';
  if (isUndecided) return 'undecided';
  if (!isPresent) return 'not_connected';
  return rollout ? 'waiting' : 'sent';
}

/** Turns a request into a job, with its minions and where each of them begins. Nothing is stored yet. */
export async function draftJob(request: JobRequest, parts: DraftingParts): Promise<Draft> {
  const { bus, ledger, fleet, keyRing, presence, config } = parts;
  const { calls, multi, tgt, tgt_type, delimiter, user, owner, secrets, cause, timeout, deliver_within = 0 } = request;
  const held = deliver_within > 0 || undefined;
  const follow = request.follow || undefined;
  const progress = request.progress === true || config.state_events;
  if (calls.length === 0 || (calls.length > 1 && !multi)) {
    throw new MusterError('INVALID_VALUE', 'A job takes one call, or several with multi');
  }
  if (request.plan) checkPlanRequest(request);
  // It is repeated in the event of every return.
  if (request.metadata && encode(request.metadata).length > MAX_METADATA_BYTES)
    throw new MusterError('LIMIT_EXCEEDED', `A job's metadata may take ${MAX_METADATA_BYTES} bytes`);
  const bar = barOf(config.publisher_acl_blacklist, user, withGate(request).calls);
  if (bar) {
    parts.audit.record({
      kind: 'refusal',
      action: 'job',
      user,
      origin: request.origin ?? 'local',
      reason: bar,
      calls,
      secrets,
      tgt,
      tgt_type,
    });
    throw new MusterError('NOT_ALLOWED', bar);
  }
  const resolution = await fleet.resolve(
    { ...request, awaitsArrivals: true },
    request.among?.filter((id) => keyRing.isAccepted(id)),
  );
  const { missing, condition } = resolution;
  const undecided = new Set(resolution.undecided);
  const minions = undecided.size > 0 ? [...resolution.minions, ...undecided].sort(compareText) : resolution.minions;
  if (minions.length === 0) throw new MusterError('NO_MATCH', 'No minions matched the target');

  // A minion that is reconnecting after our own restart is present, and must have the time to get its job.
  const deliverWithinMs = held
    ? deliver_within * 1000
    : Math.max((timeout ?? config.timeout) * 1000, presence.reconnectMs(minions));
  const target = { tgt, tgt_type, delimiter, condition, missing };
  const job = ledger.newJob(
    {
      calls,
      multi,
      ...target,
      user,
      peer: request.peer,
      owner,
      secrets,
      cause,
      progress,
      follow,
      held,
      plan: request.plan || undefined,
      applies_plan: request.applies_plan,
      yields: request.yields,
      rollout: request.rollout,
      timeout,
      metadata: request.metadata,
      ...returnerChoice(request),
    },
    deliverWithinMs,
  );
  const { jid } = job;
  const targeted = minions.map((id): Progress => {
    const outcome = firstOutcome(presence.isPresent(id), undecided.has(id), job);
    return { jid, id, outcome, acknowledged: false, settled: !isOpen(outcome) && outcome !== 'held' };
  });
  const { fun, arg } = funAndArg(shownJob(job));
  const events = [
    bus.event(jid, { minions }),
    bus.event(tags.jobNew(jid), { jid, tgt_type, tgt, user, fun, arg: bus.trimmed(arg), minions, missing }),
  ];
  const keeping = job.plan ? [keepingMark('plan', jid, job.createdAt + config.plan_ttl * 1000)] : [];
  return { job, targeted, writes: [...events, ...keeping] };
}
