// The gate stands between a caller who is not the master's owner and the methods of the local socket. It has a row for
// each method, and passes on only what the caller's access list allows, under the caller's own name. Nothing that the
// caller says about itself is believed.
import {
  type Applicant,
  authoriseCall,
  authoriseJob,
  authoriseKeyChange,
  authorisePlan,
  authoriseSteering,
  checkTarget,
  EVERYONE,
  type Grant,
  maySeeRollout,
  NOBODY,
  type OwnKind,
  type Reach,
  Rights,
  type TargetExpression,
  visibleData,
} from '@muster/access';
import {
  type AuditNote,
  type BusEvent,
  type Caller,
  commandMethods,
  type controlMethods,
  forwarding,
  type Handlers,
  type ParamsOf,
  type RolloutOptions,
  type StoredJob,
  withHonestWords,
} from '@muster/protocol';
import { dict, MusterError } from '@muster/values';
import type { Principal } from './doorkeeper.ts';

type Commands = typeof commandMethods;
type JobRequest = ParamsOf<Commands['jobs.publish']>;
/** Each takes only its parameters. */
export type Gated = {
  [Name in keyof Commands]: (params: ParamsOf<Commands[Name]>) => ReturnType<Handlers<Commands>[Name]>;
};

export interface GateParts {
  /** The methods as the master's owner has them. */
  readonly master: Caller<typeof controlMethods>;
  /** The job with its secrets masked. */
  jobNamed(jid: string): Promise<StoredJob | undefined>;
  audit(note: AuditNote): void;
}

export function rightsOf({ rules = [], owner }: Pick<Principal, 'rules' | 'owner'>, { master }: GateParts): Rights {
  return new Rights(
    rules,
    { resolve: (target) => master.call('targets.resolve', { ...target, delimiter: ':' }) },
    owner,
  );
}

function ownersMethods({ user, origin }: Principal, { master }: GateParts): Gated {
  const starter = { user, origin };
  return {
    ...(forwarding(commandMethods, master) as Gated),
    'jobs.publish': (job) => master.call('jobs.publish', { ...job, ...starter }),
    'rollouts.start': (job) => master.call('rollouts.start', { ...job, ...starter }),
    'rollouts.steer': (request) => master.call('rollouts.steer', { ...request, ...starter }),
    'plans.apply': (job) => master.call('plans.apply', { ...job, ...starter }),
    'runners.run': (job) => master.call('runners.run', { ...job, ...starter }),
    'wheel.run': (job) => master.call('wheel.run', { ...job, ...starter }),
  };
}

function withHonestGate(rollout: RolloutOptions): RolloutOptions {
  return { ...rollout, gate: rollout.gate && withHonestWords(rollout.gate) };
}

type Limits = Pick<JobRequest, 'among' | 'within'>;

/** The limits of the access list come on top of the caller's own. */
function narrowed({ among, within = [] }: Limits, granted: readonly string[], conditions: Grant['within']): Limits {
  const chosen = among && new Set(among);
  return { among: granted.filter((id) => chosen?.has(id) ?? true), within: [...within, ...conditions] };
}

