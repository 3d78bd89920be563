// Each minion has a fixed moment in every `drift_interval`, which follows from its id alone. So the checks are spread
// evenly, and every master agrees on the moments. The leader sends one job for the minions whose moment has just passed,
// and stores with it how far it has come.
import { codeOf } from '@muster/values';
import type { Fleet } from '../fleet.ts';
import type { Presence } from '../presence/presence.ts';
import type { Store } from '../store/store.ts';
import { type CheckParts, startCheck } from './checks.ts';
import { digestOf } from './record.ts';
import { type Standing, standingsOf } from './standings.ts';

const MARK = 'drift checks';
const STEPS_PER_INTERVAL = 60;
const STEP_MS = { least: 100, most: 60_000 };
/** Moments that were missed for longer are left to the next interval, since making up for them would bunch the checks. */
const STEPS_MADE_UP = 3;

export interface RegularCheckParts extends CheckParts {
  readonly store: Pick<Store, 'drift' | 'job' | 'mark' | 'unsettled'>;
  readonly fleet: Pick<Fleet, 'ids'>;
  readonly presence: Pick<Presence, 'isPresent'>;
}

/** Whether a moment with this phase lies after `from`, and no later than `to`. */
function hasMomentIn(phase: number, intervalMs: number, from: number, to: number): boolean {
  return Math.floor((to - phase) / intervalMs) > Math.floor((from - phase) / intervalMs);
}

export class RegularChecks {
  readonly stepMs: number;
  #reached: number | undefined;

  constructor(
    private readonly parts: RegularCheckParts,
    private readonly intervalMs: number,
  ) {
    this.stepMs = Math.min(Math.max(intervalMs / STEPS_PER_INTERVAL, STEP_MS.least), STEP_MS.most);
  }

  async step(): Promise<void> {
    const { parts, intervalMs } = this;
    const { store, clock, fleet, presence } = parts;
    const now = clock.wall();
    this.#reached ??= Number((await store.mark(MARK)) ?? now - this.stepMs);
    const from = Math.max(this.#reached, now - STEPS_MADE_UP * this.stepMs);
    this.#reached = now;
    const due = fleet
      .ids()
      .filter((id) => presence.isPresent(id) && hasMomentIn(digestOf(id) % intervalMs, intervalMs, from, now));
    // The last regular check is almost a whole interval old, and must not count as fresh.
    const stale = (await standingsOf(parts, { minions: due })).filter(
      ({ head }) => !head || Math.abs(now - head.checked) > intervalMs / 2,
    );
    const tgt = await this.#withoutStateJobs(stale);
    if (tgt.length === 0) return;
    const request = { tgt, tgt_type: 'list', delimiter: ':', user: 'drift_interval', origin: 'schedule' };
    const alongside = [{ op: 'mark' as const, name: MARK, value: String(now) }];
    await startCheck(parts, request, { terse: true, alongside }).catch((error: unknown) => {
      if (codeOf(error) !== 'NO_MATCH') throw error;
    });
  }

  /**
   * A check during a state job would only give way. Salt's minions cannot do that, so for them a job counts that is still
   * waiting for its turn. Only those minions that do give way say when a run ended.
   */
  async #withoutStateJobs(standings: readonly Standing[]): Promise<string[]> {
    const { store } = this.parts;
    const free = new Map(standings.map(({ id, head }) => [id, head?.ended !== undefined]));
    const appliesStates = new Map<string, boolean>();
    for (const { jid, id, outcome } of free.size > 0 ? await store.unsettled() : []) {
      if (!free.has(id) || outcome === 'lost' || (outcome === 'waiting' && free.get(id))) continue;
      if (!appliesStates.has(jid))
        appliesStates.set(jid, (await store.job(jid))?.calls.some(({ fun }) => fun.startsWith('state.')) ?? false);
      if (appliesStates.get(jid)) free.delete(id);
    }
    return [...free.keys()];
  }
}
