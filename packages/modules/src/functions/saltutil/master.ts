import { callOf, currentCause, currentUser, type FunctionCall, type JobResult } from '@muster/protocol';
import { str, t } from '@muster/values';
import type { MinionRuntime } from '../../context.ts';
import { ExecutionError } from '../../errors.ts';
import { defineFunction, type ExecutionFunction } from '../../function.ts';
import { askLocalMaster } from '../../local-master.ts';
import { each, unsupported } from '../../parameters.ts';

interface Starter {
  readonly user: string;
  readonly owner: string | undefined;
  readonly secrets: string[];
  readonly cause: string | undefined;
}

/** For a job of an orchestration: whoever started that, and the secrets of this run that the call holds. */
export function starterOf({ config, services }: MinionRuntime, { arg }: FunctionCall): Starter {
  const owner = config.opts.get('__owner__') ?? null;
  return {
    user: str(config.opts.get('__user__') ?? currentUser()),
    owner: owner === null ? undefined : str(owner),
    secrets: services.secrets.foundIn(arg),
    cause: currentCause(),
  };
}

export async function runOnMaster(
  runtime: MinionRuntime,
  kind: 'runner' | 'wheel',
  call: FunctionCall,
): Promise<JobResult> {
  const { secrets } = runtime.services;
  const { result, masked } = await askLocalMaster(runtime.config, kind === 'runner' ? 'runners.run' : 'wheel.run', {
    call,
    ...starterOf(runtime, call),
    async: false,
  });
  if (!result) throw new ExecutionError(`${call.fun} gave no result`);
  if (masked !== undefined) secrets.showAs(result.return, masked);
  return result;
}

export function masterCallers(): ExecutionFunction[] {
  return (['runner', 'wheel'] as const).map((kind) =>
    defineFunction({
      name: `saltutil.${kind}`,
      forwardsTo: kind,
      summary: `Run a ${kind} function of the master on this machine.`,
      example: kind === 'runner' ? 'manage.present' : 'key.list_all',
      params: { name: t.text },
      rest: t.any,
      options: {
        arg: t.list(t.any).default([]),
        kwarg: t.dict.default(new Map()),
        ...(kind === 'runner' && { ...each('full_return', unsupported(false)) }),
      },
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
