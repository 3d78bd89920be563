import {
  ArgumentError,
  type BoundArguments,
  bindArguments,
  type CallArguments,
  type DryRunTraits,
  type Fields,
  type Plain,
  type Signature,
  toValue,
  unheededDryRun,
  type Value,
} from '@muster/values';
import type { SecretTraits } from './masking/marks.ts';

interface Description extends DryRunTraits, SecretTraits {
  readonly name: string;
  readonly summary: string;
  /** The words after the function's name in a typical call, for its `sys.doc` page. */
  readonly example?: string;
  /** For Python code: the names of its parameters, in order. */
  readonly parameters?: readonly string[] | undefined;
  /** For a borrowed one: its whole `sys.doc` page. */
  readonly manual?: string | undefined;
  /** The outputter that suits the result, where that is not the default one. */
  readonly outputter?: string;
  /** Its return holds the results of a state run, and comes with a description of that run. */
  readonly appliesStates?: boolean;
  /** Changes nothing and ends in about a millisecond, so the daemon runs it inline and does not journal it. */
  readonly quick?: boolean;
}

/** A row in a table of things that can be called by name: execution functions, and the master's runners. */
export interface Callable<Context> extends Description, Signature {
  invoke(callArguments: CallArguments, context: Context): Promise<Value>;
}

/** What is known of a callable without calling it. */
export type Documented = Omit<Callable<never>, 'invoke'>;

export interface CallableDefinition<Context, P extends Fields, O extends Fields, R>
  extends Description,
    Signature<P, O, R> {
  run(bound: BoundArguments<P, O, R>, context: Context): Plain | Promise<Plain>;
}

type NoFields = Record<never, never>;

/** A function without `keywords` needs no such care, since binding refuses every name that it does not declare. */
function refuseUnheededDryRun(callable: Description & Signature, { kwargs }: CallArguments): void {
  const keyword = callable.keywords && !callable.quick ? unheededDryRun(callable, kwargs) : undefined;
  if (keyword === undefined) return;
  throw new ArgumentError(
    (callable.params?.test ?? callable.options?.test)
      ? `does not take ${keyword}. For a dry run, give test=True`
      : `has no dry run, so ${keyword}=True is refused. Nothing was done`,
  );
}

/** Makes the `define` function for one kind of context. */
export function definerFor<Context>() {
  return <P extends Fields = NoFields, O extends Fields = NoFields, R = never>(
    definition: CallableDefinition<Context, P, O, R>,
  ): Callable<Context> => ({
    ...definition,
    async invoke(callArguments, context) {
      refuseUnheededDryRun(definition, callArguments);
      return toValue(await definition.run(bindArguments(definition, callArguments), context));
    },
  });
}
