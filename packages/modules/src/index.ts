// This package holds the built-in functions and states, in one folder for each domain. A domain's `index.ts` says what
// it adds to the tables and what other domains may use, and `registry.ts` lists the domains. A domain changes the
// machine only through the host in its context, which Biome enforces. CONTRIBUTING.md walks through adding one.
export { builtinTables } from './builtin.ts';
export { PlainCommand } from './cmd/index.ts';
export { mineFunctionsOf } from './mine/index.ts';
export { besideName, listedArguments } from './module/index.ts';
export { naclCallables } from './nacl/index.ts';
export { quickTables } from './quick.ts';
export { sdbCallables } from './sdb/index.ts';
export { vaultValue } from './vault/index.ts';
