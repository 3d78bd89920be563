import type { Dict, Value } from '@muster/values';
import { compileWith } from './compile.ts';
import { allOf } from './logic.ts';
import { Nodegroups } from './nodegroups.ts';
import type { Minion, Target, Verdict } from './target.ts';
import { NO_LIMIT, RegexLimit, StepLimit, type TimeLimit } from './time-limit.ts';

export interface WrittenTarget {
  readonly tgt: Value;
  readonly tgt_type: string;
  readonly delimiter?: string | undefined;
}

/** Targets that must all hold for a job to run. It carries its nodegroups, so it can be judged later and elsewhere. */
export interface Condition {
  readonly targets: WrittenTarget[];
  readonly nodegroups: Dict;
}

/** No other type can hold a regular expression. */
const MAY_RUN_AWAY = /pcre|compound|nodegroup/;
const MAX_QUICK_LENGTH = 1000;

/** Ids are short, so a short glob or list is quick whoever wrote it. */
function isQuick({ tgt, tgt_type }: WrittenTarget): boolean {
  return (tgt_type === 'glob' || tgt_type === 'list') && typeof tgt === 'string' && tgt.length <= MAX_QUICK_LENGTH;
}

function limitFor(targets: readonly WrittenTarget[], isFromMinion: boolean): TimeLimit {
  if (isFromMinion) return targets.every(isQuick) ? NO_LIMIT : new StepLimit();
  return targets.some(({ tgt_type }) => MAY_RUN_AWAY.test(tgt_type)) ? new RegexLimit() : NO_LIMIT;
}

/** Matches minions against several targets at once, within a time limit. Throws `INVALID_TARGET` or `TARGET_TOO_SLOW`. */
export class Judge {
  /** The ids that the first target names, if it is a list. */
  readonly listedIds: readonly string[];
  /** The only ids that can match, if the targets show that without being matched. */
  readonly onlyIds: readonly string[] | undefined;
  /** The targets that read grains or pillar, whose verdict can therefore change. Nothing if there are none. */
  readonly changeable: Condition | undefined;
  readonly #target: Target;
  readonly #limit: TimeLimit;

  constructor({ targets, nodegroups: definitions }: Condition, { isFromMinion = false } = {}) {
    this.#limit = limitFor(targets, isFromMinion);
    const { compiled, used } = this.limited(() => {
      const nodegroups = new Nodegroups(definitions);
      const each = targets.map(({ tgt, tgt_type, delimiter }) => compileWith(nodegroups, tgt, tgt_type, delimiter));
      return { compiled: each, used: nodegroups.used };
    });
    this.#target = allOf(compiled);
    this.listedIds = compiled[0]?.listedIds ?? [];
    this.onlyIds = compiled[0]?.onlyIds;
    const onData = targets
      .filter((_, index) => compiled[index]?.readsData)
      .map(({ tgt, tgt_type, delimiter }) => ({ tgt, tgt_type, delimiter }));
    this.changeable = onData.length > 0 ? { targets: onData, nodegroups: used } : undefined;
  }

  verdicts(ids: readonly string[], minionOf: (id: string) => Minion): Verdict[] {
    return ids.map((id) => this.limited(() => this.#target.matches(minionOf(id))));
  }

  /**
   * Matches the minions that `next` gives, until it gives none. It may stop sooner and without a verdict on the last,
   * so `next` moves on only once `onVerdict` has been called.
   */
  matchSome(next: () => Minion | undefined, onVerdict: (verdict: Verdict) => void): void {
    this.#limit.run(() => {
      const minion = next();
      if (minion) onVerdict(this.#target.matches(minion));
      return minion !== undefined;
    });
  }

  /** For one step of the matching that is done apart. It may be broken off and begun again. */
  limited<T>(step: () => T): T {
    const results: T[] = [];
    while (results.length === 0) this.#limit.run(() => results.push(step()) === 0);
    return results[0] as T;
  }
}
