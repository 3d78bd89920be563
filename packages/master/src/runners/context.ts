import type { Logger, MasterConfig } from '@muster/config';
import { type Callable, definerFor, type Secrets } from '@muster/runtime';
import { type Dict, t } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import type { EventPages } from '../events/pages.ts';
import type { Fleet } from '../fleet.ts';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { Reader } from '../jobs/masking.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { MasterKeys } from '../keys/master-keys.ts';
import type { Sessions } from '../link/sessions.ts';
import type { Mine } from '../mine.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Presence } from '../presence/presence.ts';
import type { Housekeeping } from '../store/housekeeping.ts';
import type { Store } from '../store/store.ts';
import type { GitRemotes } from '../trees/git-remotes.ts';
import type { StateTree } from '../trees/state-tree.ts';
import type { WorkerPool } from '../workers/pool.ts';
import type { CustomRunners } from './custom.ts';

export interface RunnerParts {
  readonly config: MasterConfig;
  readonly store: Store;
  readonly housekeeping: Housekeeping;
  readonly bus: EventBus;
  readonly eventPages: EventPages;
  readonly keyRing: KeyRing;
  readonly masterKeys: MasterKeys;
  readonly sessions: Sessions;
  readonly fleet: Fleet;
  readonly presence: Presence;
  readonly pillars: Pillars;
  readonly git: GitRemotes;
  readonly stateTree: StateTree;
  readonly runners: ReadonlyMap<string, Runner>;
  readonly customRunners: CustomRunners;
  readonly wheel: ReadonlyMap<string, Runner>;
  readonly workers: WorkerPool;
  readonly dispatcher: Dispatcher;
  readonly ledger: JobLedger;
  readonly mine: Mine;
  schedule(): Dict;
  readonly log: Logger;
}

export interface RunnerContext extends RunnerParts, Reader {
  /** Names the outputter that suits this call's result. */
  setOutputter(name: string): void;
  /** Marks the call as failed while it still returns a value. */
  setRetcode(retcode: number): void;
  /** What is added here is hidden in this call's events and in its stored job. */
  readonly secrets: Secrets;
  /** Present if a reaction has led to this call. The jobs and events that it starts get the same. */
  readonly cause: string | undefined;
  /** Runs work that takes a process, when the call's turn has come. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
}

export type Runner = Callable<RunnerContext>;

export const defineRunner = definerFor<RunnerContext>();

export const targetParams = {
  tgt: t.any.default('*').about('The minions to consider.'),
  tgt_type: t.text.defaultIfEmpty('glob').about('How to read tgt: glob, list, pcre, grain, compound and so on.'),
};