/** The methods for one request of this caller. */
export function gate(principal: Principal, parts: GateParts): Gated {
  if (!principal.rules) return ownersMethods(principal, parts);
  const { master, jobNamed, audit } = parts;
  const { user, owner, origin } = principal;
  const rights = rightsOf(principal, parts);
  const who: Applicant = { user, origin, rights, audit };
  // Secrets that a caller names would be masked, and so hide its arguments from the audit trail.
  const starter = { user, owner, origin, cause: undefined, secrets: undefined };
  const select = (target: TargetExpression) => master.call('targets.resolve', target);
  const runOwn =
    (kind: OwnKind): Gated['runners.run'] =>
    (request) => {
      const call = withHonestWords(request.call);
      authoriseCall(who, kind, call);
      // `spare` would drop a keyword that the access list demands.
      return master.call(kind === 'runner' ? 'runners.run' : 'wheel.run', {
        ...request,
        ...starter,
        call,
        spare: undefined,
      });
    };
  /** The request as it is passed on, if the access list allows it. */
  const allowed = async (request: JobRequest, rollout?: RolloutOptions): Promise<JobRequest> => {
    const { tgt, tgt_type, delimiter, within = [] } = request;
    const calls = request.calls.map(withHonestWords);
    const asked = { calls, ret_kwargs: request.ret_kwargs, rollout };
    const grant = await authoriseJob(who, { ...asked, target: { tgt, tgt_type, delimiter } }, select);
    // A subset names the target that it was drawn from, so it is refused whichever minions were drawn.
    for (const whole of within) {
      const target = { ...whole, delimiter: whole.delimiter ?? ':' };
      await (grant.within.length > 0 ? authoriseJob(who, { ...asked, target }, select) : checkTarget(rights, target));
    }
    return {
      ...request,
      ...starter,
      calls,
      ...narrowed(request, [...grant.minions, ...grant.undecided], grant.within),
    };
  };
  /** The minions on which a job shows to the caller. */
  const viewOf = async (jid: string): Promise<Reach & { isOwn: boolean }> => {
    const job = await jobNamed(jid);
    const isOwn = job !== undefined && rights.owns(job);
    const reach = isOwn ? EVERYONE : job ? await rights.viewOf(job) : NOBODY;
    if (!reach.isAll && reach.targets.length === 0)
      throw new MusterError('NO_SUCH_JOB', `There is no job ${jid} that ${user} may see`);
    return { ...reach, isOwn };
  };
  return {
    async 'targets.resolve'(target) {
      await checkTarget(rights, target);
      const [known, all] = await Promise.all([rights.known(), select(target)]);
      if (known.isAll) return all;
      const visible = (ids: string[]): string[] => ids.filter(known.has);
      return {
        minions: visible(all.minions),
        present: visible(all.present),
        missing: [],
        undecided: visible(all.undecided),
        undecided_present: visible(all.undecided_present),
      };
    },
    'jobs.publish': async (request) => master.call('jobs.publish', await allowed(request)),
    async 'rollouts.start'(request) {
      const rollout = withHonestGate(request.rollout);
      return master.call('rollouts.start', { ...(await allowed(request, rollout)), rollout });
    },
    async 'rollouts.read'(request) {
      const [job, answer] = await Promise.all([jobNamed(request.jid), master.call('rollouts.read', request)]);
      return job && answer.status && (await maySeeRollout(rights, job, answer.status)) ? answer : {};
    },
    async 'rollouts.turns'(request) {
      const reach = await viewOf(request.jid);
      return (await master.call('rollouts.turns', request)).map((ids) => ids.filter(reach.has));
    },
    async 'rollouts.steer'({ jid, action }) {
      authoriseSteering(who, jid, await jobNamed(jid), action);
      return master.call('rollouts.steer', { jid, action, user, origin });
    },
    async 'plans.apply'(request) {
      const rollout = request.rollout && withHonestGate(request.rollout);
      const plan = await master.call('plans.read', { plan: request.plan });
      const { minions, within } = await authorisePlan(who, plan, { ret_kwargs: request.ret_kwargs, rollout }, select);
      for (const whole of request.within ?? [])
        await checkTarget(rights, { ...whole, delimiter: whole.delimiter ?? ':' });
      return master.call('plans.apply', { ...request, ...starter, rollout, ...narrowed(request, minions, within) });
    },
    'jobs.started': (request) => master.call('jobs.started', { ...request, user }),
    async 'jobs.read'(request) {
      const reach = await viewOf(request.jid);
      const page = await master.call('jobs.read', { ...request, masked: request.masked || !reach.isOwn });
      return { ...page, outcomes: page.outcomes.filter(({ id }) => reach.has(id)) };
    },
    'runners.run': runOwn('runner'),
    'wheel.run': runOwn('wheel'),
    async 'events.read'(request) {
      const page = await master.call('events.read', request);
      const events: BusEvent[] = [];
      for (const event of page.events) {
        const data = await visibleData(event, rights, jobNamed);
        if (data) events.push({ ...event, data });
      }
      return { ...page, events };
    },
    'events.fire'({ tag, data }) {
      authoriseCall(who, 'runner', { fun: 'event.send', arg: [tag, dict({ __kwarg__: true, data })] });
      return master.call('events.fire', { tag, data });
    },
    'keys.list'() {
      authoriseCall(who, 'wheel', { fun: 'key.list_all', arg: [] });
      return master.call('keys.list', {});
    },
    'keys.change'({ action, keys }) {
      for (const key of keys) authoriseKeyChange(who, action, key);
      return master.call('keys.change', { action, keys, user, origin });
    },
  };
}
