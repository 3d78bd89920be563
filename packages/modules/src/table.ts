export function tableOf<Row extends { readonly name: string }>(rows: readonly Row[]): ReadonlyMap<string, Row> {
  const table = new Map<string, Row>();
  for (const row of rows) {
    if (table.has(row.name)) throw new Error(`${row.name} is defined twice`);
    table.set(row.name, row);
  }
  return table;
}
