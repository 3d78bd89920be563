import { funAndArg, type StoredJob } from '@muster/protocol';
import { callArguments, isDict, type Plain, str, type Value } from '@muster/values';
import { argumentsText } from '../commands/command-line.ts';
import type { ApiParts } from '../context.ts';
import { pretenceOf } from './pretence.ts';
import type { FoundJob } from './visible.ts';

export const FOLLOW = 'saltutil.follow_job';

function asJid(value: Value | undefined): string | undefined {
  const text = str(value ?? '');
  return /^\d{20}$/.test(text) ? text : undefined;
}

/** The job whose output this one asks for, if that is all it does. */
export function followedBy({ calls: [call], multi }: StoredJob): string | undefined {
  if (multi || call?.fun !== FOLLOW) return undefined;
  const { args, kwargs } = callArguments(call.arg);
  return asJid(args[0] ?? kwargs.get('jid'));
}

export function summaryOf(
  { job, rollout_state }: Omit<FoundJob, 'outcomes'>,
  parts: ApiParts,
): Record<string, Plain | undefined> {
  const { jid, calls, tgt, tgt_type, delimiter, missing = [], user, schedule, plan, applies_plan, metadata } = job;
  const pretence = pretenceOf(job, parts);
  return {
    jid,
    ...funAndArg(job),
    args: argumentsText(calls),
    tgt,
    tgt_type,
    delimiter,
    missing,
    user,
    schedule,
    plan,
    applies_plan,
    ...(pretence && { [pretence]: true }),
    rollout: job.rollout && true,
    rollout_state,
    gate_of: isDict(metadata) ? asJid(metadata.get('gate_of')) : undefined,
    about: followedBy(job),
  };
}
