import { type Logger, type MasterConfig, refuseBarredRunner } from '@muster/config';
import { type FunctionCall, type JobResult, maskedCopy, tags } from '@muster/protocol';
import { Secrets } from '@muster/runtime';
import { callArguments, type Dict, dict, MusterError, messageOf, str, t, type Value } from '@muster/values';
import { ownJobRow } from '../audit/entries.ts';
import type { EventBus } from '../events/bus.ts';
import type { Claim } from '../jobs/idempotency.ts';
import type { JobLedger } from '../jobs/ledger.ts';
import { maskOf } from '../jobs/masking.ts';
import { outcomeOf } from '../jobs/return-writes.ts';
import type { Store, StoredResult, Write } from '../store/store.ts';
import { ownId } from '../workers/pool.ts';
import type { Runner, RunnerCall } from './context.ts';
import type { CustomRunners } from './custom.ts';

export interface OwnJobsParts {
  readonly config: Pick<MasterConfig, 'id' | 'opts'>;
  readonly store: Pick<Store, 'write' | 'record'>;
  readonly bus: Pick<EventBus, 'event' | 'trimmed'>;
  readonly ledger: Pick<JobLedger, 'newJob' | 'startedBy'>;
  readonly customRunners: Pick<CustomRunners, 'runnerFor' | 'problemOf'>;
  readonly log: Logger;
  readonly runners: ReadonlyMap<string, Runner>;
  readonly wheel: ReadonlyMap<string, Runner>;
}

export interface RunnerRequest {
  readonly call: FunctionCall;
  readonly user: string;
  readonly origin?: string | undefined;
  readonly owner?: string | undefined;
  readonly secrets?: string[] | undefined;
  readonly cause?: string | undefined;
  readonly inTurn?: RunnerCall['inTurn'];
  readonly async: boolean;
  readonly spare?: readonly string[];
}

export type OwnKind = 'runner' | 'wheel';

export interface Answer {
  readonly result: JobResult;
  /** The return with its secrets hidden, if it holds any. */
  readonly masked: Value | undefined;
}

export interface OwnJob {
  readonly jid: string;
  /** Never rejects. */
  readonly finished: Promise<Answer>;
}

/** Their returns hold private keys, a token or the whole configuration, and are given only to whoever waits. */
const NEVER_STORED = /^wheel\.(key\.gen|key\.invite|config\.values)/;

/** What a finished job answered, from its stored result. */
export function answerOf(jid: string, { masked, ...stored }: StoredResult): Answer {
  const data = t.dict.read(stored.return);
  if (NEVER_STORED.test(str(data.get('fun') ?? '')))
    throw new MusterError(
      'ANSWER_NOT_KEPT',
      `This idempotency key ran the job ${jid}, whose answer is given only once`,
    );
  return {
    result: { ...stored, return: data.get('return') ?? null },
    masked: t.dict.optional().read(masked)?.get('return'),
  };
}

/** A runner's events show its keywords as a plain dictionary. */
function funArgs({ arg }: FunctionCall): Value[] {
  const { args, kwargs } = callArguments(arg);
  return kwargs.size > 0 ? [...args, new Map(kwargs)] : [...args];
}

function withoutSpare(call: FunctionCall, spare: readonly string[], runner: Runner): FunctionCall {
  const taken = { ...runner.params, ...runner.options };
  const unwanted = runner.keywords ? [] : spare.filter((name) => !Object.hasOwn(taken, name));
  if (unwanted.length === 0) return call;
  const { args, kwargs } = callArguments(call.arg);
  const kept = [...kwargs].filter(([name]) => !unwanted.includes(name));
  return { fun: call.fun, arg: kept.length > 0 ? [...args, new Map(kept).set('__kwarg__', true)] : [...args] };
}

/** Runs runners and wheel functions as jobs of the master's own, with Salt's events around them. */
export class OwnJobs {
  constructor(private readonly parts: OwnJobsParts) {}

