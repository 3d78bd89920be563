import type { Client } from '@muster/client';
import type { FunctionCall, JobOrder } from '@muster/protocol';
import { callArguments } from '@muster/values';
import { permits, type Rule } from './rules.ts';

export type OwnKind = 'runner' | 'wheel';

/** Some of the minions. */
export interface Reach {
  readonly isAll: boolean;
  has(id: string): boolean;
}

export const EVERYONE: Reach = { isAll: true, has: () => true };
export const NOBODY: Reach = { isAll: false, has: () => false };

/** What one user may do and see. It remembers whom each target selects, so it serves one request or one page of events. */
export class Rights {
  readonly #selections = new Map<string, Promise<Set<string>>>();

  constructor(
    private readonly rules: readonly Rule[],
    private readonly master: Pick<Client, 'resolve'>,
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

  /** The minions on which every one of the calls is allowed. */
  async reachOf(calls: readonly FunctionCall[]): Promise<Reach> {
    const reaches = await Promise.all(
      calls.map(({ fun, arg, words }) => this.#reachBy((rule) => permits(rule, fun, callArguments(arg, words)))),
    );
    return { isAll: reaches.every(({ isAll }) => isAll), has: (id) => reaches.every((reach) => reach.has(id)) };
  }

  reachOfFunction(fun: string): Promise<Reach> {
    return this.reachOf([{ fun, arg: [] }]);
  }

  /** The minions whose existence and presence the user may know of. */
  async known(): Promise<Reach> {
    if (this.may('runner', 'manage.status') || this.may('wheel', 'minions.connected')) return EVERYONE;
    return this.#reachBy(() => true);
  }

  /** A job shows where the user could have run it, and everywhere to one who may read the job store. */
  async viewOf({ calls }: Pick<JobOrder, 'calls'>): Promise<Reach> {
    if (this.may('runner', 'jobs.list_job')) return EVERYONE;
    const [, kind, fun] = /^(runner|wheel)\.(.+\..+)$/.exec(calls[0]?.fun ?? '') ?? [];
    if (fun === undefined) return this.reachOf(calls);
    return calls.every((call) => this.mayCall(kind as OwnKind, { ...call, fun })) ? EVERYONE : NOBODY;
  }

  async #reachBy(applies: (rule: Rule) => boolean): Promise<Reach> {
    const targets = this.rules.filter((rule) => rule.scope === 'minions' && applies(rule)).map(({ target }) => target);
    if (!targets.every((target) => target !== undefined)) return EVERYONE;
    const selections = await Promise.all(targets.map((target) => this.#select(target)));
    return { isAll: false, has: (id) => selections.some((ids) => ids.has(id)) };
  }

  #select(tgt: string): Promise<Set<string>> {
    const selection =
      this.#selections.get(tgt) ??
      this.master.resolve({ tgt, tgt_type: 'compound' }).then(({ minions }) => new Set(minions));
    this.#selections.set(tgt, selection);
    return selection;
  }
}
