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

/**
 * What a state makes of the machine, which it has only looked at. No state sees the test flag: the engine either
 * reports a plan or carries it out, so a dry run cannot drift from the real one.
 */
export type Plan =
  | ({ readonly kind: 'unchanged' } & Report)
  | ({ readonly kind: 'failed' } & Report)
  /** Something is missing that an earlier state may supply, such as a user. A real run fails; a dry run cannot tell. */
  | ({ readonly kind: 'blocked' } & Report)
  /** The report is the dry run's. `apply` is the only place where a state may change anything. */
  | ({
      readonly kind: 'change';
      apply(): Applied | Promise<Applied>;
      /** A dry run that another program makes, such as a minion in an orchestration. It replaces the report. */
      rehearse?(): Promise<Applied>;
      /** Whether the result of `rehearse` stands as it is. Otherwise a success with changes becomes None. */
      readonly isRehearsalFinal?: boolean;
    } & Report);

export const unchanged = (comment: string): Plan => ({ kind: 'unchanged', comment });
export const failed = (comment: string): Plan => ({ kind: 'failed', comment });
export const blocked = (comment: string, changes?: Plain): Plan => ({ kind: 'blocked', comment, changes });
export const change = (preview: Report, apply: () => Applied | Promise<Applied>): Plan => ({
  kind: 'change',
  ...preview,
  apply,
});

/** Why a state is asked to react: the states that it watches or listens to, and that changed. */
export interface Trigger {
  readonly changed: readonly string[];
}

interface Description extends DryRunTraits {
  readonly name: string;
  readonly summary: string;
  /** Whether, given these, it hands the arguments that it does not know to a template. */
  readonly feedsTemplate?: (args: StateArguments) => boolean;
}

type StateArguments = ReadonlyMap<string, Value>;

/** A row in the table of state functions. It is given only the arguments that it declares, unless it takes `keywords`. */
export interface StateFunction<Context> extends Description, Signature {
  /** `watched` is for a state whose own change does not stand in for a reaction, since it then gets no call of `react`. */
  plan(args: StateArguments, context: Context, watched?: Trigger): Promise<Plan>;
  /** Salt's `mod_watch`: what to do when a watched state changed and this one did not. */
  readonly react?: ((args: StateArguments, context: Context, trigger: Trigger) => Promise<Plan>) | undefined;
}

export interface StateDefinition<Context, P extends Fields> extends Description {
  /** A state that declares a global argument, such as `check_cmd` or `runas`, handles it in the engine's place. */
  readonly params: P;
  /** Whether other arguments are meaningful to it, rather than mistakes to warn of. */
  readonly keywords?: boolean;
  plan(args: BoundArguments<P, Record<never, never>, never>, context: Context, watched?: Trigger): Plan | Promise<Plan>;
  react?(
    args: BoundArguments<P, Record<never, never>, never>,
    context: Context,
    trigger: Trigger,
  ): Plan | Promise<Plan>;
}

/** Makes the `define` function for one kind of context. */
export function stateDefinerFor<Context>() {
  return <P extends Fields>(definition: StateDefinition<Context, P>): StateFunction<Context> => {
    const { react } = definition;
    const bind = (kwargs: StateArguments) =>
      bindArguments<P, Record<never, never>, never>(definition, { args: [], kwargs });
    return {
      ...definition,
      plan: async (args, context, watched) => definition.plan(bind(args), context, watched),
      react: react && (async (args, context, trigger) => react(bind(args), context, trigger)),
    };
  };
}
