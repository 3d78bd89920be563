import {
  type BoundArguments,
  bindArguments,
  type DryRunTraits,
  type Fields,
  type Plain,
  type Signature,
  type Value,
} from '@muster/values';

/** What happened, or would. `changes` is in Salt's shape. */
export interface Report {
  readonly comment: string;
  readonly changes?: Plain;
  readonly warnings?: readonly string[];
}

export interface Applied extends Report {
  /** Defaults to true, and is None if the state cannot tell. A throw is a failure too, without changes. */
  readonly result?: boolean | null;
}

/** What a step learns only by acting. Each member replaces what the plan says. */
export type StepResult = Partial<Applied>;

/** One thing that a state does to the machine. */
export interface Step<Context> {
  /** What it will change, in Salt's shape. A dry run shows this, and so does the report once the step is done. */
  readonly changes: Plain;
  /** The only place where a state may change anything. A throw or a false result ends the state. */
  // biome-ignore lint/suspicious/noConfusingVoidType: most steps have nothing to add
  readonly apply: (context: Context) => void | StepResult | Promise<void | StepResult>;
}

/** Set on a state for all its plans, or on one plan. */
interface Previewing {
  /**
   * A dry run gives the preview as `pchanges`, and leaves `changes` empty. This is only for states whose dry run is
   * compared with a recording of Salt's, where it is empty. Requisites see the preview either way.
   */
  readonly previewsAside?: boolean;
}

/** A plan with nothing to carry out. */
export type Verdict =
  | ({ readonly kind: 'unchanged' } & Report)
  | ({ readonly kind: 'failed' } & Report)
  /** Something is missing that an earlier state may supply, such as a user. A real run fails; a dry run cannot tell. */
  | ({ readonly kind: 'blocked' } & Report);

export interface Comments {
  /** The comment of a dry run. */
  readonly would: string;
  /** The comment once every step is done. */
  readonly done: string;
  readonly warnings?: readonly string[] | undefined;
}

export interface Change<Context> extends Comments {
  readonly kind: 'change';
  readonly steps: readonly Step<Context>[];
  /**
   * Replaces the preview where making it takes more than looking: a minion's own dry run in an orchestration, a Python
   * state, or a fresh package index. It is the only part of a dry run that is given the whole context.
   */
  readonly rehearse?: (context: Context) => Promise<Applied>;
  /** Whether the result of `rehearse` stands as it is. Otherwise a success with changes becomes None. */
  readonly isRehearsalFinal?: boolean;
  /**
   * Given if the steps correct nothing on the machine. They are `routine` if every run takes them, as it does a command,
   * and for `watch` if only a watched state's change calls for them. Drift is judged without them.
   */
  readonly cause?: 'routine' | 'watch' | undefined;
}

/**
 * What a state makes of the machine, which it has only looked at. No state sees the test flag: the engine either
 * reports a plan or carries it out, so a dry run cannot drift from the real one.
 */
export type Plan<Context = unknown> = (Verdict | Change<Context>) & Previewing;

export const unchanged = (comment: string): Verdict => ({ kind: 'unchanged', comment });
export const failed = (comment: string): Verdict => ({ kind: 'failed', comment });
export const blocked = (comment: string, changes?: Plain): Verdict => ({ kind: 'blocked', comment, changes });

/** For custom states: one step, whose `apply` gives the whole report. */
export function change(preview: Report, apply: () => Applied | Promise<Applied>): Change<unknown> {
  const { comment, warnings, changes = {} } = preview;
  const step = {
    changes,
    apply: async (): Promise<StepResult> => {
      const applied = await apply();
      return { ...applied, changes: applied.changes ?? {} };
    },
  };
  return { kind: 'change', would: comment, done: comment, warnings, steps: [step] };
}

/** Why a state is asked to react: the states that it watches or listens to, and that changed. */
export interface Trigger {
  readonly changed: readonly string[];
}

interface Description extends DryRunTraits, Previewing {
  readonly name: string;
  readonly summary: string;
  /** Whether, given these, it hands the arguments that it does not know to a template. */
  readonly feedsTemplate?: (args: StateArguments) => boolean;
}

type StateArguments = ReadonlyMap<string, Value>;

/** A row in the table of state functions. It is given only the arguments that it declares, unless it takes `keywords`. */
export interface StateFunction<Context> extends Description, Signature {
  /** For a borrowed one: its whole `sys.state_doc` page. */
  readonly manual?: string | undefined;
  /** `watched` is for a state whose own change does not stand in for a reaction, since it then gets no call of `react`. */
  plan(args: StateArguments, context: Context, watched?: Trigger): Promise<Plan<Context>>;
  /** Salt's `mod_watch`: what to do when a watched state changed and this one did not. */
  readonly react?: ((args: StateArguments, context: Context, trigger: Trigger) => Promise<Plan<Context>>) | undefined;
}

export interface StateDefinition<Context, View, P extends Fields> extends Description {
  /** A state that declares a global argument, such as `check_cmd` or `runas`, handles it in the engine's place. */
  readonly params: P;
  /** Whether other arguments are meaningful to it, rather than mistakes to warn of. */
  readonly keywords?: boolean;
  plan(
    args: BoundArguments<P, Record<never, never>, never>,
    context: View,
    watched?: Trigger,
  ): Plan<Context> | Promise<Plan<Context>>;
  react?(
    args: BoundArguments<P, Record<never, never>, never>,
    context: View,
    trigger: Trigger,
  ): Plan<Context> | Promise<Plan<Context>>;
}

/** Makes the `define` function for one kind of context. `viewOf` gives the part of it that plans may use. */
export function stateDefinerFor<Context, View>(viewOf: (context: Context) => View) {
  return <P extends Fields>(definition: StateDefinition<Context, View, P>): StateFunction<Context> => {
    const { react } = definition;
    const bind = (kwargs: StateArguments) =>
      bindArguments<P, Record<never, never>, never>(definition, { args: [], kwargs });
    return {
      ...definition,
      plan: async (args, context, watched) => definition.plan(bind(args), viewOf(context), watched),
      react: react && (async (args, context, trigger) => react(bind(args), viewOf(context), trigger)),
    };
  };
}
