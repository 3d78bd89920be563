import type { FunctionCall, MinionOutcome } from '@muster/protocol';
import { type InferFields, t } from '@muster/values';
import { sleep } from '../../host/timer.ts';
import type { LocalMaster } from '../../local-master.ts';
import { count, flag, seconds, textList } from '../../parameters.ts';

export const rolloutParameters = {
  tgt: t.any,
  tgt_type: t.text.default('glob'),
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
};

export type Rollout = InferFields<typeof rolloutParameters> & { readonly expect_minions: boolean };

export interface RolledOut {
  readonly outcomes: MinionOutcome[];
  /** Why the stage has failed, if it has. */
  readonly fault: string | undefined;
}

async function runOn(
  master: LocalMaster,
  ids: readonly string[],
  call: FunctionCall,
  user: string,
  timeout: number | undefined,
): Promise<MinionOutcome[]> {
  const job = {
    tgt: [...ids],
    tgt_type: 'list',
    delimiter: ':',
    calls: [call],
    multi: false,
    user,
    timeout,
    progress: false,
    deliver_within: undefined,
  };
  const { jid } = await master.call('jobs.publish', job);
  const outcomes = new Map<string, MinionOutcome>();
  for (let cursor: string | undefined; ; ) {
    const page = await master.call('jobs.read', { jid, cursor });
    for (const outcome of page.outcomes) outcomes.set(outcome.id, outcome);
    if (page.done) return [...outcomes.values()];
    cursor = page.cursor;
  }
}

function drawn(ids: readonly string[], size: number): string[] {
  return ids
    .map((id) => ({ id, lot: Math.random() }))
    .sort((a, b) => a.lot - b.lot)
    .slice(0, size)
    .map(({ id }) => id);
}

/** Runs a call a batch at a time. A batch starts when the last has ended, and only if not too many have failed. */
export async function rollOut(
  master: LocalMaster,
  rollout: Rollout,
  call: FunctionCall,
  user: string,
): Promise<RolledOut> {
  const { batch = '100%', subset, allow_fail, fail_minions } = rollout;
  const { minions, present, missing } = await master.call('targets.resolve', {
    tgt: rollout.tgt,
    tgt_type: rollout.expr_form ?? rollout.tgt_type,
    delimiter: ':',
  });
  if (present.length === 0)
    return {
      outcomes: [],
      fault: minions.length === 0 ? 'No minion matches the target' : `None of ${minions.join(', ')} is connected`,
    };
  const waiting = subset ? drawn(present, subset) : [...present];
  const size = batch.endsWith('%')
    ? Math.max(1, Math.floor((waiting.length * Number.parseInt(batch, 10)) / 100))
    : Number(batch);
  const outcomes: MinionOutcome[] = [];
  const counts = (id: string): boolean => !fail_minions.includes(id);
  const failures = (): string[] =>
    outcomes
      .filter((each) => counts(each.id) && each.outcome !== 'returned')
      .map(({ id, outcome, result }) => (result ? id : `${id} (${outcome})`));
  while (waiting.length > 0 && (failures().length <= allow_fail || rollout.failhard === false)) {
    if (outcomes.length > 0) await sleep(rollout.batch_wait * 1000);
    outcomes.push(...(await runOn(master, waiting.splice(0, size), call, user, rollout.timeout)));
  }
  const isPresent = new Set(present);
  const absent =
    rollout.expect_minions && !subset ? [...minions.filter((id) => !isPresent.has(id)), ...missing].filter(counts) : [];
  const failed = [...failures(), ...absent.map((id) => `${id} (not_connected)`)];
  const untouched = waiting.length > 0 ? `. Not started on: ${waiting.join(', ')}` : '';
  return { outcomes, fault: failed.length > allow_fail ? `Failed on: ${failed.join(', ')}${untouched}` : undefined };
}
