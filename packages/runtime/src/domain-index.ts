// In a build, the code of a domain is loaded when the domain is first touched. An index of names, which the build makes,
// lets the tables say what exists without touching any, and touch only the one whose row is asked for.
import { once, TableView, tableOf } from '@muster/values';
import type { Tables } from './context.ts';
import { type Domain, tablesOf } from './domain.ts';

const KINDS = [
  'functions',
  'states',
  'beacons',
  'externalPillars',
  'renderers',
  'engines',
  'returners',
  'sdbDrivers',
] as const;
type Kind = (typeof KINDS)[number];
type RowOf<K extends Kind> = ReturnType<NonNullable<Domain[K]>>[number];

/** Domains by the names that the registry gives them. */
type Registry = Readonly<Record<string, Domain>>;

/** For each table, the names of the rows of each domain that has any. */
export type DomainIndex = Record<Kind, Record<string, string[]>> & { readonly releasing: string[] };

/** Throws if two rows have one name. */
export function indexOf(registry: Registry): DomainIndex {
  const tables = tablesOf(Object.values(registry));
  const domains = Object.entries(registry);
  const namesOf = (kind: Kind) => {
    if (kind !== 'functions') tables[kind]();
    return domains.flatMap(([key, { [kind]: rows }]) => (rows ? [[key, rows().map(({ name }) => name)]] : []));
  };
  return {
    ...Object.fromEntries(KINDS.map((kind) => [kind, Object.fromEntries(namesOf(kind))])),
    releasing: domains.filter(([, { release }]) => release).map(([key]) => key),
  } as DomainIndex;
}

class IndexedTable<Row extends { readonly name: string }> extends TableView<Row> {
  readonly #homes = new Map<string, () => ReadonlyMap<string, Row>>();

  constructor(names: Record<string, string[]>, rowsOf: (domain: string) => Row[]) {
    super();
    for (const [domain, own] of Object.entries(names)) {
      const home = once(() => tableOf(rowsOf(domain)));
      for (const name of own) this.#homes.set(name, home);
    }
  }

  get(name: string): Row | undefined {
    return this.#homes.get(name)?.().get(name);
  }

  has(name: string): boolean {
    return this.#homes.has(name);
  }

  keys(): MapIterator<string> {
    return this.#homes.keys();
  }
}

/** The same tables as `tablesOf` gives, in the same order. */
export function indexedTables(registry: Registry, index: DomainIndex): Tables {
  const table = <K extends Kind>(kind: K) =>
    once(() => new IndexedTable(index[kind], (domain) => (registry[domain]?.[kind]?.() ?? []) as RowOf<K>[]));
  return {
    functions: table('functions')(),
    states: table('states'),
    beacons: table('beacons'),
    externalPillars: table('externalPillars'),
    renderers: table('renderers'),
    sdbDrivers: table('sdbDrivers'),
    engines: table('engines'),
    returners: table('returners'),
    release(runtime) {
      for (const domain of index.releasing) registry[domain]?.release?.(runtime);
    },
  };
}
