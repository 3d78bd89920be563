/** Rows by name. A name that occurs twice, or is among `taken`, is a fault in the program. */
export function tableOf<Row extends { readonly name: string }>(
  rows: readonly Row[],
  taken: readonly string[] = [],
): ReadonlyMap<string, Row> {
  const table = new Map<string, Row>();
  for (const row of rows) {
    if (table.has(row.name) || taken.includes(row.name)) throw new Error(`${row.name} is defined twice`);
    table.set(row.name, row);
  }
  return table;
}
