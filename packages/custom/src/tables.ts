import type { DataKind, MinionConfig, PluginKind } from '@muster/config';
import type {
  BorrowedKind,
  CustomKind,
  CustomTables,
  ExecutionFunction,
  MinionRuntime,
  NamedRenderer,
  State,
  Tables,
} from '@muster/runtime';
import { TableView } from '@muster/values';
import { Borrowed } from './borrowing/borrowed.ts';
import type { CustomSource, Language, Member } from './language.ts';
import { customLanguages } from './languages.ts';
import { CustomCatalog, customRoot, type Manifest, sourceOf } from './manifest.ts';
import { externalPillarOf, sdbDriverOf } from './plugins/data-rows.ts';
import { findPlugins, isBarred } from './plugins/finding.ts';
import { beaconOf, engineOf, type Plugin, returnerOf } from './plugins/rows.ts';

/** Built-in rows under custom ones, and over borrowed ones. It changes in place, so that whoever holds it sees what a sync has brought. */
class Overlay<Row extends { readonly name: string }> extends TableView<Row> {
  wasUsed = false;
  #laid = new Map<string, Row>();

  constructor(
    private readonly builtin: ReadonlyMap<string, Row>,
    private readonly borrowed: ReadonlyMap<string, Row> = new Map(),
  ) {
    super();
  }

  lay(rows: readonly Row[]): this {
    this.#laid = new Map(rows.map((row) => [row.name, row]));
    return this;
  }

  get(name: string): Row | undefined {
    this.wasUsed ||= this.#laid.has(name);
    return this.#laid.get(name) ?? this.builtin.get(name) ?? this.borrowed.get(name);
  }

  has(name: string): boolean {
    return this.#laid.has(name) || this.builtin.has(name) || this.borrowed.has(name);
  }

  keys(): MapIterator<string> {
    return new Set([...this.builtin.keys(), ...this.#laid.keys(), ...this.borrowed.keys()]).keys();
  }
}

class SyncedTables implements CustomTables {
  readonly functions: Overlay<ExecutionFunction>;
  #states: Overlay<State> | undefined;
  readonly #plugins = new Map<PluginKind | DataKind, { readonly wasUsed: boolean }>();
  readonly #borrowed: Borrowed;
  #renderers: Overlay<NamedRenderer> | undefined;
  #hadUsedPlugins = false;
  #languages: Language[] = [];
  #manifest: Manifest | undefined;

  constructor(
    private readonly builtin: Tables,
    private readonly catalog: CustomCatalog,
    private readonly config: MinionConfig,
  ) {
    this.#borrowed = new Borrowed(config, catalog.root);
    this.functions = new Overlay(builtin.functions, this.#borrowed.rows.modules);
    this.reload();
  }

  reload(): void {
    const manifest = this.catalog.current();
    this.#manifest = manifest;
    this.#hadUsedPlugins = this.#usesPlugins;
    this.#plugins.clear();
    // A language keeps what it has loaded, with whatever that has remembered.
    this.#languages = manifest.entries.length > 0 ? customLanguages() : [];
    this.functions.lay(this.#functionRows('modules'));
    this.#states?.lay(this.#stateRows());
  }

  get wasUsed(): boolean {
    return this.functions.wasUsed || this.#states?.wasUsed === true || this.#usesPlugins || this.#borrowed.wasAsked;
  }

  get #usesPlugins(): boolean {
    return this.#hadUsedPlugins || [...this.#plugins.values()].some(({ wasUsed }) => wasUsed);
  }

  states(): ReadonlyMap<string, State> {
    this.#states ??= new Overlay(this.builtin.states(), this.#borrowed.rows.states).lay(this.#stateRows());
    return this.#states;
  }

  renderers(): ReadonlyMap<string, NamedRenderer> {
    this.#renderers ??= new Overlay(this.builtin.renderers(), this.#borrowed.rows.renderers);
    return this.#renderers;
  }

  runners(builtin: ReadonlyMap<string, ExecutionFunction>): ReadonlyMap<string, ExecutionFunction> {
    return new Overlay(builtin, this.#borrowed.rows.runners).lay(this.#functionRows('runners'));
  }

  async borrow(runtime: MinionRuntime, kind: BorrowedKind, module: string): Promise<void> {
    // A custom module that fails to load must not give way to Salt's of the same name, which it was written to replace.
    if (this.catalog.problemOf(kind, module) === undefined) await this.#borrowed.fetch(runtime, kind, module);
  }

  /** Made when first asked for, and again after each reload. */
  plugins<Row extends { readonly name: string }>(
    kind: PluginKind | DataKind,
    builtin: ReadonlyMap<string, Row>,
    rowOf: (plugin: Plugin) => Row,
    borrowed?: (rows: Borrowed['rows']) => ReadonlyMap<string, Row>,
  ): ReadonlyMap<string, Row> {
    const known = this.#plugins.get(kind) as Overlay<Row> | undefined;
    if (known) return known;
    const { opts } = this.config;
    const allowed = new Map([...builtin].filter(([name]) => !isBarred(kind, name, opts)));
    const table = new Overlay(allowed, borrowed?.(this.#borrowed.rows)).lay(
      findPlugins(kind, opts, this.catalog, customLanguages()).map(rowOf),
    );
    this.#plugins.set(kind, table);
    return table;
  }

  problemOf(kind: CustomKind | BorrowedKind, name: string): string | undefined {
    const known = (): Iterable<string> =>
      (kind === 'modules' ? this.functions : kind === 'states' ? this.states() : new Map()).keys();
    return this.catalog.problemOf(kind, name) ?? this.#borrowed.whyNot(kind, name, known);
  }

  #functionRows(kind: CustomKind): ExecutionFunction[] {
    return this.#rows(kind, (language, source, member) => language.functionFor(source, member));
  }

  #stateRows(): State[] {
    return this.#rows('states', (language, source, member) => language.stateFor(source, member));
  }

  #rows<Row>(kind: CustomKind, make: (language: Language, source: CustomSource, member: Member) => Row): Row[] {
    // As in Salt, a `disable_` list may name the file, whatever the module in it calls itself.
    const disabled = [this.config.opts.get(`disable_${kind}`) ?? []].flat();
    return (this.#manifest?.entries ?? [])
      .filter((entry) => entry.kind === kind && !disabled.includes(entry.file.replace(/\..*/s, '')))
      .flatMap((entry) => {
        const source = sourceOf(this.catalog.root, entry);
        const language = this.#languages.find((each) => each.handles(source.path));
        return language ? entry.members.map((member) => make(language, source, member)) : [];
      });
  }
}

/** The built-in tables with the synced modules laid over them. Only for a process that may be lost: never the daemon or the master. */
export function withCustomModules(builtin: Tables, config: MinionConfig): Tables {
  const custom = new SyncedTables(builtin, new CustomCatalog(customRoot(config)), config);
  return {
    ...builtin,
    functions: custom.functions,
    states: () => custom.states(),
    beacons: () => custom.plugins('beacons', builtin.beacons(), beaconOf),
    externalPillars: () => custom.plugins('pillar', builtin.externalPillars(), externalPillarOf, (rows) => rows.pillar),
    sdbDrivers: () => custom.plugins('sdb', builtin.sdbDrivers(), sdbDriverOf, (rows) => rows.sdb),
    engines: () => custom.plugins('engines', builtin.engines(), engineOf),
    returners: () => custom.plugins('returners', builtin.returners(), returnerOf, (rows) => rows.returners),
    renderers: () => custom.renderers(),
    custom,
  };
}
