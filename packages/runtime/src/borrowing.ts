import type { BorrowedKind, MinionRuntime, Tables } from './context.ts';

function tableOf(tables: Tables, kind: BorrowedKind): ReadonlyMap<string, unknown> {
  if (kind === 'modules' || kind === 'runners') return tables.functions;
  return tables[kind === 'pillar' ? 'externalPillars' : kind === 'sdb' ? 'sdbDrivers' : kind]();
}

/**
 * To be awaited before `name` is looked up in its table, where it then is if the installed Salt has it. `zfs.*` asks for
 * a whole module, and `*` for all. It gives nothing, and starts nothing, if Muster has the name or may not borrow it.
 */
export function borrow(runtime: MinionRuntime, kind: BorrowedKind, name: string): Promise<void> | undefined {
  const { custom, restrictions } = runtime.tables;
  if (runtime.config.salt_python === undefined || !custom) return undefined;
  if (tableOf(restrictions?.unrestricted ?? runtime.tables, kind).has(name)) return undefined;
  if (!name.endsWith('*') && barring(runtime.tables, kind, name)) return undefined;
  return custom.borrow(runtime, kind, name.replace(/\..*/s, ''));
}

/** The setting that bars a function or a state, if one does. */
export function barring({ restrictions }: Tables, kind: BorrowedKind, name: string): string | undefined {
  if (kind === 'modules') return restrictions?.barringFunction(name);
  return kind === 'states' ? restrictions?.barringState(name) : undefined;
}
