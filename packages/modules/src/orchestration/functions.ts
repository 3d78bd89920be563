import { ExecutionError } from '@muster/host';
import { callOf } from '@muster/protocol';
import { defineFunction, type ExecutionFunction, unsupported, withLocalMaster } from '@muster/runtime';
import { type Dict, dict, type Plain, t } from '@muster/values';
import { rollOut, rolloutParameters } from './rollout.ts';

function publisher(name: string, summary: string, shape: (returns: Dict) => Plain): ExecutionFunction {
  const { tgt, tgt_type, timeout, batch, batch_wait, subset, ret, ret_config, ret_kwargs } = rolloutParameters;
  return defineFunction({
    name,
    summary,
    forwardsTo: 'function',
    example: "'web*' test.ping",
    params: {
      tgt,
      fun: t.text,
      arg: t.list(t.any).default([]),
      timeout,
      tgt_type,
      ret,
      kwarg: t.dict.optional(),
      ssh: unsupported(false),
    },
    options: { batch, batch_wait, subset, ret_config, ret_kwargs },
    async run({ fun, arg, kwarg, ...target }, context) {
      const rollout = { ...target, expr_form: undefined, roster: null, allow_fail: 0, fail_minions: [] };
      const { outcomes, fault } = await withLocalMaster(context.config, (master) =>
        rollOut(master, { ...rollout, failhard: false, expect_minions: true }, callOf(fun, arg, kwarg), context),
      );
      if (fault !== undefined && outcomes.length === 0) throw new ExecutionError(fault);
      if (fault !== undefined) context.setRetcode(1);
      return shape(
        new Map(
          outcomes.flatMap(({ id, jid, result }) =>
            result ? [[id, dict({ ret: result.return, retcode: result.retcode, jid, out: result.out })]] : [],
          ),
        ),
      );
    },
  });
}

/** They work wherever a master runs on the same machine. */
export function publishers(): ExecutionFunction[] {
  return [
    publisher('saltutil.cmd', 'Have the master on this machine run a function on minions.', (returns) => returns),
    publisher('saltutil.cmd_iter', 'The same, with a dictionary for each minion in a list.', (returns) =>
      Array.from(returns, (entry) => new Map([entry])),
    ),
  ];
}
