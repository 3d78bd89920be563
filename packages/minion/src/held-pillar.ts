import { hasLocalTrees } from '@muster/config';
import { BACKOFF, type CompiledPillar, pause, retryDelay } from '@muster/protocol';
import { errorsOf, hasErrors } from '@muster/targeting';
import { codeOf, dict, messageOf, once } from '@muster/values';
import type { Runtime } from './runtime.ts';
import { type MasterCaller, ownEnvironments } from './trees.ts';

/** How long a scheduled job waits for the first pillar. After that the schedule goes on without one. */
const START_GRACE_MS = 5000;

function failedPillar(reason: string): CompiledPillar {
  return { pillar: dict({ _errors: [reason] }), secrets: [], options: dict() };
}

/**
 * The pillar that the daemon keeps, in memory only. It changes when it is refreshed, as in Salt, and when a master has
 * no copy of it. One that fails never replaces a good one, and is fetched again until it compiles.
 */
export class HeldPillar {
  #held: CompiledPillar | undefined;
  #markHeld = (): void => {};
  readonly #isHeld = new Promise<void>((resolve) => {
    this.#markHeld = resolve;
  });
  readonly #grace = once(() => pause(START_GRACE_MS));
  #requests = 0;
  #heldRequest = 0;
  /** A pillar from an earlier request than this one is out of date. */
  #wantedRequest = 1;
  #latestFetch: Promise<void> = Promise.resolve();
  #failures = 0;
  #lastComplaint = '';
  #retry: NodeJS.Timeout | undefined;

  constructor(
    private readonly runtime: Runtime,
    private readonly master: MasterCaller & { readonly isConnected: boolean },
    private readonly onChange: () => void,
  ) {}

  /** Waits for the first one. Nothing for a minion with trees of its own, whose jobs compile it themselves. */
  async current(isOwnJob: boolean): Promise<CompiledPillar | undefined> {
    if (hasLocalTrees(this.runtime.config)) return undefined;
    if (!this.#held) await (isOwnJob ? Promise.race([this.#isHeld, this.#grace()]) : this.#isHeld);
    return this.#held ?? failedPillar('The master has not been reached since the minion started');
  }

  /** What is held this instant. */
  peek(): CompiledPillar | undefined {
    return this.#held;
  }

  /** Resolves once no fetch is under way. */
  settled(): Promise<void> {
    return this.#latestFetch;
  }

  /** Called for each session. */
  fetchIfWanted(session: MasterCaller, masterHasCopy: boolean): void {
    if (!masterHasCopy) this.#wantedRequest = this.#requests + 1;
    if (this.#heldRequest < this.#wantedRequest) this.#fetch(session).catch(() => {});
  }

  /** A refresh or a retry may have come between the session's start and its first heartbeat. */
  fetchIfNotAsked(): void {
    if (this.#requests < this.#wantedRequest) this.fetchIfWanted(this.master, true);
  }

  /** While there is no master to ask, the next session does it. */
  async refresh(): Promise<void> {
    this.#wantedRequest = this.#requests + 1;
    if (this.master.isConnected) await this.#fetch(this.master);
  }

  #fetch(master: MasterCaller): Promise<void> {
    const { config, grains } = this.runtime;
    if (hasLocalTrees(config)) return Promise.resolve();
    clearTimeout(this.#retry);
    const request = ++this.#requests;
    const fetching = master.call('pillar.compile', { grains, ...ownEnvironments(config), held: true }).then(
      (compiled) => this.#take(request, compiled),
      (error) => {
        // The next session asks again.
        if (codeOf(error) !== 'SESSION_ENDED') this.#take(request, failedPillar(messageOf(error)));
        throw error;
      },
    );
    this.#latestFetch = fetching.catch(() => {});
    return fetching;
  }

  #take(request: number, compiled: CompiledPillar): void {
    // An answer that was overtaken is older than the one that is held.
    if (request < this.#heldRequest) return;
    if (hasErrors(compiled.pillar)) {
      this.#noteFailure(compiled);
      return;
    }
    if (this.#failures > 0) this.runtime.log.warn('The pillar compiles now, and is in use');
    [this.#heldRequest, this.#failures, this.#lastComplaint] = [request, 0, ''];
    this.#hold(compiled);
  }

  #noteFailure(failed: CompiledPillar): void {
    const hasGoodOne = this.#heldRequest > 0;
    const errors = errorsOf(failed.pillar).join('; ');
    const meanwhile = hasGoodOne ? 'The last good one stays in use' : 'The minion has no good one yet';
    const complaint = `The pillar failed to compile, and will be fetched again. ${meanwhile}: ${errors}`;
    this.runtime.log[complaint === this.#lastComplaint ? 'debug' : 'error'](complaint);
    this.#lastComplaint = complaint;
    // Jobs that wait go on, and state runs compile their own.
    if (!hasGoodOne) this.#hold(failed);
    clearTimeout(this.#retry);
    const again = (): void => {
      if (this.#heldRequest < this.#wantedRequest) this.refresh().catch(() => {});
    };
    this.#retry = setTimeout(again, retryDelay(BACKOFF.pillar, this.#failures++)).unref();
  }

  #hold(compiled: CompiledPillar): void {
    this.#held = compiled;
    this.runtime.holdPillar(compiled);
    this.#markHeld();
    this.onChange();
  }
}
