import { callOf, currentUser, type FunctionCall, type JobResult } from '@muster/protocol';
import { str, t } from '@muster/values';
import type { MinionRuntime } from '../../context.ts';
import { ExecutionError } from '../../errors.ts';
import { defineFunction, type ExecutionFunction } from '../../function.ts';
import { askLocalMaster } from '../../local-master.ts';

/** Whoever started the orchestration, if this is one. */
export function userOf({ config }: MinionRuntime): string {
  return str(config.opts.get('__user__') ?? currentUser());
}

export async function runOnMaster(
  runtime: MinionRuntime,
  kind: 'runner' | 'wheel',
  call: FunctionCall,
): Promise<JobResult> {
  const { result } = await askLocalMaster(runtime.config, kind === 'runner' ? 'runners.run' : 'wheel.run', {
    call,
    user: userOf(runtime),
    async: false,
  });
  if (!result) throw new ExecutionError(`${call.fun} gave no result`);
  return result;
}

export function masterCallers(): ExecutionFunction[] {
  return (['runner', 'wheel'] as const).map((kind) =>
    defineFunction({
      name: `saltutil.${kind}`,
      summary: `Run a ${kind} function of the master on this machine.`,
      example: kind === 'runner' ? 'manage.present' : 'key.list_all',
      params: { name: t.text },
      rest: t.any,
      options: { arg: t.list(t.any).default([]), kwarg: t.dict.default(new Map()) },
      keywords: true,
      relays: true,
      async run({ name, rest, arg, kwarg, keywords }, context) {
        // Salt takes the arguments as one list in second place.
        const args = kind === 'runner' && rest.length === 1 ? rest.flat() : rest;
        const result = await runOnMaster(
          context,
          kind,
          callOf(name, [...args, ...arg], new Map([...keywords, ...kwarg])),
        );
        if (!result.success && typeof result.return === 'string') throw new ExecutionError(result.return);
        context.setRetcode(result.retcode);
        return result.return;
      },
    }),
  );
}
