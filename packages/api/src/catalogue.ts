import { type Documented, documentationOf } from '@muster/runtime';
import { once } from '@muster/values';

/** The built-in functions, which the API describes but never calls. */
export interface Catalogue {
  readonly functions: ReadonlyMap<string, Documented>;
  /** The `sys.doc` page of each. */
  readonly manual: Map<string, string>;
}

/** `load` is called only when a request needs the functions. */
export function catalogueOf(load: () => Catalogue['functions']): Catalogue {
  const functions = once(load);
  const manual = once(() => new Map([...functions()].map(([name, each]) => [name, documentationOf(each)])));
  return {
    get functions() {
      return functions();
    },
    get manual() {
      return manual();
    },
  };
}
