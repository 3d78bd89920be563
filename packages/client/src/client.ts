import { loadClientConfig, type MasterConfig } from '@muster/config';
import {
  type BusEvent,
  currentCause,
  currentUser,
  type FunctionCall,
  type JobResult,
  type KeyAction,
  type KeyEntry,
  type MinionOutcome,
  type RolloutAction,
  type RolloutOptions,
  type RolloutStatus,
  rolloutOptions,
  withTest,
} from '@muster/protocol';
import { type Dict, dict, type Plain, toValue, type Value } from '@muster/values';
import { type MasterConnection, newIdempotencyKey } from './connection.ts';
import { DriftClient } from './drift.ts';
import { openAsCurrentUser } from './opening.ts';

export type { DriftByState, DriftedState, DriftStatus, MinionDrift } from '@muster/protocol';
export type { DriftClient };

export interface ConnectOptions {
  /** The folder with the `master` file. Defaults to `SALT_CONFIG_DIR`, then `/etc/salt`. */
  readonly configDir?: string;
  readonly config?: MasterConfig;
  /** How long `follow`, `events` and a `publish` whose answer was lost wait for a master that has gone away. Defaults to 60 seconds. */
  readonly reconnectSeconds?: number;
}

export interface TargetRequest {
  readonly tgt: Plain;
  /** Defaults to `glob`. */
  readonly tgt_type?: string;
  readonly delimiter?: string;
}

export interface CallRequest {
  readonly fun: string;
  readonly arg?: readonly Plain[];
  readonly kwarg?: { readonly [name: string]: Plain };
  /** The command line words that `arg` was read from, if it was. */
  readonly words?: readonly string[];
}

/** For a request that starts several jobs under one idempotency key, or that draws its minions by lot. */
export interface PartOf {
  /** The whole request. A repeat is compared by this, and not by the job. */
  readonly request: Plain;
  /** Tells the request's jobs apart. */
  readonly part: string;
}

export interface Idempotent {
  /**
   * Up to 255 printable ASCII characters. For as long as the job is kept, a repeat by the same user gives that job and
   * starts nothing. Another request with the same key is rejected with the code `IDEMPOTENCY_KEY_REUSED`.
   */
  readonly idempotencyKey?: string;
  readonly partOf?: PartOf;
}

/** All that a request for a job says besides what is to run, and where. */
export interface DeliveryRequest extends Idempotent {
  /** Targets that must hold as well when the job is delivered, such as the one that a list of ids was drawn from. */
  readonly within?: readonly TargetRequest[];
  /** Seconds within which a minion must take the job. */
  readonly timeout?: number;
  /** Seconds for which the job is held for minions that are absent. Without it, a job never runs late. */
  readonly deliverWithin?: number;
  /** Whether each state's result is fired as `salt/job/JID/prog/ID/N` when it finishes. */
  readonly progress?: boolean;
  /** Whether the output of a `cmd` function is fired as `muster/job/JID/output/ID` while it runs. */
  readonly follow?: boolean;
  /** Notes that stay with the job. They are in its listings and in the events of its returns. */
  readonly metadata?: Dict | { readonly [key: string]: Plain };
  /** The returners to which each minion sends its return too, separated by commas. */
  readonly ret?: string;
  /** The prefix of the settings that the returners are to prefer. */
  readonly ret_config?: string;
  /** Laid over the returners' settings. */
  readonly ret_kwargs?: Dict | { readonly [name: string]: Plain };
}

export interface JobRequest extends TargetRequest, DeliveryRequest {
  readonly calls: readonly CallRequest[];
  /** Whether the result is a dictionary keyed by function. Defaults to whether there are several calls. */
  readonly multi?: boolean;
  /** Makes the job, which is one call that applies states, a dry run that `applyPlan` can carry out. */
  readonly plan?: boolean;
}

/** A share is a count, or a text such as `25%` of the minions that are present at the start. */
export interface RolloutRequest {
  /** The share that is in flight at a time. Defaults to all. */
  readonly size?: number | string;
  /** Seconds before a free slot is filled. */
  readonly batchWait?: number;
  /** The share that goes first, and alone. If one of them fails, the rollout halts. */
  readonly canary?: number | string;
  /** Must succeed on each minion that has run the job before its slot is freed, or the rollout halts. */
  readonly gate?: CallRequest;
  /** Seconds for which the gate is tried. Defaults to 60. */
  readonly gateTimeout?: number;
  /** Halts at the first failure. */
  readonly failhard?: boolean;
  /** Halts once more than this share has failed. */
  readonly maxFailures?: number | string;
  /** A grain. Two minions that share its value are never in flight together. */
  readonly onePer?: string;
  /** The job restarts each minion or reboots its machine, so it is waited for before its gate. */
  readonly expectRestart?: boolean;
  /** Seconds in which such a minion has to be back. Defaults to 600. */
  readonly restartTimeout?: number;
}

export interface RunnerOptions extends Idempotent {
  readonly async?: boolean;
}

