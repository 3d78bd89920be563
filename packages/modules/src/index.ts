export { mineFunctionsOf } from './mine/index.ts';
export { besideName, listedArguments } from './module/index.ts';
export { naclCallables } from './nacl/index.ts';
export { quickTables } from './quick.ts';
export { builtinTables } from './registry.ts';
export { sdbCallables } from './sdb/index.ts';
