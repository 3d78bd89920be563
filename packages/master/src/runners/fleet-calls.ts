import { callOf, type FunctionCall } from '@muster/protocol';
import { type Dict, t, type Value } from '@muster/values';
import type { Dispatcher } from '../jobs/dispatcher.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import type { Mine } from '../mine.ts';
import { type Runner, type RunnerCall, runnerDefiner, targetParams } from './context.ts';

export interface FleetCallParts {
  readonly dispatcher: Pick<Dispatcher, 'publish'>;
  readonly ledger: Pick<JobLedger, 'follow'>;
  readonly mine: Pick<Mine, 'read'>;
}

const defineRunner = runnerDefiner<FleetCallParts>();

/** A pillar template may be what runs this, so its target waits only this long for pillars that are being compiled. */
const ARRIVAL_WAIT_MS = 5000;

/** With `absent`, a minion that gives no return has that value, and the runner fails. */
export async function execute(
  target: { tgt: Value; tgt_type: string; timeout?: number | undefined; absent?: Value },
  call: FunctionCall,
  { dispatcher, ledger, user, origin, owner, secrets, cause, setRetcode }: FleetCallParts & RunnerCall,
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
    origin,
    owner,
    cause,
    secrets: secrets.foundIn(call.arg),
  });
  const returns: Dict = new Map();
  const silent = new Set<string>();
  for await (const outcomes of ledger.follow(jid)) {
    for (const { id, outcome, result, masked } of outcomes) {
      if (result) returns.set(id, secrets.showAs(result.return, masked ?? result.return));
      else if (outcome === 'undecided' || outcome === 'not_matched') setRetcode(1);
      else if (target.absent !== undefined) silent.add(id);
    }
  }
  for (const id of [...silent].filter((each) => !returns.has(each))) {
    returns.set(id, target.absent ?? null);
    setRetcode(1);
  }
  return returns;
}

/** The runners that send jobs to minions, or read what those have published. */
export const fleetCallRunners: Runner<FleetCallParts>[] = [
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
];
