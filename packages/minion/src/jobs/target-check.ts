import type { JobOrder, Refusal } from '@muster/protocol';
import type { MinionRuntime } from '@muster/runtime';
import { Judge, type Verdict } from '@muster/targeting';
import type { HeldPillar } from '../held-pillar.ts';

/** Why this minion will not run a job whose target reads grains or pillar. Nothing if its own data bears the target out. */
export async function refusalOf(
  condition: NonNullable<JobOrder['condition']>,
  runtime: MinionRuntime,
  pillar: Pick<HeldPillar, 'peek' | 'settled'>,
): Promise<Refusal | undefined> {
  const judge = new Judge(condition);
  let readsPillar = false;
  const verdictNow = (): Verdict =>
    judge.verdicts([runtime.config.id], (id) => ({
      id,
      grains: runtime.grains,
      get pillar() {
        readsPillar = true;
        return pillar.peek()?.pillar;
      },
    }))[0];
  let verdict = verdictNow();
  if (verdict !== true && readsPillar) {
    // The job can overtake the pillar by which the master chose this minion.
    await pillar.settled();
    verdict = verdictNow();
  }
  if (verdict === undefined) return 'undecided';
  return verdict ? undefined : 'not_matched';
}
