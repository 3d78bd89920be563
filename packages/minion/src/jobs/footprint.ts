import { readFileSync } from 'node:fs';
import { readOnly } from '@muster/host';
import type { MinionRuntime } from '@muster/runtime';

function settingsOfProcess(): string {
  return JSON.stringify([process.env, process.umask()]);
}

/** Such as the host of a Python template. A kernel that cannot tell counts as a yes. */
function hasChildren(): boolean {
  try {
    return readFileSync('/proc/thread-self/children').length > 0;
  } catch {
    return true;
  }
}

/**
 * Watches whether a job only looks at the machine, as a state's plan does. Such a job leaves nothing behind in its
 * process: no command in the background, no changed setting, and no code of the user's.
 */
export class Footprint {
  /** What the job is to run with. */
  readonly runtime: MinionRuntime;
  readonly #settings = settingsOfProcess();
  #hasActed = false;

  constructor(runtime: MinionRuntime) {
    const looking = readOnly(runtime.host);
    this.runtime = {
      ...runtime,
      host: new Proxy(runtime.host, {
        get: (host, name) => {
          this.#hasActed ||= !(name in looking);
          return Reflect.get(host, name);
        },
      }),
      get grains() {
        return runtime.grains;
      },
      get pillar() {
        return runtime.pillar;
      },
    };
  }

  get isClean(): boolean {
    const ranCustomCode = this.runtime.tables.custom?.wasUsed;
    return !this.#hasActed && !ranCustomCode && settingsOfProcess() === this.#settings && !hasChildren();
  }
}
