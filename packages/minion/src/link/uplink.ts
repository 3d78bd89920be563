// The uplink keeps the daemon connected to a master. It opens one session after another, with a growing pause after
// each failure. A session (see `session.ts`) signs in, reports the minion's grains and open jobs, and subscribes to
// jobs. The minion counts as connected from the first heartbeat, and gives the session up when the master falls silent.
// With several masters, `masters.ts` chooses which to try.
import { randomUUID } from 'node:crypto';
import type { Logger, MasterAddress, MinionConfig } from '@muster/config';
import {
  BACKOFF,
  type Backoff,
  type Caller,
  type daemonMethods,
  encode,
  grainsDigest,
  type JobOrder,
  type KeyPair,
  type OpenJob,
  type ParamsOf,
  pause,
  type ResultOf,
  retryDelay,
} from '@muster/protocol';
import { codeOf, type Dict, MusterError, messageOf } from '@muster/values';
import { mastersByPreference, reachFirst } from './masters.ts';
import { hostAndPort, ownAddress } from './route.ts';
import { autosignGrains, type Session } from './session.ts';

type Methods = typeof daemonMethods;

/** Grows while a master accepts connections but is too busy to answer, so that retries do not add to its load. */
const PATIENCE: Backoff = { firstMs: 5000, maxMs: 25_000 };
const MASTER_WAIT_MS = 10_000;

/** Refusals that only a person can change. Trying again at once would only fill the master's log. */
const SLOW_RETRY = new Set(['KEY_REJECTED', 'KEY_REMOVED', 'MASTER_KEY_MISMATCH', 'DUPLICATE_MINION', 'MASTER_FULL']);

export interface UplinkParts {
  readonly config: MinionConfig;
  readonly identity: KeyPair;
  readonly log: Logger;
  grains(): Dict;
  openJobs(): OpenJob[];
  onJob(job: JobOrder): void;
  /** Called once the master has the grains. Requests made here reach it before it counts the minion as present. */
  onReady(master: Caller<Methods>, isKnown: boolean): void;
  /** The minion is present, and can send what it has kept. */
  onConnect(): void;
  /** Limits concurrent sign-ins among minions that share a process. Resolves with a function that releases the slot. */
  takeTurn?(): Promise<() => void>;
}

export class Uplink implements Caller<Methods> {
  readonly #instance = randomUUID();
  readonly #stopping = new AbortController();
  readonly #waiters = new Set<() => void>();
  #attempt: Session | undefined;
  #connected: Session | undefined;
  /** The masters, in the order in which they are tried next. */
  #masters: MasterAddress[] = [];
  #place = '';
  #failures = 0;
  #slowAnswers = 0;
  #isStartDue = true;
  #awaitsFirstBeat = false;
  #lastComplaint = '';
  /** The store of the master that this minion last signed in to. */
  #lastStore: string | undefined;
  #endTurn: (() => void) | undefined;

  constructor(private readonly parts: UplinkParts) {}

  get isConnected(): boolean {
    return this.#connected !== undefined;
  }

