// An access list says which functions a user may run, on which minions and with which arguments. `lists.ts` finds a
// user's entries in `external_auth`, and `rules.ts` reads each entry as rules. `Rights` has the master resolve the
// rules' targets, which gives the user's reach: the minions on which a call is allowed. Jobs, listings and events are
// all cut down to that reach.
import type { FunctionCall, StoredJob } from '@muster/protocol';
import { callArguments, once } from '@muster/values';
import { permits, type Rule } from './rules.ts';

export type OwnKind = 'runner' | 'wheel';

/** No function has this name. In an access list it allows applying plans that others have made. */
export const APPLY_PLAN = 'plan.apply';

/** Says whom a target selects. */
export interface Resolver {
  resolve(target: { tgt: string; tgt_type: string }): Promise<{ readonly minions: readonly string[] }>;
}

export type VisibleJob = Pick<StoredJob, 'calls' | 'owner' | 'plan' | 'applies_plan'>;

/** Some of the minions. */
export interface Reach {
  readonly isAll: boolean;
  has(id: string): boolean;
  /** Compound targets that all hold for these minions. A job takes them along, since grains and pillar can change. */
  readonly targets: readonly string[];
}

export const EVERYONE: Reach = { isAll: true, has: () => true, targets: [] };
export const NOBODY: Reach = { isAll: false, has: () => false, targets: [] };

/** What one user may do and see. It remembers whom each target selects, so it serves one request or one page of events. */
export class Rights {
  readonly #selections = new Map<string, Promise<Set<string>>>();

  readonly #withAnyArguments = once(
    (): Rights =>
      new Rights(
        this.rules.map(({ conditions, ...rule }) => rule),
        this.master,
      ),
  );

  constructor(
    private readonly rules: readonly Rule[],
    private readonly master: Resolver,
    private readonly owner?: string,
  ) {}

  mayCall(kind: OwnKind, { fun, arg, words }: FunctionCall): boolean {
    const given = callArguments(arg, words);
    const dot = fun.indexOf('.');
    return this.rules.some((rule) =>
      rule.scope === `@${kind}`
        ? permits(rule, fun, given)
        : dot > 0 && rule.scope === `@${fun.slice(0, dot)}` && permits(rule, fun.slice(dot + 1), given),
    );
  }

  may(kind: OwnKind, fun: string): boolean {
    return this.mayCall(kind, { fun, arg: [] });
  }

  /** Whether there are any arguments with which the user may call it. */
  mayAtAll(kind: OwnKind, fun: string): boolean {
    return this.#withAnyArguments().may(kind, fun);
  }

  /** The minions on which every one of the calls is allowed. */
  async reachOf(calls: readonly FunctionCall[]): Promise<Reach> {
    const reaches = await Promise.all(
      calls.map(({ fun, arg, words }) => this.#reachBy((rule) => permits(rule, fun, callArguments(arg, words)))),
    );
    return {
      isAll: reaches.every(({ isAll }) => isAll),
      has: (id) => reaches.every((reach) => reach.has(id)),
      targets: [...new Set(reaches.flatMap(({ targets }) => targets))],
    };
  }

  reachOfFunction(fun: string): Promise<Reach> {
    return this.reachOf([{ fun, arg: [] }]);
  }

  /** The minions whose existence and presence the user may know of. */
  async known(): Promise<Reach> {
    if (this.may('runner', 'manage.status') || this.may('wheel', 'minions.connected')) return EVERYONE;
    return this.#reachBy(() => true);
  }

  owns({ owner }: Pick<StoredJob, 'owner'>): boolean {
    return owner !== undefined && owner === this.owner;
  }

  /** A job shows where the user could have run it, a plan also where the user may apply it, and any job to one who may read the job store. */
  async viewOf({ calls, owner, plan, applies_plan }: VisibleJob): Promise<Reach> {
    if (this.may('runner', 'jobs.list_job')) return EVERYONE;
    if (plan || applies_plan) {
      const [usual, asApplier] = await Promise.all([this.viewOf({ calls, owner }), this.reachOfFunction(APPLY_PLAN)]);
      const targets = [...usual.targets, ...asApplier.targets];
      return { isAll: usual.isAll || asApplier.isAll, has: (id) => usual.has(id) || asApplier.has(id), targets };
    }
    // The arguments of one's own job were allowed when it started, and may be masked now.
    if (this.owns({ owner })) return this.#withAnyArguments().viewOf({ calls });
    const [, kind, fun] = /^(runner|wheel)\.(.+\..+)$/.exec(calls[0]?.fun ?? '') ?? [];
    if (fun === undefined) return this.reachOf(calls);
    return calls.every((call) => this.mayCall(kind as OwnKind, { ...call, fun })) ? EVERYONE : NOBODY;
  }

  async #reachBy(applies: (rule: Rule) => boolean): Promise<Reach> {
    const targets = this.rules.filter((rule) => rule.scope === 'minions' && applies(rule)).map(({ target }) => target);
    if (!targets.every((target) => target !== undefined)) return EVERYONE;
    const selections = await Promise.all(targets.map((target) => this.#select(target)));
    const anyOfThem = targets.map((target) => `( ${target} )`).join(' or ');
    return { isAll: false, has: (id) => selections.some((ids) => ids.has(id)), targets: anyOfThem ? [anyOfThem] : [] };
  }

  #select(tgt: string): Promise<Set<string>> {
    const selection =
      this.#selections.get(tgt) ??
      this.master.resolve({ tgt, tgt_type: 'compound' }).then(({ minions }) => new Set(minions));
    this.#selections.set(tgt, selection);
    return selection;
  }
}
