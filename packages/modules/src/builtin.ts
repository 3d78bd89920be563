import { indexedTables, type Tables } from '@muster/runtime';
import { nameIndex } from './name-index.ts';
import * as domains from './registry.ts';

/** Everything that is built in, without any custom module. */
export function builtinTables(): Tables {
  return indexedTables(domains, nameIndex());
}
