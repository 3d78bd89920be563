import type { Dict, Value } from '@muster/values';
import { compileWith } from './compile.ts';
import { allOf } from './logic.ts';
import { Nodegroups } from './nodegroups.ts';
import type { Minion, Target, Verdict } from './target.ts';
import { withinTime } from './time-limit.ts';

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

const MATCH_MS = 500;
const MATCH_MS_PER_MINION = 0.2;
/** No other type can hold a regular expression. */
const MAY_RUN_AWAY = /pcre|compound|nodegroup/;

/** Matches minions against several targets at once, within a time limit. Throws `INVALID_TARGET` or `TARGET_TOO_SLOW`. */
export class Judge {
  /** The ids that the first target names, if it is a list. */
  readonly listedIds: readonly string[];
  /** The targets that read grains or pillar, whose verdict can therefore change. Nothing if there are none. */
  readonly changeable: Condition | undefined;
  readonly #target: Target;
  readonly #mayRunAway: boolean;

  constructor(
    { targets, nodegroups: definitions }: Condition,
    private readonly onTooSlow?: () => void,
  ) {
    const nodegroups = new Nodegroups(definitions);
    this.#mayRunAway = targets.some(({ tgt_type }) => MAY_RUN_AWAY.test(tgt_type));
    const compiled = this.#bounded(targets.length, () =>
      targets.map(({ tgt, tgt_type, delimiter }) => compileWith(nodegroups, tgt, tgt_type, delimiter)),
    );
    this.#target = allOf(compiled);
    this.listedIds = compiled[0]?.listedIds ?? [];
    const onData = targets
      .filter((_, index) => compiled[index]?.readsData)
      .map(({ tgt, tgt_type, delimiter }) => ({ tgt, tgt_type, delimiter }));
    this.changeable = onData.length > 0 ? { targets: onData, nodegroups: nodegroups.used } : undefined;
  }

  verdicts(ids: readonly string[], minionOf: (id: string) => Minion): Verdict[] {
    return this.#bounded(ids.length, () => ids.map((id) => this.#target.matches(minionOf(id))));
  }

  #bounded<T>(count: number, work: () => T): T {
    return this.#mayRunAway ? withinTime(MATCH_MS + MATCH_MS_PER_MINION * count, work, this.onTooSlow) : work();
  }
}
