import type { MasterConfig } from '@muster/config';
import { callOf, type FunctionCall, type JobResult, jobResult } from '@muster/protocol';
import { moot } from '@muster/runtime';
import { type Dict, dict, type Plain, t, type Value, wordsOf } from '@muster/values';
import { ownId, type WorkerPool } from '../workers/pool.ts';
import { type Runner, type RunnerCall, runnerDefiner } from './context.ts';

export interface WorkerParts {
  readonly config: Pick<MasterConfig, 'id'>;
  readonly workers: Pick<WorkerPool, 'performAlone'>;
}

const defineRunner = runnerDefiner<WorkerParts>();

/** Runs an execution function as the master's own minion, in a process of its own. With `builtinRunners`, a custom runner. */
export async function callAsMinion(
  call: FunctionCall,
  { workers, user, origin, owner, secrets, cause, inTurn }: WorkerParts & RunnerCall,
  builtinRunners?: string[],
): Promise<JobResult> {
  const opts = dict({ __user__: user, __origin__: origin ?? null, __owner__: owner ?? null });
  const answer = t.dict.read(
    await inTurn(() => workers.performAlone({ call, builtinRunners, opts, cause, secrets: secrets.foundIn(call.arg) })),
  );
  const result = jobResult.read(answer);
  secrets.showAs(result.return, answer.get('masked') ?? result.return);
  return result;
}

async function orchestrate(
  fun: string,
  args: Value[],
  keywords: Dict,
  context: WorkerParts & RunnerCall,
): Promise<Plain> {
  const result = await callAsMinion(callOf(fun, args, new Map([...keywords, ['concurrent', true]])), context);
  const retcode = result.retcode === 0 ? 0 : 1;
  context.setRetcode(retcode);
  return { data: { [ownId(context.config)]: result.return }, outputter: 'highstate', retcode };
}

function orchestrator(name: string, summary: string, fun: string): Runner<WorkerParts> {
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

export function orchestrationRunners(): Runner<WorkerParts>[] {
  const unlisted = t.any.unlisted().optional();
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
      name: 'http.query',
      summary: 'Make an HTTP request from the master. It takes the keywords of the function http.query.',
      example: 'https://example.com/health decode=True',
      params: { url: t.text, output: moot('Salt ignores it too.') },
      // These are named only to be masked.
      options: {
        data: unlisted,
        header_dict: unlisted,
        header_list: unlisted,
        template_dict: unlisted,
        auth: t.any.secret().optional(),
      },
      keywords: true,
      relays: true,
      async run({ url, data, header_dict, header_list, template_dict, auth, keywords }, context) {
        const given = new Map([...keywords, ...dict({ data, header_dict, header_list, template_dict, auth })]);
        const result = await callAsMinion(callOf('http.query', [url], given), context);
        context.setRetcode(result.retcode);
        return result.return;
      },
    }),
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
  ];
}
