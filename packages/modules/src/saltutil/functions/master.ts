import { ExecutionError } from '@muster/host';
import { callOf } from '@muster/protocol';
import { defineFunction, type ExecutionFunction, each, runOnMaster, unsupported } from '@muster/runtime';
import { t } from '@muster/values';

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
