import { loadMinionConfig, withOptions } from '@muster/config';
import { ExecutionError } from '@muster/host';
import { type Dict, dict, isDict, isList, type Value } from '@muster/values';
import type { MinionRuntime, Observer } from '../context.ts';
import { type Changes, configuredEntries, type EntryKind, editChanges } from './entries.ts';

/** A minion's scheduled jobs or its beacons, as they are now. */
export class EntryListing {
  readonly all: Dict;
  /** Without the pillar's. */
  readonly own: Dict;
  protected readonly configured: Dict;

  constructor(runtime: Observer, kind: EntryKind) {
    this.configured = loadMinionConfig(runtime.config.config_dir)[kind];
    const config = withOptions(runtime.config, dict({ [kind]: this.configured }));
    this.all = configuredEntries(config, runtime.pillar, kind);
    this.own = configuredEntries(config, dict(), kind);
  }

  isEnabled(name: string): boolean {
    const entry = this.all.get(name) ?? null;
    if (name === 'enabled') return entry !== false;
    return !(isList(entry) ? entry : [entry]).some((part) => isDict(part) && part.get('enabled') === false);
  }
}

/** The same, to be edited. Changes are saved first, so they need no daemon. */
export class Entries extends EntryListing {
  constructor(
    private readonly runtime: MinionRuntime,
    private readonly kind: EntryKind,
  ) {
    super(runtime, kind);
  }

  set(name: string, entry: Value, isSaved = true): Promise<void> {
    return this.#edit([name], isSaved, ({ entries, switches }) => {
      entries.set(name, entry);
      switches.delete(name);
    });
  }

  remove(names: readonly string[], isSaved = true): Promise<void> {
    const fromPillar = names.find((name) => !this.own.has(name));
    if (fromPillar) throw new ExecutionError(`${fromPillar} comes from the pillar. Remove it there, or disable it.`);
    return this.#edit(names, isSaved, ({ entries, switches }) => {
      for (const name of names) {
        if (this.configured.has(name)) entries.set(name, null);
        else entries.delete(name);
        switches.delete(name);
      }
    });
  }

  /** The name `enabled` stands for all of them. */
  switch(name: string, isOn: boolean, isSaved = true): Promise<void> {
    return this.#edit([name], isSaved, ({ switches }) => void switches.set(name, isOn));
  }

  save(): Promise<void> {
    return this.#edit([], true, (changes) => {
      changes.unsaved = [];
    });
  }

  async #edit(names: readonly string[], isSaved: boolean, edit: (changes: Changes) => void): Promise<void> {
    await editChanges(this.runtime.config, this.kind, (changes) => {
      edit(changes);
      changes.unsaved = [...changes.unsaved.filter((name) => !names.includes(String(name))), ...(isSaved ? [] : names)];
    });
    await this.runtime.services.daemon.refreshAutomation();
  }
}
