import type { EngineEntry } from '@muster/config';
import { type Backoff, pause, retryDelay } from '@muster/protocol';
import { messageOf } from '@muster/values';
import { type PluginHost, runPlugin } from './host.ts';
import { PluginProcess } from './process.ts';

const RESTART: Backoff = { firstMs: 1000, maxMs: 60_000 };
/** An engine that has run this long is started again as if it had never failed. */
const STEADY_MS = 60_000;

/** Keeps each engine running in a process of its own, until the signal aborts. */
export class Engines {
  readonly #processes: PluginProcess[] = [];

  constructor(
    private readonly host: PluginHost,
    entries: readonly EngineEntry[],
    private readonly signal: AbortSignal,
  ) {
    for (const entry of entries) void this.#keep(entry);
    signal.addEventListener('abort', () => {
      for (const process of this.#processes) process.end();
    });
  }

  /** Passes new grains or a new pillar on to those that run. */
  async refresh(): Promise<void> {
    if (this.#processes.length === 0) return;
    const surroundings = await this.host.surroundings();
    for (const process of this.#processes) process.update(surroundings);
  }

  async #keep({ name, module, settings }: EngineEntry): Promise<void> {
    const { host, signal } = this;
    const process = new PluginProcess(`engine ${name}`, host.log);
    this.#processes.push(process);
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = performance.now();
      const why = await runPlugin(host, process, { name: module, settings }, signal).then(
        () => 'its function start returned',
        messageOf,
      );
      process.end();
      if (signal.aborted) return;
      if (performance.now() - startedAt > STEADY_MS) failures = 0;
      const delay = retryDelay(RESTART, failures);
      host.log.error(`The engine ${name} is not running, and will be started in ${Math.ceil(delay / 1000)} s: ${why}`);
      await pause(delay, signal);
    }
  }
}
