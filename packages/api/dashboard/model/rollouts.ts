import type { Rollout, RolloutChoice } from '../server/answers.ts';
import { OUTCOMES } from './outcomes.ts';
import { compareText } from './words.ts';

export const ROLLOUT_STATES = {
  running: { label: 'running', tone: 'busy' },
  paused: { label: 'paused', tone: 'warn' },
  halted: { label: 'halted', tone: 'bad' },
  complete: { label: 'complete', tone: 'idle' },
} as const;

/** In the order in which they are shown: what needs attention comes first. */
export const STEPS = {
  failed: { label: 'Failed', tone: 'bad' },
  in_flight: { label: 'In flight', tone: 'busy' },
  done: { label: 'Done', tone: 'good' },
  skipped: { label: 'Skipped', tone: 'warn' },
  waiting: { label: 'Waiting', tone: 'idle' },
  spared: { label: 'Spared', tone: 'idle' },
} as const;
export type Step = keyof typeof STEPS;

export interface MinionStep {
  readonly id: string;
  readonly step: Step;
  readonly detail?: string;
}

/** Where each minion stands. One that has returned well and then failed its gate has failed. */
export function stepsOf({ failures, in_flight, changed, unchanged, skipped, waiting, spared }: Rollout): MinionStep[] {
  const those = (ids: readonly string[], step: Step, detailOf?: (id: string) => string | undefined): MinionStep[] =>
    ids
      .filter((id) => Object.hasOwn(failures, id) === (step === 'failed'))
      .sort(compareText)
      .map((id) => ({ id, step, detail: detailOf?.(id) }));
  return [
    ...those(Object.keys(failures), 'failed', (id) => failures[id]),
    ...those(in_flight, 'in_flight'),
    ...those([...changed, ...unchanged], 'done'),
    ...those(Object.keys(skipped), 'skipped', (id) => skipped[id] && OUTCOMES[skipped[id]].label),
    ...those(waiting, 'waiting'),
    ...those(spared, 'spared', () => 'The job did not run here.'),
  ];
}

/** A placeholder says what an empty field means. */
export const ROLLOUT_FIELDS: Record<keyof RolloutChoice, { label: string; placeholder: string }> = {
  canary: { label: 'Canary', placeholder: 'none' },
  batch: { label: 'Batch size', placeholder: 'all' },
  max_failures: { label: 'Failures allowed', placeholder: 'any' },
  one_per: { label: 'One per grain', placeholder: 'none' },
  gate_timeout: { label: 'Gate timeout', placeholder: '60' },
  gate: { label: 'Gate', placeholder: 'none, or: service.status nginx' },
};

/** Without the fields that are empty. */
export function givenOptions(choice: RolloutChoice = {}): RolloutChoice {
  return Object.fromEntries(
    Object.entries(choice).flatMap(([name, text]) => (text?.trim() ? [[name, text.trim()]] : [])),
  );
}

export const isRollout = (choice?: RolloutChoice): boolean => Object.keys(givenOptions(choice)).length > 0;
