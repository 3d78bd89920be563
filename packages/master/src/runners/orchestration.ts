import { callOf, type FunctionCall, type JobResult, jobResult } from '@muster/protocol';
import { type Dict, dict, type Plain, t, type Value, wordsOf } from '@muster/values';
import { ownId } from '../workers/pool.ts';
import { defineRunner, type Runner, type RunnerContext, targetParams } from './context.ts';

/** Runs an execution function as the master's own minion, in a process of its own. With `builtinRunners`, a custom runner. */
export async function callAsMinion(
  call: FunctionCall,
  { workers, user, owner, secrets, cause, inTurn }: RunnerContext,
  builtinRunners?: string[],
): Promise<JobResult> {
  const opts = dict({ __user__: user, __owner__: owner ?? null });
  const answer = t.dict.read(
    await inTurn(() => workers.performAlone({ call, builtinRunners, opts, cause, secrets: secrets.foundIn(call.arg) })),
  );
  const result = jobResult.read(answer);
  secrets.showAs(result.return, answer.get('masked') ?? result.return);
  return result;
}

async function orchestrate(fun: string, args: Value[], keywords: Dict, context: RunnerContext): Promise<Plain> {
  const result = await callAsMinion(callOf(fun, args, new Map([...keywords, ['concurrent', true]])), context);
  const retcode = result.retcode === 0 ? 0 : 1;
  context.setRetcode(retcode);
  return { data: { [ownId(context.config)]: result.return }, outputter: 'highstate', retcode };
}

function orchestrator(name: string, summary: string, fun: string): Runner {
  return defineRunner({
    name,
    summary,
    example: "orch.deploy pillar='{release: 7}'",
    outputter: 'highstate',
    params: {
      mods: t.any,
      saltenv: t.text.optional(),
      test: t.boolean.optional(),
      exclude: t.any.optional(),
      pillar: t.dict.secret().optional(),
      pillarenv: t.text.optional(),
    },
    run: ({ mods, saltenv, test, exclude, pillar, pillarenv }, context) =>
      orchestrate(fun, [mods], dict({ saltenv, test, exclude, pillar, pillarenv }), context),
  });
}

export function orchestrationRunners(): Runner[] {
  return [
    ...['state.orchestrate', 'state.orch', 'state.sls'].map((name) =>
      orchestrator(name, 'Apply state files on the master, whose salt.* states direct the fleet.', 'state.sls'),
    ),
    ...['state.orchestrate_show_sls', 'state.orch_show_sls'].map((name) =>
      defineRunner({
        name,
        hasSecretReturn: true,
        summary: 'Show what an orchestration declares.',
        example: 'orch.deploy',
        params: { mods: t.any },
        keywords: true,
        readOnly: true,
        async run({ mods, keywords }, context) {
          const result = await callAsMinion(callOf('state.show_sls', [mods], keywords), context);
          context.setRetcode(result.retcode);
          return { [ownId(context.config)]: result.return };
        },
      }),
    ),
    defineRunner({
      name: 'salt.cmd',
      forwardsTo: 'function',
      summary: 'Run an execution function on the master.',
      example: 'test.ping',
      params: { fun: t.text },
      rest: t.any,
      keywords: true,
      relays: true,
      async run({ fun, rest, keywords, typed }, context) {
        const result = await callAsMinion({ ...callOf(fun, rest, keywords), words: wordsOf(typed) }, context);
        context.setRetcode(result.retcode);
        return result.return;
      },
    }),
    defineRunner({
      name: 'salt.execute',
      forwardsTo: 'function',
      summary: 'Run a function on minions, and give the returns of those that answer.',
      example: "'*' test.ping",
      params: {
        tgt: t.any,
        fun: t.text,
        arg: t.list(t.any).default([]),
        timeout: t.number.optional(),
        tgt_type: targetParams.tgt_type,
        kwarg: t.dict.optional(),
      },
      run: ({ fun, arg, kwarg, ...target }, context) => execute(target, callOf(fun, arg, kwarg), context),
    }),
    defineRunner({
      name: 'mine.get',
      hasSecretReturn: true,
      summary: 'Give what minions have published under a name.',
      example: "'web*' network.ip_addrs",
      params: { tgt: t.any, fun: t.text, tgt_type: targetParams.tgt_type },
      options: { reader: t.text.optional().about('Gives only what this minion may read.') },
      run: ({ fun, reader, ...target }, { mine }) => mine.read(fun, target, reader),
    }),
    defineRunner({
      name: 'mine.update',
      summary: 'Have minions update their entries in the mine.',
      example: "'*'",
      params: { ...targetParams, clear: t.boolean.default(false) },
      run: ({ clear, ...target }, context) => execute(target, callOf('mine.update', [clear]), context),
    }),
    defineRunner({
      name: 'reactor.list',
      summary: 'List the reactors.',
      run: (_, { config }) => config.reactor.map(({ tag, files }) => ({ [tag]: files })),
    }),
    defineRunner({
      name: 'schedule.list',
      hasSecretReturn: true,
      summary: "Give the master's scheduled jobs, with each one's next run and last outcome.",
      run: (_, { schedule }) => schedule(),
    }),
  ];
}

/** A pillar template may be what runs this, so its target waits only this long for pillars that are being compiled. */
const ARRIVAL_WAIT_MS = 5000;

async function execute(
  target: { tgt: Value; tgt_type: string; timeout?: number | undefined },
  call: FunctionCall,
  { dispatcher, ledger, user, owner, secrets, cause, setRetcode }: RunnerContext,
): Promise<Dict> {
  const job = {
    tgt: target.tgt,
    tgt_type: target.tgt_type,
    timeout: target.timeout,
    deliver_within: undefined,
    delimiter: ':',
    progress: false,
    maxWaitMs: ARRIVAL_WAIT_MS,
  };
  const { jid } = await dispatcher.publish({
    ...job,
    calls: [call],
    multi: false,
    user,
    owner,
    cause,
    secrets: secrets.foundIn(call.arg),
  });
  const returns: Dict = new Map();
  for (let cursor: string | undefined; ; ) {
    const page = await ledger.read(jid, cursor, new AbortController().signal);
    for (const { id, outcome, result, masked } of page.outcomes) {
      if (result) returns.set(id, secrets.showAs(result.return, masked ?? result.return));
      else if (outcome === 'undecided' || outcome === 'not_matched') setRetcode(1);
    }
    if (page.done) return returns;
    cursor = page.cursor;
  }
}
