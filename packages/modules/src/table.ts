import type { ExecutionFunction, FunctionTable } from './function.ts';

export function tableOf(rows: readonly ExecutionFunction[]): FunctionTable {
  const table = new Map<string, ExecutionFunction>();
  for (const row of rows) {
    if (table.has(row.name)) throw new Error(`${row.name} is defined twice`);
    table.set(row.name, row);
  }
  return table;
}
