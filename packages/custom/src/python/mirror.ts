import type { MinionRuntime } from '@muster/runtime';
import { type Dict, dict } from '@muster/values';

/** Keeps Python's copy of the job's surroundings current, without sending a whole pillar with every message. */
export class Mirror {
  readonly #sent = new Map<string, Dict | number>();
  #environment = { ...process.env };

  /** `overlay` gives variables that Python is to have beside this process's own. */
  constructor(private readonly overlay?: (runtime: MinionRuntime) => NodeJS.ProcessEnv) {}

  /** For a dictionary that may have changed in place. */
  resend(name: 'pillar'): void {
    this.#sent.delete(name);
  }

  /** What has changed since the last message, as `replace` in shared.py takes it. */
  news(runtime: MinionRuntime): Dict {
    const { grains, pillar, config } = runtime;
    const news = dict({ environment: this.#environmentChanges(runtime) });
    for (const [name, value] of Object.entries({ grains, pillar, opts: config.opts, umask: process.umask() })) {
      if (this.#sent.get(name) !== value) news.set(name, value);
      this.#sent.set(name, value);
    }
    return news;
  }

  #environmentChanges(runtime: MinionRuntime): Dict {
    const [before, now] = [this.#environment, { ...process.env, ...this.overlay?.(runtime) }];
    this.#environment = now;
    const changed = Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
    return new Map(changed.map((name) => [name, now[name] ?? null]));
  }
}
