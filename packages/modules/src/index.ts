export { builtinTables } from './builtin.ts';
export { mineFunctionsOf } from './mine/index.ts';
export { besideName, listedArguments } from './module/index.ts';
export { naclCallables } from './nacl/index.ts';
export { quickTables } from './quick.ts';
export { sdbCallables } from './sdb/index.ts';
