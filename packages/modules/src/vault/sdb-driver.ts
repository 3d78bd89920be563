import { ExecutionError } from '@muster/host';
import type { MinionRuntime, SdbDriver } from '@muster/runtime';
import { type Dict, dict, type Value } from '@muster/values';
import type { VaultRuntime } from './connection.ts';
import type { KeyValues } from './key-values.ts';
import { keyValuesOf, noted, ownKeyValues } from './session.ts';

/** `PATH/KEY`, or `PATH?KEY` for a key with a slash in it. */
function split(reference: string): { path: string; key: string } {
  const at = reference.lastIndexOf(reference.includes('?') ? '?' : '/');
  if (at <= 0) throw new ExecutionError('it must read sdb://PROFILE/PATH/KEY');
  return { path: reference.slice(0, at), key: reference.slice(at + 1) };
}

/** A template may have put the minion's id into the path. */
export function writtenPart({ config }: MinionRuntime, path: string): string {
  return config.id === 'data' ? '' : path;
}

/** If there is no secret at the path, the whole reference may name one. */
async function valueAt(store: KeyValues, reference: string, written: string): Promise<Value | undefined> {
  const { path, key } = split(reference);
  const { data } = await store.read(path, written);
  return data ? data.get(key) : (await store.read(reference, written)).data;
}

/** For a reference in a configuration file. */
export function vaultValue(config: VaultRuntime['config'], reference: string): Promise<Value | undefined> {
  return valueAt(ownKeyValues(config), reference, reference);
}

function edit(runtime: MinionRuntime, reference: string, change: (data: Dict, key: string) => Dict | undefined) {
  const { path, key } = split(reference);
  return keyValuesOf(runtime).update(path, writtenPart(runtime, path), (data) => change(data, key));
}

export const vaultDriver: SdbDriver = {
  name: 'vault',
  get: async (runtime, { key }) =>
    noted(runtime, (await valueAt(keyValuesOf(runtime), key, writtenPart(runtime, key))) ?? null),
  async set(runtime, { key: reference, profile }, value) {
    noted(runtime, value);
    await edit(runtime, reference, (data, key) => (profile.get('patch') === false ? dict() : data).set(key, value));
    return true;
  },
  async setIfAbsent(runtime, { key: reference }, value) {
    let kept = value;
    await edit(runtime, reference, (data, key) => {
      kept = data.get(key) ?? value;
      return kept === value ? data.set(key, value) : undefined;
    });
    return noted(runtime, kept);
  },
  async delete(runtime, { key: reference }) {
    await edit(runtime, reference, (data, key) => (data.delete(key) ? data : undefined));
    return true;
  },
};
