import { sleep } from '@muster/host';
import { type FunctionCall, type MinionOutcome, returnerChoice } from '@muster/protocol';
import {
  count,
  each,
  flag,
  type LocalMaster,
  type MinionRuntime,
  seconds,
  starterOf,
  textList,
  unsupported,
} from '@muster/runtime';
import { equals, type InferFields, t, type Value } from '@muster/values';

export const rolloutParameters = {
  tgt: t.any,
  tgt_type: t.text.defaultIfEmpty('glob'),
  expr_form: t.text.optional(),
  batch: t.text
    .refined('a number or a percentage', (text) => (/^[1-9]\d*%?$/.test(text) ? text : undefined))
    .optional(),
  batch_wait: seconds.default(0).about('Seconds between batches.'),
  subset: count.optional(),
  timeout: seconds.optional().about('Seconds within which a minion must take the job.'),
  allow_fail: count.default(0).about('How many minions may fail.'),
  fail_minions: textList.default([]).about('Minions whose failure does not count.'),
  failhard: flag.optional().about('With False, later batches run although too many minions have failed.'),
  ...each('ssh', unsupported(false)),
  roster: unsupported(),
  ret: textList.default([]).about('The returners to which each minion sends its return too.'),
  ret_config: t.text.optional(),
  ret_kwargs: t.dict.optional(),
};

export type Rollout = InferFields<typeof rolloutParameters> & { readonly expect_minions: boolean };

type JobOutcome = MinionOutcome & { readonly jid: string };

export interface RolledOut {
  readonly outcomes: JobOutcome[];
  /** Why the stage has failed, if it has. */
  readonly fault: string | undefined;
}

async function outcomesOf(master: LocalMaster, jid: string, masked: boolean): Promise<Map<string, MinionOutcome>> {
  const outcomes = new Map<string, MinionOutcome>();
  for (let cursor: string | undefined; ; ) {
    const page = await master.call('jobs.read', { jid, cursor, masked });
    for (const outcome of page.outcomes) outcomes.set(outcome.id, outcome);
    if (page.done) return outcomes;
    cursor = page.cursor;
  }
}

async function runOn(
  master: LocalMaster,
  ids: readonly string[],
  call: FunctionCall,
  rollout: Rollout,
  runtime: MinionRuntime,
): Promise<JobOutcome[]> {
  const { jid } = await master.call('jobs.publish', {
    tgt: [...ids],
    tgt_type: 'list',
    delimiter: ':',
    within: [targetOf(rollout)],
    calls: [call],
    multi: false,
    timeout: rollout.timeout,
    progress: false,
    ...returnerChoice({ ...rollout, ret: rollout.ret.join() }),
    ...starterOf(runtime, { ...call, arg: [...call.arg, rollout.ret_kwargs ?? null] }),
  });
  const whole = await outcomesOf(master, jid, false);
  // The returns become part of the orchestration's own, where they are to be hidden just as they were in the job's events.
  for (const [id, { result }] of await outcomesOf(master, jid, true)) {
    const value = whole.get(id)?.result?.return;
    if (result && value !== undefined && !equals(value, result.return))
      runtime.services.secrets.showAs(value, result.return);
  }
  return Array.from(whole.values(), (outcome) => ({ ...outcome, jid }));
}

function targetOf({ tgt, tgt_type, expr_form }: Rollout): { tgt: Value; tgt_type: string; delimiter: string } {
  return { tgt, tgt_type: expr_form ?? tgt_type, delimiter: ':' };
}

function whyNobody(minions: readonly string[], undecided: readonly string[]): string {
  if (minions.length > 0) return `None of ${minions.join(', ')} is connected`;
  if (undecided.length === 0) return 'No minion matches the target';
  return `No minion is known to match the target, which is undecided for ${undecided.join(', ')}`;
}

function drawn(ids: readonly string[], size: number): string[] {
  return ids
    .map((id) => ({ id, lot: Math.random() }))
    .sort((a, b) => a.lot - b.lot)
    .slice(0, size)
    .map(({ id }) => id);
}

/**
 * Runs a call a batch at a time. A batch starts when the last has ended, and only if not too many have failed.
 * `accepts` judges the returns of the jobs that succeeded.
 */
export async function rollOut(
  master: LocalMaster,
  rollout: Rollout,
  call: FunctionCall,
  runtime: MinionRuntime,
  accepts: (value: Value) => Promise<boolean> = async () => true,
): Promise<RolledOut> {
  const { batch = '100%', subset, allow_fail, fail_minions } = rollout;
  const selected = await master.call('targets.resolve', targetOf(rollout));
  const { minions, present, missing } = selected;
  // An absent minion is expected or not, whatever is known of it.
  const undecided = rollout.expect_minions ? selected.undecided : selected.undecided_present;
  if (present.length === 0) return { outcomes: [], fault: whyNobody(minions, selected.undecided) };
  const waiting = subset ? drawn(present, subset) : [...present];
  const size = batch.endsWith('%')
    ? Math.max(1, Math.floor((waiting.length * Number.parseInt(batch, 10)) / 100))
    : Number(batch);
  const outcomes: JobOutcome[] = [];
  const counts = (id: string): boolean => !fail_minions.includes(id);
  const failures = (): string[] =>
    outcomes
      .filter((each) => counts(each.id) && each.outcome !== 'returned')
      .map(({ id, outcome, result }) => (result ? id : `${id} (${outcome})`));
  while (waiting.length > 0 && (failures().length <= allow_fail || rollout.failhard === false)) {
    if (outcomes.length > 0) await sleep(rollout.batch_wait * 1000);
    for (const each of await runOn(master, waiting.splice(0, size), call, rollout, runtime)) {
      const isRejected = each.outcome === 'returned' && !(await accepts(each.result?.return ?? null));
      outcomes.push(isRejected ? { ...each, outcome: 'failed' } : each);
    }
  }
  const isPresent = new Set(present);
  const absent =
    rollout.expect_minions && !subset ? [...minions.filter((id) => !isPresent.has(id)), ...missing].filter(counts) : [];
  const failed = [
    ...failures(),
    ...absent.map((id) => `${id} (not_connected)`),
    ...(subset ? [] : undecided.filter(counts)).map((id) => `${id} (undecided)`),
  ];
  const untouched = waiting.length > 0 ? `. Not started on: ${waiting.join(', ')}` : '';
  return { outcomes, fault: failed.length > allow_fail ? `Failed on: ${failed.join(', ')}${untouched}` : undefined };
}
