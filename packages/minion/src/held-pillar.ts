import { hasLocalTrees } from '@muster/config';
import { type CompiledPillar, pause } from '@muster/protocol';
import { codeOf, dict, messageOf, once } from '@muster/values';
import type { Runtime } from './runtime.ts';
import { type MasterCaller, ownEnvironments } from './trees.ts';

/** How long a scheduled job waits for the first pillar. After that the schedule goes on without one. */
const START_GRACE_MS = 5000;

function failedPillar(reason: string): CompiledPillar {
  return { pillar: dict({ _errors: [reason] }), secrets: [], options: dict() };
}

/** The pillar that the daemon keeps, in memory only. It changes when it is refreshed, as in Salt. */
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

  constructor(
    private readonly runtime: Runtime,
    private readonly master: MasterCaller,
    private readonly onChange: () => void,
  ) {}

  /** Waits for the first one. Nothing for a minion with trees of its own, whose jobs compile it themselves. */
  async current(isOwnJob: boolean): Promise<CompiledPillar | undefined> {
    if (hasLocalTrees(this.runtime.config)) return undefined;
    if (!this.#held) await (isOwnJob ? Promise.race([this.#isHeld, this.#grace()]) : this.#isHeld);
    return this.#held ?? failedPillar('The master has not been reached since the minion started');
  }

  /** Called for each session. */
  fetchIfWanted(session: MasterCaller): void {
    if (this.#heldRequest >= this.#wantedRequest) return;
    this.#fetch(session).catch((error) => {
      if (this.#held || codeOf(error) === 'SESSION_ENDED') return;
      // Jobs that wait go on, and state runs compile their own.
      this.#hold(failedPillar(messageOf(error)));
    });
  }

  /** A refresh may have come between the session's start and its first heartbeat. */
  fetchIfNotAsked(): void {
    if (this.#requests < this.#wantedRequest) this.fetchIfWanted(this.master);
  }

  /** While there is no master to ask, the next session does it. */
  async refresh(isConnected: boolean): Promise<void> {
    this.#wantedRequest = this.#requests + 1;
    if (isConnected) await this.#fetch(this.master);
  }

  async #fetch(master: MasterCaller): Promise<void> {
    const { config, grains } = this.runtime;
    if (hasLocalTrees(config)) return;
    const request = ++this.#requests;
    const compiled = await master.call('pillar.compile', { grains, ...ownEnvironments(config), held: true });
    // An answer that was overtaken is older than the one that is held.
    if (request < this.#heldRequest) return;
    this.#heldRequest = request;
    this.#hold(compiled);
  }

  #hold(compiled: CompiledPillar): void {
    this.#held = compiled;
    this.runtime.holdPillar(compiled);
    this.#markHeld();
    this.onChange();
  }
}
