// The decisions that every door makes before it starts something. Each refusal goes into the audit trail.
import {
  type AuditNote,
  callsToAuthorise,
  type FunctionCall,
  type KeyAction,
  type KeyEntry,
  type RolloutAction,
  type RolloutOptions,
  type RolloutStatus,
  type StoredJob,
  withGate,
} from '@muster/protocol';
import { codeOf, type Dict, dict, MusterError, messageOf } from '@muster/values';
import { APPLY_PLAN, type OwnKind, type Rights } from './rights.ts';
import { checkTarget, type TargetExpression } from './targets.ts';

/** Someone who is held to an access list. */
export interface Applicant {
  readonly user: string;
  /** Where the request came from, as the audit trail says it. */
  readonly origin: string;
  readonly rights: Rights;
  audit(note: AuditNote): void;
}

export interface Selection {
  readonly minions: string[];
  readonly present: string[];
  readonly missing: string[];
  readonly undecided: string[];
}

export interface AskedJob {
  readonly target: TargetExpression;
  readonly calls: readonly FunctionCall[];
  readonly ret_kwargs: Dict | undefined;
  readonly rollout?: RolloutOptions | undefined;
}

/** The minions on which a job is allowed. `within` must still hold for each of them when the job is delivered. */
export type Grant = Selection & { readonly within: { tgt: string; tgt_type: string }[] };

type Refused = Pick<AuditNote, 'action' | 'calls' | 'tgt' | 'tgt_type' | 'minions'>;

export function refusal(
  { user, origin, audit }: Omit<Applicant, 'rights'>,
  what: Refused,
  reason: string,
): MusterError {
  audit({ kind: 'refusal', user, origin, reason, ...what });
  return new MusterError('NOT_ALLOWED', reason);
}

export async function authoriseJob(
  who: Applicant,
  asked: AskedJob,
  select: (target: TargetExpression) => Promise<Selection>,
): Promise<Grant> {
  const { rights, user } = who;
  const { target, calls, ret_kwargs } = withGate(asked);
  const refused = (reason: string): MusterError =>
    refusal(who, { action: 'job', calls: [...calls], tgt: target.tgt, tgt_type: target.tgt_type }, reason);
  await checkTarget(rights, target).catch((error: unknown) => {
    throw codeOf(error) === 'NOT_ALLOWED' ? refused(messageOf(error)) : error;
  });
  const needed = callsToAuthorise({ calls, ret_kwargs });
  const [reach, selected] = await Promise.all([rights.reachOf(needed), select(target)]);
  // The refusal is the same for a minion that is out of reach and one that does not exist.
  const named = [...selected.minions, ...selected.missing];
  const undecided = selected.undecided.filter(reach.has);
  if (reach.isAll || (named.length + undecided.length > 0 && named.every(reach.has)))
    return { ...selected, undecided, within: reach.targets.map((tgt) => ({ tgt, tgt_type: 'compound' })) };
  const functions = needed.map(({ fun }) => fun).join(', ');
  throw refused(`${user} may not run ${functions} on this target with these arguments`);
}

/** A plan may be applied by whoever may make its call for real, or may apply plans, on all of its minions. */
export async function authorisePlan(
  who: Applicant,
  plan: { readonly calls: readonly FunctionCall[]; readonly minions: string[] },
  manner: Pick<AskedJob, 'ret_kwargs' | 'rollout'>,
  select: (target: TargetExpression) => Promise<Selection>,
): Promise<Grant> {
  const mayRunIt = plan.minions.every((await who.rights.reachOf(plan.calls)).has);
  const calls = mayRunIt ? plan.calls : [{ fun: APPLY_PLAN, arg: [] }];
  return authoriseJob(
    who,
    { ...manner, calls, target: { tgt: plan.minions, tgt_type: 'list', delimiter: ':' } },
    select,
  );
}

/** A rollout shows whole or not at all: to its starter, and to whoever may see its job and its gate on all its minions. */
export async function maySeeRollout(rights: Rights, job: StoredJob, status: RolloutStatus): Promise<boolean> {
  if (rights.owns(job) || rights.may('runner', 'batch.status')) return true;
  const reach = await rights.viewOf(withGate(job));
  const { changed, unchanged, in_flight, waiting, spared, skipped } = status;
  return [changed, unchanged, in_flight, waiting, spared, [...skipped.keys()]].flat().every(reach.has);
}

/** Its starter may pause, resume and stop a rollout. Anyone else needs the runner that does it. */
export function authoriseSteering(
  who: Applicant,
  jid: string,
  job: StoredJob | undefined,
  action: RolloutAction,
): void {
  if (!(job && who.rights.owns(job))) authoriseCall(who, 'runner', { fun: `batch.${action}`, arg: [jid] });
}

export function authoriseCall(who: Applicant, kind: OwnKind, call: FunctionCall): void {
  if (who.rights.mayCall(kind, call)) return;
  const reason = `${who.user} may not run the ${kind} function ${call.fun} with these arguments`;
  throw refusal(who, { action: kind, calls: [call] }, reason);
}

/** A change of one key is allowed where the wheel function that makes it would be. */
export function authoriseKeyChange(who: Applicant, action: KeyAction, { id, state }: Omit<KeyEntry, 'pem'>): void {
  const inclusion = action === 'delete' || state === 'pending' ? {} : { [`include_${state}`]: true };
  authoriseCall(who, 'wheel', { fun: `key.${action}`, arg: [dict({ __kwarg__: true, match: id, ...inclusion })] });
}
