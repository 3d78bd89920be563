import { loadClientConfig, type MasterConfig } from '@muster/config';
import {
  type BusEvent,
  currentCause,
  currentUser,
  type JobResult,
  type KeyAction,
  type KeyEntry,
  type MinionOutcome,
  type RolloutAction,
  type RolloutStatus,
} from '@muster/protocol';
import type { Dict, Plain } from '@muster/values';
import { type MasterConnection, newIdempotencyKey } from './connection.ts';
import { DriftClient } from './drift.ts';
import { openAsCurrentUser } from './opening.ts';
import {
  type CallRequest,
  callOf,
  type DeliveryRequest,
  dictOf,
  type Idempotent,
  type JobRequest,
  jobOf,
  type PartOf,
  type RolloutRequest,
  rolloutOf,
  type TargetRequest,
  targetOf,
  wirePartOf,
} from './requests.ts';

export interface ConnectOptions {
  /** The folder with the `master` file. Defaults to `SALT_CONFIG_DIR`, then `/etc/salt`. */
  readonly configDir?: string;
  readonly config?: MasterConfig;
  /** How long `follow`, `events` and a `publish` whose answer was lost wait for a master that has gone away. Defaults to 60 seconds. */
  readonly reconnectSeconds?: number;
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
