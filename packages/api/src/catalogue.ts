import { type Documented, documentationOf } from '@muster/runtime';
import { once } from '@muster/values';

export type Builtins = ReadonlyMap<string, Documented>;

/** The built-in functions, or the built-in runners, which the API describes but never calls. */
export interface Catalogue {
  readonly functions: Builtins;
  /** The `sys.doc` page of each. */
  readonly manual: Map<string, string>;
}

/** `load` is called only when a request needs the functions. `command` begins the examples of their manual. */
export function catalogueOf(load: () => Builtins, command?: string): Catalogue {
  const functions = once(load);
  const manual = once(() => new Map([...functions()].map(([name, each]) => [name, documentationOf(each, command)])));
  return {
    get functions() {
      return functions();
    },
    get manual() {
      return manual();
    },
  };
}