export interface ResolvedTarget {
  /** The accepted minions that the target is known to select. */
  readonly minions: string[];
  /** Those of `minions` that are present. */
  readonly present: string[];
  /** The ids of a list target that have no accepted key. */
  readonly missing: string[];
  /** Those for which the target depends on grains or pillar that are missing, failed or masked. */
  readonly undecided: string[];
  /** Those of `undecided` that are present. */
  readonly undecided_present: string[];
}

export interface PublishedJob {
  readonly jid: string;
  readonly minions: string[];
  /** The ids of a list target that have no accepted key. */
  readonly missing: string[];
}

export interface EventOptions {
  /** A glob. Defaults to every tag. */
  readonly tag?: string;
  /** The cursor of the last event seen, or `oldest`. Defaults to now. */
  readonly since?: string;
  readonly signal?: AbortSignal;
}

function targetOf({ tgt, tgt_type = 'glob', delimiter = ':' }: TargetRequest) {
  return { tgt: toValue(tgt), tgt_type, delimiter };
}

function callOf({ fun, arg = [], kwarg, words }: CallRequest): FunctionCall {
  const keywords = kwarg ? [dict({ __kwarg__: true, ...kwarg })] : [];
  return { fun, arg: [...arg.map(toValue), ...keywords], words: words && [...words] };
}

function jobOf({ calls, multi = calls.length > 1, plan, ...target }: JobRequest) {
  return { ...targetOf(target), calls: calls.map(callOf).map((call) => (plan ? withTest(call) : call)), multi, plan };
}

function rolloutOf(request: RolloutRequest): RolloutOptions {
  const { size, canary, gate, failhard } = request;
  return rolloutOptions.read(
    dict({
      size,
      batch_wait: request.batchWait,
      canary,
      gate: gate && callOf(gate),
      gate_timeout: request.gateTimeout,
      failhard,
      max_failures: request.maxFailures,
      one_per: request.onePer,
      expect_restart: request.expectRestart,
      restart_timeout: request.restartTimeout,
    }),
  );
}

function dictOf(given: Dict | { readonly [name: string]: Plain }): Dict {
  return given instanceof Map ? given : dict(given);
}

function wirePartOf({ request, part }: PartOf): { request: Value; part: string } {
  return { request: toValue(request), part };
}

/** Runs jobs and follows events through the local socket of a master. */
export class Client {
  /** Which minions differ from their states. */
  readonly drift: DriftClient = new DriftClient(this);

  constructor(
    private readonly connection: MasterConnection,
    private readonly user?: string,
    /** The login of the REST API that it acts for. */
    private readonly owner?: string,
    /** Where that login's request is from. */
    private readonly origin?: string,
  ) {}

  resolve(target: TargetRequest): Promise<ResolvedTarget> {
    return this.connection.call('targets.resolve', targetOf(target));
  }

