// The decisions that every door makes before it starts something. Each refusal goes into the audit trail.
import { type AuditNote, callsToAuthorise, type FunctionCall, type KeyAction, type KeyEntry } from '@muster/protocol';
import { codeOf, type Dict, dict, MusterError, messageOf } from '@muster/values';
import type { OwnKind, Rights } from './rights.ts';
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
  { target, calls, ret_kwargs }: AskedJob,
  select: (target: TargetExpression) => Promise<Selection>,
): Promise<Grant> {
  const { rights, user } = who;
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
