import { dirname } from 'node:path';
import { messageOf, str, type Value } from '@muster/values';
import { configError } from '../file.ts';
import { SDB_PATHS } from '../secret-options.ts';
import type { Settings } from '../settings.ts';
import { Sdb } from './sdb.ts';

/** Other options are worked out from these, and every command finds its daemon by them. */
const FUNDAMENTAL = ['root_dir', 'pki_dir', 'cachedir', 'sock_dir', 'id'];

/**
 * Replaces the references in `settings`. An option with one that cannot be resolved is removed, and its error is
 * returned by its name: `salt` has to work in a shell that lacks the variables of the master's service.
 */
export function resolveReferences(settings: Settings, file: string): Map<string, string> {
  const { values } = settings;
  const sdb = new Sdb({ opts: new Map(values), config_dir: dirname(file) });
  const paths: Value[] = [];
  const failures = new Map<string, string>();
  for (const [key, value] of values) {
    const before = paths.length;
    const resolved = sdb.resolved(value, (lookUp, within) => {
      const path = [key, ...within];
      paths.push(path);
      try {
        return lookUp();
      } catch (error) {
        const message = settings.locate(path, `${path.map(str).join('.')}: ${messageOf(error)}`);
        if (FUNDAMENTAL.includes(str(key))) throw configError(message, error);
        if (!failures.has(str(key))) failures.set(str(key), message);
        return null;
      }
    });
    if (failures.has(str(key))) values.delete(key);
    else if (paths.length > before) values.set(key, resolved);
  }
  if (paths.length > 0) values.set(SDB_PATHS, paths);
  return failures;
}

/** Makes it an error to read an option whose reference failed, so that its default never stands in for it. */
export function withUnresolved<Config extends object>(config: Config, failures: ReadonlyMap<string, string>): Config {
  for (const [key, message] of failures) {
    if (!Object.hasOwn(config, key)) continue;
    Object.defineProperty(config, key, {
      get() {
        throw configError(message);
      },
    });
  }
  return config;
}
