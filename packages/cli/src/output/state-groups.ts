// Shows the states of one group of minions after another. In a large fleet many groups differ in a few states of
// hundreds, so a group that is mostly like an earlier one is shown as its differences from that one.
import { lasting, likeness } from '@muster/client';
import { stateDetails } from './highstate.ts';
import type { StateResult } from './state-results.ts';
import type { Style } from './style.ts';
import { counted, oneLine } from './text.ts';

/** Repeating fewer states than this is easier on the reader than a reference. */
const MIN_SHARED = 10;
/** Bounds the cost of a state that many groups have. */
const MAX_MODELS = 8;

/** A group whose states were all shown. */
interface Model {
  readonly id: string;
  readonly states: ReadonlyMap<string, StateResult>;
}

export function stateLikeness({ key, result, comment, changes, warnings }: StateResult): string {
  return likeness([key, result, comment, lasting(changes, true), [...warnings]]);
}

/** Without the pid of a command, which is that of only one minion of the group. */
function groupDetails(state: StateResult, style: Style): string[] {
  return stateDetails({ ...state, changes: lasting(state.changes, true) }, style);
}

export function stateTitle({ module, fun, id, name }: StateResult): string {
  return oneLine(`${module}.${fun} ${id}${name === id ? '' : ` (${name})`}`);
}

export class StateGroups {
  /** By the likeness of each of their states. */
  readonly #models = new Map<string, Model[]>();
  readonly #style: Style;

  constructor(style: Style) {
    this.#style = { ...style, states: { ...style.states, timings: false } };
  }

  /** The lines for the next group, whose first minion is `id`. */
  lines(id: string, run: readonly StateResult[]): string[] {
    const states = new Map(run.map((state) => [stateLikeness(state), state]));
    const model = this.#closestTo(states);
    const differences = model && this.#differences(states, model);
    if (differences) return differences;
    this.#remember({ id, states });
    return run.flatMap((state) => groupDetails(state, this.#style));
  }

  #remember(model: Model): void {
    for (const state of model.states.keys())
      this.#models.set(state, [...(this.#models.get(state) ?? []), model].slice(0, MAX_MODELS));
  }

  #closestTo(states: Model['states']): Model | undefined {
    const shared = new Map<Model, number>();
    for (const state of states.keys())
      for (const model of this.#models.get(state) ?? []) shared.set(model, (shared.get(model) ?? 0) + 1);
    return [...shared].sort(([, left], [, right]) => right - left)[0]?.[0];
  }

  /** Nothing if they would be no shorter than the states themselves. */
  #differences(states: Model['states'], model: Model): string[] | undefined {
    const own = [...states].filter(([state]) => !model.states.has(state)).map(([, state]) => state);
    const keys = new Set([...states.values()].map(({ key }) => key));
    const lacking = [...model.states.values()].filter(({ key }) => !keys.has(key));
    const shared = states.size - own.length;
    if (shared < Math.max(MIN_SHARED, lacking.length)) return undefined;
    // Here a state that is clean matters, since it differs from the model's.
    const style = { ...this.#style, states: { ...this.#style.states, verbose: true } };
    return [
      `    ${counted(shared, 'state')} as on ${oneLine(model.id)}${own.length > 0 ? `, and ${own.length} of its own` : ''}.`,
      ...lacking.map((state) => `    Without ${stateTitle(state)}`),
      ...own.flatMap((state) => groupDetails(state, style)),
    ];
  }
}
