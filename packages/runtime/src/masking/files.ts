import { constants, statSync } from 'node:fs';
import { isSwitchedOn, str, type Value } from '@muster/values';
import type { ExecutionFunction, Observer } from '../context.ts';
import { maskLeaves } from './values.ts';

/** By its mode. A file that cannot be looked at is not known to be. */
export function isWorldReadable(path: string): boolean {
  try {
    return (statSync(path).mode & constants.S_IROTH) !== 0;
  } catch {
    return false;
  }
}

/** Keeps a value, such as a diff, for the job's starter alone. Gives the value. */
export function withheld<T extends Value>({ services }: Pick<Observer, 'services'>, value: T): T {
  return services.secrets.showAs(value, maskLeaves(value));
}

/** For a value that shows what a file holds. It is withheld unless anyone may read the file, now and with its new `mode`. */
export function fromFile<T extends Value>(
  runtime: Pick<Observer, 'services'>,
  path: string,
  value: T,
  mode: number = constants.S_IROTH,
): T {
  return mode & constants.S_IROTH && isWorldReadable(path) ? value : withheld(runtime, value);
}

/** What stands for the diff of a whole file, if the options, the grains or the pillar ask for that. */
export function obfuscatedDiff({ config, grains, pillar }: Observer): string | undefined {
  const places = [config.opts, grains, pillar];
  return places.some((place) => isSwitchedOn(place.get('obfuscate_templates'))) ? '<Obfuscated Template>' : undefined;
}

/** For a function whose first parameter names a file, and whose return shows what that file holds. */
export function showingFile(row: ExecutionFunction): ExecutionFunction {
  const [name = '', schema] = Object.entries(row.params ?? {})[0] ?? [];
  return {
    ...row,
    async invoke(given, context) {
      const value = await row.invoke(given, context);
      return fromFile(context, str(schema?.read(given.kwargs.get(name) ?? given.args[0]) as Value), value);
    },
  };
}
