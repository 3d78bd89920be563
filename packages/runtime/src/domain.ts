import { CORE_RENDERERS } from '@muster/templates';
import { once, tableOf } from '@muster/values';
import type {
  Beacon,
  Engine,
  ExecutionFunction,
  ExternalPillar,
  MinionRuntime,
  NamedRenderer,
  Returner,
  SdbDriver,
  State,
  Tables,
} from './context.ts';

/** What one folder of `@muster/modules` adds to the tables. Rows are made only when their table is first needed. */
export interface Domain {
  readonly functions?: () => ExecutionFunction[];
  readonly states?: () => State[];
  readonly beacons?: () => Beacon[];
  readonly externalPillars?: () => ExternalPillar[];
  readonly renderers?: () => NamedRenderer[];
  readonly sdbDrivers?: () => SdbDriver[];
  readonly engines?: () => Engine[];
  readonly returners?: () => Returner[];
  /** Ends what the domain started for a runtime, such as a helper process. */
  readonly release?: (runtime: MinionRuntime) => void;
}

/** Two rows with one name are an error when their table is built. */
export function tablesOf(domains: readonly Domain[]): Tables {
  const lazy = <Row extends { readonly name: string }>(
    rowsOf: (domain: Domain) => Row[] | undefined,
    taken?: readonly string[],
  ): (() => ReadonlyMap<string, Row>) =>
    once(() =>
      tableOf(
        domains.flatMap((domain) => rowsOf(domain) ?? []),
        taken,
      ),
    );
  return {
    functions: lazy((domain) => domain.functions?.())(),
    states: lazy((domain) => domain.states?.()),
    beacons: lazy((domain) => domain.beacons?.()),
    externalPillars: lazy((domain) => domain.externalPillars?.()),
    renderers: lazy((domain) => domain.renderers?.(), CORE_RENDERERS),
    sdbDrivers: lazy((domain) => domain.sdbDrivers?.()),
    engines: lazy((domain) => domain.engines?.()),
    returners: lazy((domain) => domain.returners?.()),
    release(runtime) {
      for (const { release } of domains) release?.(runtime);
    },
  };
}