  /** `alongside` is stored in the same transaction as the job. */
  async start(kind: OwnKind, request: RunnerRequest, alongside: readonly Write[] = [], claim?: Claim): Promise<OwnJob> {
    const { call: asked, user, async, spare = [] } = request;
    const { store, bus, ledger, runners, customRunners, wheel } = this.parts;
    refuseBarredRunner(this.parts.config, kind, asked.fun);
    const runner =
      kind === 'runner' ? (customRunners.runnerFor(asked) ?? runners.get(asked.fun)) : wheel.get(asked.fun);
    if (!runner) {
      const reason = kind === 'runner' && customRunners.problemOf(asked.fun);
      throw new MusterError('UNKNOWN_FUNCTION', `'${asked.fun}' is not available.${reason ? ` ${reason}` : ''}`);
    }
    const call = withoutSpare(asked, spare, runner);
    const [newTag, returnTag] =
      kind === 'runner' ? [tags.runnerNew, tags.runnerReturn] : [tags.wheelNew, tags.wheelReturn];
    const id = ownId(this.parts.config);
    const fun = `${kind}.${call.fun}`;
    const { origin, owner, secrets: handed, cause, inTurn = (work) => work() } = request;
    const order = {
      calls: [{ ...call, fun }],
      multi: false,
      tgt: id,
      tgt_type: 'list',
      user,
      owner,
      secrets: handed,
      cause,
    };
    const job = ledger.newJob(order);
    const { jid } = job;
    const mask = maskOf(job);
    const secrets = new Secrets();
    secrets.withhold(mask.texts);
    const about = { fun, jid, user, fun_args: bus.trimmed(mask.calls.flatMap(funArgs)) };
    const write = ledger.startedBy(id, job, ownJobRow(kind, job, origin, call.fun));
    const start = [claim?.(write) ?? write, bus.event(newTag(jid), about), ...alongside];
    const isReadLater = async || claim !== undefined;
    // Someone who only waits gets the answer even while the store cannot be written.
    if (isReadLater) await store.write(start);
    else store.record(start);

    const finished = this.#invoke(runner, call, { user, origin, owner, secrets, cause, inTurn }).then(
      (result): Answer => {
        const shownReturn = mask.returned(secrets.shared(result.return));
        const masked = maskedCopy(result.return, shownReturn);
        const wrapped = (value: Value): Dict => dict({ ...about, return: value, success: result.success });
        const shown = wrapped(NEVER_STORED.test(fun) ? 'VALUE_TRIMMED' : bus.trimmed(shownReturn));
        // A large answer that has been read, such as another job's returns, is not stored a second time.
        const stored =
          isReadLater && !NEVER_STORED.test(fun)
            ? { ...result, return: wrapped(result.return), masked: masked === undefined ? undefined : wrapped(masked) }
            : { ...result, return: shown };
        const event = bus.event(returnTag(jid), shown);
        store.record([{ op: 'result', jid, id, outcome: outcomeOf(result), result: stored, event }]);
        return { result, masked };
      },
    );
    return { jid, finished };
  }

  /** Runs a runner that another has asked for, in the name of whoever started that one. */
  async runFor({ user, origin, owner, cause, inTurn }: RunnerCall, call: FunctionCall): Promise<JobResult> {
    const { finished } = await this.start('runner', { call, user, origin, owner, cause, inTurn, async: false });
    return (await finished).result;
  }

  async #invoke(
    runner: Runner,
    { arg, words }: FunctionCall,
    own: Pick<RunnerCall, 'user' | 'origin' | 'owner' | 'secrets' | 'cause' | 'inTurn'>,
  ): Promise<JobResult> {
    let [out, retcode] = [runner.outputter, 0];
    const setters = {
      setOutputter(name: string): void {
        out = name;
      },
      setRetcode(code: number): void {
        retcode = code;
      },
    };
    try {
      const value = await runner.invoke(callArguments(arg, words), { ...own, ...setters });
      return { return: value, retcode, success: retcode === 0, out };
    } catch (err) {
      if (!(err instanceof MusterError))
        own.secrets.guard(this.parts.log).error({ err, runner: runner.name }, 'A runner failed');
      return { return: `${runner.name}: ${messageOf(err)}`, retcode: 1, success: false, out: undefined };
    }
  }
}
