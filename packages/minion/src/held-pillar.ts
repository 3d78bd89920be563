import { hasLocalTrees } from '@muster/config';
import type { CompiledPillar } from '@muster/protocol';
import { codeOf, dict, messageOf } from '@muster/values';
import type { Runtime } from './runtime.ts';
import { type MasterCaller, ownEnvironments } from './trees.ts';

/** The pillar that the daemon keeps, in memory only. It changes when it is refreshed, as in Salt. */
export class HeldPillar {
  #held: CompiledPillar | undefined;
  #markHeld = (): void => {};
  readonly #isHeld = new Promise<void>((resolve) => {
    this.#markHeld = resolve;
  });
  #requests = 0;
  #heldRequest = 0;
  /** A pillar from an earlier request than this one is out of date. */
  #wantedRequest = 1;

  constructor(
    private readonly runtime: Runtime,
    private readonly master: MasterCaller,
  ) {}

  /** Waits for the first one. Nothing for a minion with trees of its own, whose jobs compile it themselves. */
  async current(): Promise<CompiledPillar | undefined> {
    if (!hasLocalTrees(this.runtime.config)) await this.#isHeld;
    return this.#held;
  }

  /** Called for each session. */
  fetchIfWanted(session: MasterCaller): void {
    if (this.#heldRequest >= this.#wantedRequest) return;
    this.#fetch(session).catch((error) => {
      if (this.#held || codeOf(error) === 'SESSION_ENDED') return;
      // Jobs that wait go on, and state runs compile their own.
      this.#hold({ pillar: dict({ _errors: [messageOf(error)] }), secrets: [], options: dict() });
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
  }
}
