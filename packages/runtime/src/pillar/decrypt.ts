import { ExecutionError } from '@muster/host';
import { type Dict, isDict, isList, messageOf, str, traverse, type Value } from '@muster/values';
import type { MinionRuntime } from '../context.ts';
import { isAllowed } from '../rendering/render.ts';
import type { Decrypter } from '../rendering/renderer.ts';

function decrypterFor(runtime: MinionRuntime, name: string): Decrypter {
  const allowed = runtime.config.decrypt_pillar_renderers;
  if (allowed.length > 0 && !allowed.includes(name)) {
    throw new ExecutionError(`${name} is not among decrypt_pillar_renderers (${allowed.join(', ')})`);
  }
  if (!isAllowed(runtime, name)) throw new ExecutionError(`the configuration does not allow the ${name} renderer`);
  const renderers = runtime.tables.renderers();
  const decrypter = renderers.get(name)?.decrypter;
  if (decrypter) return decrypter(runtime);
  const known = [...renderers.values()].filter((row) => row.decrypter).map((row) => row.name);
  throw new ExecutionError(`there is no renderer ${name} that decrypts, only ${known.join(' and ')}`);
}

/** Puts `replacement` in the place of `found`, which `traverse` has reached from `holder` by `step`. */
function replaceMember(holder: Value | undefined, step: string, found: Value, replacement: Value | undefined): void {
  if (isDict(holder)) {
    const key = holder.has(step) ? step : [...holder].find(([, member]) => member === found)?.[0];
    if (key === undefined) return;
    if (replacement === undefined) holder.delete(key);
    else holder.set(key, replacement);
  } else if (isList(holder)) {
    const inner = holder.find((item) => isDict(item) && item.has(step));
    if (inner) replaceMember(inner, step, found, replacement);
    else holder.splice(holder.indexOf(found), 1, ...(replacement === undefined ? [] : [replacement]));
  }
}

/**
 * Decrypts in place the keys that `decrypt_pillar` names, and gives the errors. A key that cannot be decrypted is
 * removed, so that not even a run with `force=True` takes the encrypted text for the value.
 */
export async function decryptPillar(runtime: MinionRuntime, pillar: Dict): Promise<string[]> {
  const { decrypt_pillar, decrypt_pillar_delimiter: delimiter, decrypt_pillar_default } = runtime.config;
  const errors: string[] = [];
  for (const [key, renderer] of decrypt_pillar) {
    const found = traverse(pillar, str(key), delimiter);
    if (found === undefined || found === null) continue;
    let plain: Value | undefined;
    try {
      const decrypt = decrypterFor(runtime, str(renderer ?? decrypt_pillar_default));
      // Under its key, so that an error names the whole path.
      const decrypted = await decrypt(new Map([[key, found]]), { path: 'decrypt_pillar' });
      plain = isDict(decrypted) ? decrypted.get(key) : undefined;
    } catch (error) {
      errors.push(`The pillar key '${str(key)}' cannot be used: ${messageOf(error)}`);
    }
    const steps = str(key).split(delimiter);
    const step = steps.pop() ?? '';
    replaceMember(steps.length > 0 ? traverse(pillar, steps.join(delimiter), delimiter) : pillar, step, found, plain);
  }
  for (const error of errors) runtime.log.error({ minion: runtime.config.id }, error);
  return errors;
}