  get status(): { master: string | undefined; trouble: string; store: string | undefined } {
    return { master: this.isConnected ? this.#place : undefined, trouble: this.#lastComplaint, store: this.#lastStore };
  }

  /** Runs until `stop`. Rejects only when the key is rejected and `rejected_retry` is off. */
  async run(): Promise<void> {
    const { config } = this.parts;
    const { signal } = this.#stopping;
    this.#masters = mastersByPreference(config);
    for (let round = 0; !signal.aborted; ) {
      this.#endTurn?.();
      this.#endTurn = await this.parts.takeTurn?.();
      const reason = await this.#serve(round).catch((error: unknown) => error);
      this.#connected = undefined;
      if (signal.aborted) return;
      const code = codeOf(reason) ?? '';
      if (code === 'KEY_REJECTED' && !config.rejected_retry) throw reason;
      if (code === 'KEY_DECIDED') continue;
      this.#complain(reason);
      if (this.#failures > 0 && code !== 'KEY_PENDING') round++;
      this.#slowAnswers = code === 'MASTER_SLOW' ? this.#slowAnswers + 1 : 0;
      const quickly = retryDelay(BACKOFF.reconnect, this.#failures++);
      if (SLOW_RETRY.has(code)) this.#endTurn?.();
      await pause(SLOW_RETRY.has(code) ? config.acceptance_wait_time * 1000 + quickly : quickly, signal);
    }
  }

  /** Waits a while for a master that is away. */
  async call<Name extends keyof Methods>(
    name: Name,
    params: ParamsOf<Methods[Name]>,
  ): Promise<ResultOf<Methods[Name]>> {
    if (!this.#connected) await this.#nextConnection();
    if (this.#connected) return this.#connected.rpc.call(name, params);
    throw new MusterError(
      'MASTER_UNREACHABLE',
      `The minion is not connected to its master. ${this.#lastComplaint}`.trim(),
    );
  }

  /** Sends without waiting, and drops the message while disconnected. Use it only for what the next sign-in repeats. */
  notify<Name extends keyof Methods>(name: Name, params: ParamsOf<Methods[Name]>): void {
    this.#connected?.rpc.notify(name, params);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const wake of this.#waiters) wake();
    await this.#attempt?.leave();
  }

  /** Resolves or rejects with the reason why the session ended. */
  async #serve(round: number): Promise<unknown> {
    const { config, identity, grains, openJobs, onJob } = this.parts;
    const options = {
      config,
      identity,
      who: {
        id: config.id,
        role: 'daemon' as const,
        instance: this.#instance,
        grains: autosignGrains(config, this.parts.grains()),
      },
      patienceMs: retryDelay(PATIENCE, this.#slowAnswers),
      pendingMs: config.acceptance_wait_time * 1000,
      onPending: (error: MusterError) => {
        this.#endTurn?.();
        this.#complain(error);
      },
    };
    const { session, master, route } = await reachFirst(this.#masters, round, options, this.#stopping.signal);
    // One that answers, but does not take this minion, must not keep it from the others.
    this.#masters = [...this.#masters.filter((other) => other !== master), master];
    this.#attempt = session;
    try {
      await session.welcomed;
      const address = await ownAddress(route);
      const reported = grains();
      const digest = session.grainsDigest && grainsDigest(encode(reported));
      const standing = await session.rpc.call('session.ready', {
        ...(digest && digest === session.grainsDigest ? { grains_digest: digest } : { grains: reported }),
        address,
        jobs: openJobs(),
        last_store: this.#lastStore,
      });
      this.#lastStore = standing?.store;
      const onBeat = (): void => {
        if (this.#connected !== session)
          this.#becomeConnected(session, reported, hostAndPort(master.host, master.port));
        else this.#announceStart(session);
      };
      this.parts.onReady(session.rpc, standing?.is_known ?? false);
      session.subscribe({ isInDoubt: this.#awaitsFirstBeat, onBeat, onJob });
      this.#awaitsFirstBeat = true;
    } catch (error) {
      session.end(error);
    }
    return session.ended;
  }

  #becomeConnected(session: Session, reportedGrains: Dict, place: string): void {
    const { config, log, grains, onConnect } = this.parts;
    this.#masters = mastersByPreference(config);
    this.#connected = session;
    this.#place = place;
    this.#failures = 0;
    this.#awaitsFirstBeat = false;
    this.#endTurn?.();
    log[this.#lastComplaint ? 'warn' : 'info'](`Connected to the master at ${place}`);
    this.#lastComplaint = '';
    if (grains() !== reportedGrains) this.notify('grains.update', { grains: grains() });
    this.#announceStart(session);
    for (const wake of this.#waiters) wake();
    onConnect();
  }

  /** Repeated at each beat until a master confirms it. The store keeps one start for each instance. */
  #announceStart(session: Session): void {
    if (!this.#isStartDue) return;
    this.#isStartDue = false;
    session.rpc.call('minion.started', {}).catch((error) => {
      this.parts.log.debug(`The start was not announced: ${messageOf(error)}`);
      this.#isStartDue = true;
    });
  }

  #nextConnection(): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        this.#waiters.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, this.#stopping.signal.aborted ? 0 : MASTER_WAIT_MS);
      this.#waiters.add(wake);
    });
  }

  /** Says each trouble once, not at every retry. */
  #complain(reason: unknown): void {
    const message = messageOf(reason);
    this.parts.log[message === this.#lastComplaint ? 'debug' : 'warn'](message);
    this.#lastComplaint = message;
  }
}
