import type { Value } from '@muster/values';
import { type Paint, withoutColor } from './colors.ts';

export const STATE_LAYOUTS = ['full', 'terse', 'mixed', 'changes', 'filter'] as const;
export type StateLayout = (typeof STATE_LAYOUTS)[number];

export interface StateStyle {
  readonly layout: StateLayout;
  /** Names a state by its id, as the `_id` layouts do. */
  readonly byId: boolean;
  /** Whether states that succeeded without changes are shown. */
  readonly verbose: boolean;
  readonly timings: boolean;
  readonly percentages: boolean;
  readonly tabular: boolean;
  /** For `filter`: the results (True, False, None) to leave out, and those to show in one line. */
  readonly excluded: readonly string[];
  readonly terse: readonly string[];
}

export interface Style {
  readonly paint: Paint;
  /** Negative puts everything on one line; `pretty` also sorts the keys of JSON. */
  readonly indent?: number | 'pretty';
  /** Whether the data is the return of a call that failed. */
  readonly failed: boolean;
  readonly states: StateStyle;
}

export type Outputter = (data: Value, style: Style) => string;

export const PLAIN_STYLE: Style = {
  paint: withoutColor,
  failed: false,
  states: {
    layout: 'full',
    byId: false,
    verbose: true,
    timings: true,
    percentages: false,
    tabular: false,
    excluded: [],
    terse: [],
  },
};