  /**
   * Resolves once the job is stored. Rejects with the code `NO_MATCH` or `INVALID_TARGET`. If the master stops before it
   * answers, the request is repeated under an idempotency key when it is back; the signal ends that wait.
   */
  publish(request: JobRequest, { signal }: { signal?: AbortSignal } = {}): Promise<PublishedJob> {
    return this.connection.start('jobs.publish', { ...jobOf(request), ...this.#deliveryOf(request) }, signal);
  }

  /** As `publish`, for a job that the master gives its minions a few at a time. It goes on without this client. */
  async startRollout(
    request: JobRequest & RolloutRequest,
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<PublishedJob> {
    const job = { ...jobOf(request), ...this.#deliveryOf(request), rollout: rolloutOf(request) };
    return this.connection.start('rollouts.start', job, signal);
  }

  /** Nothing, if there is no such rollout that this user may see, or if the signal ends the wait. */
  async rolloutStatus(
    jid: string,
    { untilEnd = false, signal }: { untilEnd?: boolean; signal?: AbortSignal } = {},
  ): Promise<RolloutStatus | undefined> {
    for (;;) {
      const { status } = (await this.connection.read('rollouts.read', { jid, wait: untilEnd }, signal)) ?? {};
      if (!untilEnd || !status || status.ended) return status;
    }
  }

  /** A page of the groups of minions that a rollout has started together, in order, without the first `after`. */
  async rolloutTurns(jid: string, after: number, signal?: AbortSignal): Promise<string[][]> {
    return (await this.connection.read('rollouts.turns', { jid, after }, signal)) ?? [];
  }

  /** Pauses, resumes or stops a rollout, and says whether that changed anything. Minions in flight go on. */
  steerRollout(jid: string, action: RolloutAction): Promise<boolean> {
    return this.connection.call('rollouts.steer', {
      jid,
      action,
      user: this.user ?? currentUser(),
      origin: this.origin,
    });
  }

  /** Starts what a job with `plan` has shown, as a rollout if one is given. Rejects with the code `NO_SUCH_PLAN`. */
  async applyPlan(
    plan: string,
    { rollout, ...request }: DeliveryRequest & { readonly rollout?: RolloutRequest } = {},
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<PublishedJob> {
    const job = { plan, ...this.#deliveryOf(request), rollout: rollout && rolloutOf(rollout) };
    return this.connection.start('plans.apply', job, signal);
  }

  /** The jobs that a request has started so far, of the parts that begin with the given one. It starts nothing. */
  started(idempotencyKey: string, partOf: PartOf): Promise<PublishedJob[]> {
    const user = this.user ?? currentUser();
    return this.connection.call('jobs.started', { user, idempotency_key: idempotencyKey, part_of: wirePartOf(partOf) });
  }

  /** Yields a minion each time its outcome changes, until no outcome is open. With `masked`, returns are as in events. */
  async *follow(
    jid: string,
    { signal, masked }: { signal?: AbortSignal; masked?: boolean } = {},
  ): AsyncGenerator<MinionOutcome> {
    const seen = new Map<string, string>();
    let cursor: string | undefined;
    for (;;) {
      const page = await this.connection.read('jobs.read', { jid, cursor, masked }, signal);
      if (!page) return;
      for (const change of page.outcomes) {
        if (seen.get(change.id) !== change.outcome) yield change;
        seen.set(change.id, change.outcome);
      }
      if (page.done) return;
      cursor = page.cursor;
    }
  }

  /** Publishes a job and waits for the outcome of every minion. */
  async run(request: JobRequest): Promise<PublishedJob & { outcomes: Map<string, MinionOutcome> }> {
    const job = await this.publish(request);
    const outcomes = new Map<string, MinionOutcome>();
    for await (const change of this.follow(job.jid)) outcomes.set(change.id, change);
    return { ...job, outcomes };
  }

  /** Runs a function on the master. With `async` there is no result, and `jobs.lookup_jid` finds it later. */
  runner(call: CallRequest, options: RunnerOptions = {}): Promise<{ jid: string; result?: JobResult }> {
    return this.#runOnMaster('runners.run', call, options);
  }

  /** Runs a function that manages the master itself, such as `key.accept`. */
  wheel(call: CallRequest, options: Idempotent = {}): Promise<{ jid: string; result?: JobResult }> {
    return this.#runOnMaster('wheel.run', call, options);
  }

  /** Yields events in order and misses none. Throws the code `EVENT_GAP` if some are no longer kept. */
  async *events({ tag = '*', since, signal }: EventOptions = {}): AsyncGenerator<BusEvent> {
    for (let cursor = since; ; ) {
      const page = await this.connection.read('events.read', { tag, since: cursor }, signal);
      if (!page) return;
      yield* page.events;
      cursor = page.cursor;
    }
  }

  /** The present position in the event stream: pass it as `since` to see all that happens from here on. */
  async eventCursor(): Promise<string> {
    return (await this.connection.call('events.read', { tag: '*', since: undefined })).cursor;
  }

  async fireEvent(tag: string, data: Dict | { readonly [key: string]: Plain }): Promise<void> {
    await this.connection.call('events.fire', {
      tag,
      data: dictOf(data),
      cause: currentCause(),
    });
  }

  listKeys(): Promise<KeyEntry[]> {
    return this.connection.call('keys.list', {});
  }

  /** Acts on entries from `listKeys`, and gives those that changed. */
  changeKeys(action: KeyAction, keys: readonly KeyEntry[]): Promise<KeyEntry[]> {
    return this.connection.call('keys.change', {
      action,
      keys: [...keys],
      user: this.user ?? currentUser(),
      origin: this.origin,
    });
  }

  close(): void {
    this.connection.close();
  }

  #deliveryOf(request: DeliveryRequest) {
    const { timeout, progress, follow, deliverWithin, partOf, metadata } = request;
    return {
      timeout,
      progress,
      follow,
      metadata: metadata && dictOf(metadata),
      deliver_within: deliverWithin,
      ret: request.ret,
      ret_config: request.ret_config,
      ret_kwargs: request.ret_kwargs && dictOf(request.ret_kwargs),
      within: request.within?.map(targetOf),
      user: this.user ?? currentUser(),
      owner: this.owner,
      origin: this.origin,
      cause: currentCause(),
      idempotency_key: request.idempotencyKey ?? newIdempotencyKey(),
      part_of: partOf && wirePartOf(partOf),
    };
  }

  #runOnMaster(
    method: 'runners.run' | 'wheel.run',
    call: CallRequest,
    { async = false, idempotencyKey, partOf }: RunnerOptions,
  ): Promise<{ jid: string; result?: JobResult }> {
    return this.connection.start(method, {
      call: callOf(call),
      user: this.user ?? currentUser(),
      owner: this.owner,
      origin: this.origin,
      cause: currentCause(),
      async,
      // A key has to be stored first, and a runner that is waited for must answer even while the disk is full.
      idempotency_key: idempotencyKey ?? (async ? newIdempotencyKey() : undefined),
      part_of: partOf && wirePartOf(partOf),
    });
  }
}

/**
 * Connects as the user who runs the program: the master's owner, or one with an entry in `publisher_acl`. Rejects with
 * the code `MASTER_UNAVAILABLE`, `PERMISSION_DENIED` or `NOT_ALLOWED`.
 */
export async function connect({ configDir, config, reconnectSeconds = 60 }: ConnectOptions = {}): Promise<Client> {
  return new Client(await openAsCurrentUser(config ?? loadClientConfig(configDir), reconnectSeconds * 1000));
}
