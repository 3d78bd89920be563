import { readOnly } from '@muster/host';
import type { MinionRuntime, PlanContext } from '@muster/runtime';

const READING_SERVICES: readonly (keyof PlanContext['services'])[] = ['files', 'secrets'];

/**
 * Watches whether a job only looks, which is to say that it uses no more than a state's plan may. Such a job leaves
 * nothing behind in its process: no command in the background, no changed setting, and no code of the user's.
 */
export class Footprint {
  /** What the job is to run with. */
  readonly runtime: MinionRuntime;
  readonly #environment = JSON.stringify(process.env);
  #hasReachedFurther = false;

  constructor(runtime: MinionRuntime) {
    this.runtime = {
      ...runtime,
      host: this.#watch(runtime.host, Object.keys(readOnly(runtime.host))),
      services: this.#watch(runtime.services, READING_SERVICES),
      get grains() {
        return runtime.grains;
      },
      get pillar() {
        return runtime.pillar;
      },
    };
  }

  get isClean(): boolean {
    return (
      !this.#hasReachedFurther &&
      !this.runtime.tables.custom?.wasUsed &&
      JSON.stringify(process.env) === this.#environment
    );
  }

  #watch<Members extends object>(members: Members, harmless: readonly PropertyKey[]): Members {
    return new Proxy(members, {
      get: (target, name) => {
        this.#hasReachedFurther ||= !harmless.includes(name);
        return Reflect.get(target, name);
      },
    });
  }
}
