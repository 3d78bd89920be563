import type { Logger, MasterConfig } from '@muster/config';
import { type Callable, definerFor, type Roots, type Secrets } from '@muster/modules';
import { t } from '@muster/values';
import type { EventBus } from '../events/bus.ts';
import type { Fleet } from '../fleet.ts';
import type { KeyRing } from '../keys/key-ring.ts';
import type { Pillars } from '../pillar/pillars.ts';
import type { Presence } from '../presence/presence.ts';
import type { Store } from '../store/store.ts';

export interface RunnerParts {
  readonly config: MasterConfig;
  readonly store: Store;
  readonly bus: EventBus;
  readonly keyRing: KeyRing;
  readonly fleet: Fleet;
  readonly presence: Presence;
  readonly pillars: Pillars;
  readonly roots: Roots;
  readonly runners: ReadonlyMap<string, Runner>;
  readonly log: Logger;
}

export interface RunnerContext extends RunnerParts {
  /** Names the outputter that suits this call's result. */
  setOutputter(name: string): void;
  /** What is added here is hidden in this call's events and in its stored job. */
  readonly secrets: Secrets;
}

export type Runner = Callable<RunnerContext>;

export const defineRunner = definerFor<RunnerContext>();

export const targetParams = {
  tgt: t.any.default('*').about('The minions to consider.'),
  tgt_type: t.text.default('glob').about('How to read tgt: glob, list, pcre, grain, compound and so on.'),
};
