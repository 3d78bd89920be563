import { defineFunction, type ExecutionFunction, type FunctionContext } from '@muster/runtime';
import { type BoundArguments, type Fields, type Plain, type Signature, t } from '@muster/values';
import { type ActingEngine, actingEngine } from '../engine.ts';
import { guarded } from '../reports.ts';

type NoFields = Record<never, never>;

/** A function of the module `docker`, which is given the engine. */
export function dockerFunction<P extends Fields = NoFields, O extends Fields = NoFields, R = never>(
  name: string,
  summary: string,
  signature: Signature<P, O, R> & { readonly example?: string; readonly readOnly?: boolean },
  run: (engine: ActingEngine, args: BoundArguments<P, O, R>, context: FunctionContext) => Promise<Plain>,
): ExecutionFunction {
  return defineFunction<P, O, R>({
    name: `docker.${name}`,
    summary,
    ...signature,
    async run(args, context) {
      const engine = await actingEngine(context, (args as { client_timeout?: number }).client_timeout);
      return guarded(context, await run(engine, args, context));
    },
  });
}

export const named = { params: { name: t.text }, example: 'web' };
export const reading = { ...named, readOnly: true };
