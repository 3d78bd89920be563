import { type Tables, tablesOf } from '@muster/runtime';
import * as domains from './registry.ts';

/** Everything that is built in, without any custom module. */
export function builtinTables(): Tables {
  return tablesOf(Object.values(domains));
}
